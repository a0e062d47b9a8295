//! The standard streams. Hosts hand over pipes or socket pairs, which need no thread to wait on them.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileTypeExt;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::UnixStream;
use tokio::net::unix::pipe;

pub type Input = Box<dyn AsyncRead + Send + Unpin>;
pub type Output = Box<dyn AsyncWrite + Send + Unpin>;

pub fn input() -> io::Result<Input> {
    let mut file = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let kind = file.metadata()?.file_type();
    Ok(if kind.is_socket() {
        Box::new(socket(file)?)
    } else if kind.is_fifo() {
        Box::new(pipe::Receiver::from_file(file)?)
    } else {
        // Tokio's stdin would keep the process from ending until a terminal sends another line.
        let (reader, mut writer) = io::pipe()?;
        std::thread::Builder::new().spawn(move || io::copy(&mut file, &mut writer))?;
        Box::new(pipe::Receiver::from_owned_fd(reader.into())?)
    })
}

pub fn output() -> io::Result<Output> {
    let file = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let kind = file.metadata()?.file_type();
    Ok(if kind.is_socket() {
        Box::new(socket(file)?)
    } else if kind.is_fifo() {
        Box::new(pipe::Sender::from_file(file)?)
    } else {
        Box::new(tokio::io::stdout())
    })
}

fn socket(file: File) -> io::Result<UnixStream> {
    let socket = std::os::unix::net::UnixStream::from(OwnedFd::from(file));
    socket.set_nonblocking(true)?;
    UnixStream::from_std(socket)
}
