//! Frames over a worker's socket.

use std::io::{self, IoSlice};
use std::os::fd::{AsRawFd, BorrowedFd};

use bytes::{Buf, Bytes, BytesMut};
use nix::sys::socket::{ControlMessage, MsgFlags, sendmsg};
use scapi_protocol::{FrameError, FromWorker, PREFIX_BYTES, decode_header, decode_lengths};
use tokio::io::{AsyncReadExt, AsyncWriteExt, Interest};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};

/// The buffer grows by what arrives, never by what a frame announces.
const READ_BYTES: usize = 16 * 1024;

pub(crate) struct Frame {
    pub header: FromWorker,
    pub payload: Bytes,
}

pub(crate) enum LinkError {
    Closed,
    Violation(String),
}

impl From<FrameError> for LinkError {
    fn from(error: FrameError) -> Self {
        Self::Violation(error.to_string())
    }
}

pub(crate) struct FrameReader {
    socket: OwnedReadHalf,
    buffer: BytesMut,
}

pub(crate) struct FrameWriter(OwnedWriteHalf);

pub(crate) fn split(socket: std::os::unix::net::UnixStream) -> io::Result<(FrameReader, FrameWriter)> {
    socket.set_nonblocking(true)?;
    let (socket, writer) = UnixStream::from_std(socket)?.into_split();
    Ok((FrameReader { socket, buffer: BytesMut::new() }, FrameWriter(writer)))
}

impl FrameReader {
    /// The next frame. Safe to use in `select!`.
    pub async fn next(&mut self, max_payload: usize) -> Result<Frame, LinkError> {
        loop {
            if let Some(frame) = self.buffered(max_payload)? {
                return Ok(frame);
            }
            self.buffer.reserve(READ_BYTES);
            if !matches!(self.socket.read_buf(&mut self.buffer).await, Ok(1..)) {
                return Err(LinkError::Closed);
            }
        }
    }

    /// The next frame, if all of it has been read already.
    pub fn buffered(&mut self, max_payload: usize) -> Result<Option<Frame>, LinkError> {
        let Some(prefix) = self.buffer.first_chunk() else { return Ok(None) };
        let lengths = decode_lengths(*prefix, max_payload)?;
        if self.buffer.len() < PREFIX_BYTES + lengths.header + lengths.payload {
            return Ok(None);
        }
        self.buffer.advance(PREFIX_BYTES);
        let header = decode_header(&self.buffer.split_to(lengths.header))?;
        Ok(Some(Frame { header, payload: self.buffer.split_to(lengths.payload).freeze() }))
    }
}

impl FrameWriter {
    /// Sends a frame of a few bytes, which a socket takes whole or not at all, if there is room.
    pub fn offer(&self, frame: &[u8]) {
        let _ = self.0.try_write(frame);
    }

    pub async fn send(&mut self, frame: &[u8], descriptor: Option<BorrowedFd<'_>>) -> Result<(), LinkError> {
        send(&mut self.0, frame, descriptor).await.map_err(|_| LinkError::Closed)
    }
}

/// Writes all of `bytes`, with a descriptor riding on the first of them.
pub(super) async fn send(
    socket: &mut OwnedWriteHalf,
    bytes: &[u8],
    descriptor: Option<BorrowedFd<'_>>,
) -> io::Result<()> {
    let mut sent = 0;
    if let Some(descriptor) = descriptor {
        let stream: &UnixStream = socket.as_ref();
        sent = stream.async_io(Interest::WRITABLE, || send_rights(stream, bytes, descriptor)).await?;
    }
    socket.write_all(&bytes[sent..]).await
}

/// One write, which says how many of the bytes it took.
pub(super) fn send_rights(socket: &impl AsRawFd, bytes: &[u8], descriptor: BorrowedFd) -> io::Result<usize> {
    let rights = [descriptor.as_raw_fd()];
    let control = [ControlMessage::ScmRights(&rights)];
    Ok(sendmsg::<()>(socket.as_raw_fd(), &[IoSlice::new(bytes)], &control, MsgFlags::empty(), None)?)
}
