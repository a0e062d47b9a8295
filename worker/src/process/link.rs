//! Frames over the socket on stdin. When the parent is gone, the process exits.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::os::fd::OwnedFd;
use std::rc::Rc;
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFlags, PollTimeout};
use nix::sys::socket::{MsgFlags, send};
use scapi_protocol::{
    Call, Failure, FileCall, FromWorker, Method, PREFIX_BYTES, ToWorker, decode_header, decode_lengths,
    encode,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::memory;
use super::socket::{SOCKET, exit, receive, wait};

const LEAST_READ_BYTES: usize = 8 * 1024;

pub type SharedLink = Rc<RefCell<Link>>;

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
    last_call_id: u64,
    /// Answers to other calls that came while [`Link::ask`] waited, and the payload of the last one handed out.
    deferred: VecDeque<(ToWorker, Vec<u8>)>,
    deferred_payload: Vec<u8>,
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

    pub fn next_call_id(&mut self) -> u64 {
        self.last_call_id += 1;
        self.last_call_id
    }

    /// Sends a call of our own, and gives its id.
    pub fn tell(&mut self, method: Method, arguments: &impl Serialize) -> u64 {
        let Ok(arguments) = serde_json::value::to_raw_value(arguments) else { exit(1) };
        let id = self.next_call_id();
        self.send(&FromWorker::Call(Call { id, method, arguments, oversized: None, reads_only: false }), &[]);
        id
    }

    /// Makes a call and waits for its answer, for code that can't yield to the event loop, such as a parser.
    pub fn ask(&mut self, method: Method, arguments: &impl Serialize) -> Result<Vec<u8>, Failure> {
        let asked = self.tell(method, arguments);
        loop {
            let Some((header, payload)) = self.receive(None) else { continue };
            let mut copy = Vec::new();
            memory::reserve(&mut copy, payload.len());
            copy.extend_from_slice(payload);
            match header {
                ToWorker::Resolve { id, .. } if id == asked => return Ok(copy),
                ToWorker::Reject { id, failure } if id == asked => return Err(failure),
                other => self.deferred.push_back((other, copy)),
            }
        }
    }

    pub fn ask_about_file(&mut self, call: &FileCall) -> Result<Vec<u8>, Failure> {
        self.ask(Method::File, call)
    }

    pub fn ask_for_json<T: DeserializeOwned>(&mut self, call: &FileCall) -> Result<T, Failure> {
        Ok(serde_json::from_slice(&self.ask_about_file(call)?).unwrap_or_else(|_| exit(1)))
    }

    /// The next frame. With a `timeout`, it may give up before a whole one has come.
    pub fn next(&mut self, timeout: Option<Duration>) -> Option<(ToWorker, &[u8])> {
        let Some((header, payload)) = self.deferred.pop_front() else { return self.receive(timeout) };
        self.deferred_payload = payload;
        Some((header, &self.deferred_payload))
    }

    fn receive(&mut self, timeout: Option<Duration>) -> Option<(ToWorker, &[u8])> {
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
        Self { end: inbox.len(), inbox, is_muted: true, ..Self::default() }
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
