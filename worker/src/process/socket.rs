//! The socket to the parent, which is the stdin of the fork server and of each worker.

#![expect(unsafe_code, reason = "takes ownership of received descriptors, and exits")]

use std::io::{IoSliceMut, stdin};
use std::os::fd::{AsFd, FromRawFd, OwnedFd, RawFd};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg, send};

pub const SOCKET: RawFd = libc::STDIN_FILENO;

/// Waits for one of `events`, and says whether a read would return at once.
pub fn wait(events: PollFlags, timeout: PollTimeout) -> bool {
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
pub fn sleep_until_killed() -> ! {
    while matches!(receive(&mut [0; 512], &mut None), Ok(1..)) {}
    exit(0)
}

/// Exits without running V8's static destructors.
pub fn exit(status: i32) -> ! {
    // SAFETY: `_exit` has no precondition.
    unsafe { libc::_exit(status) }
}
