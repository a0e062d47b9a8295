//! Frames over the socket on stdin. When the parent is gone, the process exits.

#![expect(unsafe_code, reason = "takes ownership of received descriptors, and exits")]

use std::io::{IoSliceMut, stdin};
use std::os::fd::{AsFd, FromRawFd, OwnedFd, RawFd};
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg, send};
use scapi_protocol::{FromWorker, PREFIX_BYTES, ToWorker, decode_header, decode_lengths, encode};

const SOCKET: RawFd = libc::STDIN_FILENO;
const LEAST_READ_BYTES: usize = 8 * 1024;

#[derive(Default)]
pub struct Link {
    /// Holds the unread bytes in `start..end`.
    inbox: Vec<u8>,
    start: usize,
    end: usize,
    /// The descriptor that rode on a frame.
    pub descriptor: Option<OwnedFd>,
    /// During a rehearsal, frames are built and not sent.
    muted: bool,
}

impl Link {
    /// Sends a frame, in one write if the socket has room.
    pub fn send(&mut self, header: &FromWorker, payload: &[u8]) {
        let Ok(frame) = encode(header, &[payload]) else { exit(1) };
        let mut rest = if self.muted { &[] } else { frame.as_slice() };
        while !rest.is_empty() {
            match send(SOCKET, rest, MsgFlags::MSG_DONTWAIT) {
                Ok(sent) => rest = &rest[sent..],
                // The parent may itself be waiting for room, so keep reading.
                Err(Errno::EAGAIN | Errno::EINTR) => {
                    if wait(PollFlags::POLLIN | PollFlags::POLLOUT, PollTimeout::NONE) {
                        self.read();
                    }
                }
                Err(_) => exit(0),
            }
        }
    }

    /// The next frame. With a `patience`, it may give up before a whole one has come.
    pub fn next(&mut self, patience: Option<Duration>) -> Option<(ToWorker, &[u8])> {
        while self.missing_bytes() > 0 {
            if patience.is_some_and(|patience| !is_readable_within(patience)) {
                return None;
            }
            self.read();
        }
        let (header, payload) = self.lengths()?;
        let frame = &self.inbox[self.start + PREFIX_BYTES..][..header + payload];
        self.start += PREFIX_BYTES + frame.len();
        let Ok(message) = decode_header(&frame[..header]) else { exit(1) };
        Some((message, &frame[header..]))
    }

    /// A link for a rehearsal, with one frame to read.
    pub fn pretending(header: &ToWorker, payload: &[u8]) -> Self {
        let inbox = encode(header, &[payload]).unwrap_or_default();
        Self { start: 0, end: inbox.len(), inbox, descriptor: None, muted: true }
    }

    fn lengths(&self) -> Option<(usize, usize)> {
        let prefix = self.inbox[self.start..self.end].first_chunk()?;
        let Ok(lengths) = decode_lengths(*prefix, usize::MAX) else { exit(1) };
        Some((lengths.header, lengths.payload))
    }

    fn missing_bytes(&self) -> usize {
        let (header, payload) = self.lengths().unwrap_or_default();
        (PREFIX_BYTES + header + payload).saturating_sub(self.end - self.start)
    }

    fn read(&mut self) {
        if self.start > 0 {
            self.inbox.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        let wanted = self.end + self.missing_bytes().max(LEAST_READ_BYTES);
        if let Some(more) = wanted.checked_sub(self.inbox.len()) {
            crate::memory::reserve(&mut self.inbox, more);
            self.inbox.resize(wanted, 0);
        }
        match receive(&mut self.inbox[self.end..], &mut self.descriptor) {
            Ok(length @ 1..) => self.end += length,
            _ => exit(0),
        }
    }
}

/// Whether the parent sends something, or goes away, within this time.
fn is_readable_within(patience: Duration) -> bool {
    let milliseconds = patience.as_nanos().div_ceil(1_000_000);
    wait(PollFlags::POLLIN, milliseconds.try_into().unwrap_or(PollTimeout::MAX))
}

/// Waits for one of `events`, and says whether a read would return at once.
fn wait(events: PollFlags, timeout: PollTimeout) -> bool {
    let socket = stdin();
    let mut watched = [PollFd::new(socket.as_fd(), events)];
    let _ = poll(&mut watched, timeout);
    watched[0].revents().is_some_and(|ready| !(ready - PollFlags::POLLOUT).is_empty())
}

/// One blocking read, which keeps a descriptor that rides on the bytes.
pub fn receive(buffer: &mut [u8], descriptor: &mut Option<OwnedFd>) -> nix::Result<usize> {
    let mut control = nix::cmsg_space!(RawFd);
    let mut buffers = [IoSliceMut::new(buffer)];
    let message = recvmsg::<()>(SOCKET, &mut buffers, Some(&mut control), MsgFlags::empty())?;
    for control in message.cmsgs().into_iter().flatten() {
        let ControlMessageOwned::ScmRights(received) = control else { continue };
        for raw in received {
            // SAFETY: the kernel has just made this descriptor, and nothing else knows it.
            *descriptor = Some(unsafe { OwnedFd::from_raw_fd(raw) });
        }
    }
    Ok(message.bytes)
}

/// Writes without allocating.
pub fn write_all(mut bytes: &[u8]) -> nix::Result<()> {
    while !bytes.is_empty() {
        bytes = &bytes[send(SOCKET, bytes, MsgFlags::empty())?..];
    }
    Ok(())
}

/// Sleeps until the parent ends the worker. Tearing the process down now would compete with the reply.
pub fn linger() -> ! {
    while matches!(receive(&mut [0; 512], &mut None), Ok(1..)) {}
    exit(0)
}

/// Exits without running V8's static destructors.
pub fn exit(status: i32) -> ! {
    // SAFETY: `_exit` has no precondition.
    unsafe { libc::_exit(status) }
}
