//! A pipe that takes nothing more.

use std::io::{ErrorKind, PipeReader, PipeWriter, Write};

use nix::fcntl::{FcntlArg, OFlag, fcntl};

/// The next write blocks, for as long as the reader is kept and not read.
pub fn full_pipe() -> (PipeReader, PipeWriter) {
    let (reader, mut writer) = std::io::pipe().unwrap();
    fcntl(&writer, FcntlArg::F_SETFL(OFlag::O_NONBLOCK)).unwrap();
    let refusal = std::iter::repeat_with(|| writer.write(b".")).find_map(Result::err).unwrap();
    assert_eq!(refusal.kind(), ErrorKind::WouldBlock);
    fcntl(&writer, FcntlArg::F_SETFL(OFlag::empty())).unwrap();
    (reader, writer)
}
