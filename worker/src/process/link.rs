//! Frames over the socket on stdin. When the parent is gone, the process exits.

use std::os::fd::OwnedFd;
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFlags, PollTimeout};
use nix::sys::socket::{MsgFlags, send};
use scapi_protocol::{FromWorker, PREFIX_BYTES, ToWorker, decode_header, decode_lengths, encode};

use super::memory;
use super::socket::{SOCKET, exit, receive, wait};

const LEAST_READ_BYTES: usize = 8 * 1024;

#[derive(Default)]
pub struct Link {
    /// Holds the unread bytes in `start..end`.
    inbox: Vec<u8>,
    start: usize,
    end: usize,
    /// The descriptor that rode on a frame.
    pub descriptor: Option<OwnedFd>,
    /// During a warm-up, frames are built and not sent.
    is_muted: bool,
}

impl Link {
    /// Sends a frame, in one write if the socket has room.
    pub fn send(&mut self, header: &FromWorker, payload: &[u8]) {
        let Ok(frame) = encode(header, &[payload]) else { exit(1) };
        let mut rest = if self.is_muted { &[] } else { frame.as_slice() };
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

    /// The next frame. With a `timeout`, it may give up before a whole one has come.
    pub fn next(&mut self, timeout: Option<Duration>) -> Option<(ToWorker, &[u8])> {
        let timeout =
            timeout.map(|it| it.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(PollTimeout::MAX));
        while self.missing_bytes() > 0 {
            if timeout.is_some_and(|timeout| !wait(PollFlags::POLLIN, timeout)) {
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

    /// A link that sends nothing, and has this one frame to read.
    pub fn for_warm_up(header: &ToWorker, payload: &[u8]) -> Self {
        let inbox = encode(header, &[payload]).unwrap_or_default();
        Self { start: 0, end: inbox.len(), inbox, descriptor: None, is_muted: true }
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
            memory::reserve(&mut self.inbox, more);
            self.inbox.resize(wanted, 0);
        }
        match receive(&mut self.inbox[self.end..], &mut self.descriptor) {
            Ok(length @ 1..) => self.end += length,
            _ => exit(0),
        }
    }
}
