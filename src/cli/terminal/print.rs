//! Data goes to standard output, and everything else to standard error.

use std::io::{self, IsTerminal, Write};

use console::{StyledObject, style};
use scapi_engine::config::settings::SCAPI_LOG;
use scapi_engine::text::printable;
use scapi_engine::{Code, Failure, Level};
use serde::Serialize;

use super::text::{escape_lines, indented};
use crate::output::{self, say, stderr, stdout};

/// Queues a line for standard output. It fails if an earlier line couldn't be written.
pub fn print(text: &str) -> Result<(), Failure> {
    check_stdout()?;
    output::erase_status();
    stdout().write([text, "\n"].concat());
    Ok(())
}

pub fn check_stdout() -> Result<(), Failure> {
    let Some(error) = stdout().take_error() else { return Ok(()) };
    Err(Failure::new(Code::StorageFailed, format!("Can't write the output: {error}.")).with_hint(
        "What was sent stands, and `scapi-run log` lists it. Check the free space and `ulimit -f`.",
    ))
}

pub fn print_json(value: &impl Serialize) -> Result<(), Failure> {
    print_json_text(&serde_json::to_string(value).unwrap_or_default())
}

/// Compact JSON that is safe on a terminal too.
pub fn json_text(value: &impl Serialize) -> String {
    printable(&serde_json::to_string(value).unwrap_or_default()).into_owned()
}

/// On one line for a pipe, indented for a terminal.
pub fn print_json_text(json: &str) -> Result<(), Failure> {
    if !io::stdout().is_terminal() {
        return print(json);
    }
    print(&escape_lines(&indented(json)))
}

pub fn console_line(level: Level, line: &str) {
    let line = styled(escape_lines(line));
    say(match level {
        Level::Log => line,
        Level::Warn => line.yellow(),
        Level::Error => line.red(),
    });
}

pub fn warning(text: &str) {
    say(format_args!("{} {}", styled("warning:").yellow().bold(), escape_lines(text)));
}

pub fn note(text: &str) {
    say(styled(escape_lines(text)).dim());
}

/// Completes once Ctrl-C or SIGTERM has come. From the first call on, neither kills the process.
pub fn interrupted() -> Result<impl Future<Output = ()> + use<>, Failure> {
    crate::signals::stop_ever_requested()
        .map_err(|error| Failure::new(Code::WorkerUnavailable, format!("Can't handle signals: {error}.")))
}

/// Only our own crates may log: the libraries beneath them would print headers and bodies.
pub fn start_debug_log(traces_requests: bool) {
    use tracing_subscriber::filter::{LevelFilter, Targets};
    use tracing_subscriber::prelude::*;

    let debugging = std::env::var_os(SCAPI_LOG).is_some_and(|level| level == "debug");
    let mut ours =
        Targets::new().with_target("scapi", if debugging { LevelFilter::DEBUG } else { LevelFilter::WARN });
    if traces_requests {
        ours = ours.with_target("scapi_requests", LevelFilter::DEBUG);
    }
    let log = tracing_subscriber::fmt().with_writer(|| DebugLog).without_time().with_target(false);
    log.log_internal_errors(false).with_max_level(LevelFilter::DEBUG).finish().with(ours).init();
}

pub fn styled<T>(text: T) -> StyledObject<T> {
    style(text).for_stderr()
}

/// Takes one whole record of the debug log in each write.
struct DebugLog;

impl Write for DebugLog {
    fn write(&mut self, record: &[u8]) -> io::Result<usize> {
        if !stderr().is_full() {
            say(String::from_utf8_lossy(record).trim_end());
        }
        Ok(record.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
