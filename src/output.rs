//! Standard output and standard error. A write to a pipe that nobody reads never returns, so each
//! stream is written by a thread of its own, and the thread that keeps deadlines only queues text.

use std::fmt::Display;
use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, OnceLock};
use std::thread::{self, Thread};

use tokio::sync::watch;

/// With this much unwritten, a source that can wait, such as a program's console, is made to.
const CROWDED_BYTES: usize = 256 * 1024;
/// With this much unwritten, a source that can't wait, such as the debug log, loses its lines.
const FULL_BYTES: usize = 8 * 1024 * 1024;
const ERASE_LINE: &str = "\r\x1b[2K";

static STDOUT: LazyLock<Stream> = LazyLock::new(|| Stream::new(|| Box::new(io::stdout())));
static STDERR: LazyLock<Stream> = LazyLock::new(|| Stream::new(|| Box::new(io::stderr())));
/// True on a terminal and after `2>&1`. One queue then serves both streams, to keep their order.
static ARE_ONE_FILE: LazyLock<bool> = LazyLock::new(|| {
    let identity = |stream: BorrowedFd| nix::sys::stat::fstat(stream).map(|file| (file.st_dev, file.st_ino));
    identity(io::stdout().as_fd()) == identity(io::stderr().as_fd())
});
static REFORMAT: OnceLock<fn(&str) -> String> = OnceLock::new();
static IS_STATUS_SHOWN: AtomicBool = AtomicBool::new(false);

pub fn stdout() -> &'static Stream {
    &STDOUT
}

pub fn stderr() -> &'static Stream {
    if *ARE_ONE_FILE { &STDOUT } else { &STDERR }
}

/// Writes a line to standard error.
pub fn say(line: impl Display) {
    erase_status();
    let line = line.to_string();
    stderr().write(REFORMAT.get().map(|reformat| reformat(&line)).unwrap_or(line) + "\n");
}

/// From now on, each line of [`say`] goes through `reformat`, as it must in a log of JSON lines.
pub fn reformat_said_lines(reformat: fn(&str) -> String) {
    let _ = REFORMAT.set(reformat);
}

/// Shows a line on standard error, which must be a terminal, until the next line takes its place.
pub fn show_status(line: &str) {
    IS_STATUS_SHOWN.store(true, Ordering::Relaxed);
    stderr().write(format!("{ERASE_LINE}{line}"));
}

pub fn erase_status() {
    if IS_STATUS_SHOWN.swap(false, Ordering::Relaxed) {
        stderr().write(ERASE_LINE.to_owned());
    }
}

pub struct Stream {
    open: fn() -> Box<dyn Write>,
    backlog: watch::Sender<Backlog>,
    writer: OnceLock<io::Result<Thread>>,
}

#[derive(Default)]
struct Backlog {
    queued: String,
    /// What is queued, and what the writer has taken but not yet got rid of.
    unwritten_bytes: usize,
    error: Option<io::Error>,
}

impl Stream {
    fn new(open: fn() -> Box<dyn Write>) -> Self {
        Self { open, backlog: watch::Sender::default(), writer: OnceLock::new() }
    }

    /// Queues all of `text`. A source with no end must first check `is_full` or await `room`.
    pub fn write(&'static self, text: String) {
        self.backlog.send_modify(|backlog| {
            backlog.unwritten_bytes += text.len();
            // The same as `push_str`, but a large result is not copied.
            if backlog.queued.is_empty() { backlog.queued = text } else { backlog.queued += &text }
        });
        let keep_writing = move || {
            loop {
                self.write_queued();
                thread::park();
            }
        };
        match self.writer.get_or_init(|| Ok(thread::Builder::new().spawn(keep_writing)?.thread().clone())) {
            Ok(writer) => writer.unpark(),
            // Out of threads, as under `ulimit -u`. The message that says so must still be shown.
            Err(_) => self.write_queued(),
        }
    }

    fn write_queued(&self) {
        let mut text = String::new();
        self.backlog.send_modify(|backlog| text = std::mem::take(&mut backlog.queued));
        let mut file = (self.open)();
        let written = file.write_all(text.as_bytes()).and_then(|()| file.flush());
        // A reader that has had enough, like `head`, is no failure.
        let error = written.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
        self.backlog.send_modify(|backlog| {
            backlog.unwritten_bytes -= text.len();
            backlog.error = backlog.error.take().or(error);
        });
    }

    /// Why an earlier write failed, if one did since the last call.
    pub fn take_error(&self) -> Option<io::Error> {
        let mut error = None;
        self.backlog.send_modify(|backlog| error = backlog.error.take());
        error
    }

    pub fn is_full(&self) -> bool {
        self.backlog.borrow().unwritten_bytes >= FULL_BYTES
    }

    pub fn is_written(&self) -> bool {
        self.backlog.borrow().unwritten_bytes == 0
    }

    /// Completes once the reader is not far behind.
    pub async fn room(&self) {
        let _ = self.backlog.subscribe().wait_for(|backlog| backlog.unwritten_bytes < CROWDED_BYTES).await;
    }

    /// Completes once nothing is left to write.
    pub async fn written(&self) {
        let _ = self.backlog.subscribe().wait_for(|backlog| backlog.unwritten_bytes == 0).await;
    }
}
