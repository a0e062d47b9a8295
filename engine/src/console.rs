//! Counts, keeps and passes on a program's console output.

use scapi_protocol::{Code, Failure, Level};
use tokio::sync::mpsc;

use crate::run::Event;

/// How much an outcome holds. A host that wants more has it streamed.
const KEPT_BYTES: usize = 1024 * 1024;

pub(crate) struct Console {
    limit: Option<usize>,
    stream: Option<mpsc::Sender<Event>>,
    bytes: usize,
    lines: Vec<String>,
    left_out: usize,
}

impl Console {
    pub fn new(limit: Option<usize>, stream: Option<mpsc::Sender<Event>>) -> Self {
        Self { limit, stream, bytes: 0, lines: Vec::new(), left_out: 0 }
    }

    pub async fn write(&mut self, level: Level, text: &[u8]) -> Result<(), Failure> {
        // The line's end counts, so that empty lines aren't free.
        self.bytes = self.bytes.saturating_add(text.len() + 1);
        if let Some(limit) = self.limit.filter(|limit| self.bytes > *limit) {
            return Err(Failure::new(
                Code::ConsoleLimit,
                format!("The program logged more than {limit} bytes."),
            )
            .with_hint("Log counts or a few samples, and return what matters."));
        }
        let line = String::from_utf8_lossy(text);
        if self.bytes <= KEPT_BYTES {
            self.lines.push(line.to_string());
        } else {
            self.left_out += 1;
        }
        if let Some(stream) = &self.stream {
            // A host that no longer listens has cancelled the run.
            let _ = stream.send(Event::Log(level, line.into_owned())).await;
        }
        Ok(())
    }

    pub fn into_lines(mut self) -> Vec<String> {
        if self.left_out > 0 {
            self.lines.push(format!("… {} more lines left out", self.left_out));
        }
        self.lines
    }
}
