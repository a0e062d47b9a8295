//! Counts and keeps a program's console output.

use scapi_protocol::{Code, Failure};

/// How much an outcome holds. A host that wants more has it streamed.
const KEPT_BYTES: usize = 1024 * 1024;

pub(crate) struct Console {
    limit: Option<usize>,
    bytes: usize,
    lines: Vec<String>,
    left_out: usize,
}

impl Console {
    pub fn new(limit: Option<usize>) -> Self {
        Self { limit, bytes: 0, lines: Vec::new(), left_out: 0 }
    }

    pub fn write(&mut self, line: &str) -> Result<(), Failure> {
        // The line's end counts, so that empty lines aren't free.
        self.bytes = self.bytes.saturating_add(line.len() + 1);
        if let Some(limit) = self.limit.filter(|limit| self.bytes > *limit) {
            return Err(Failure::new(
                Code::ConsoleLimit,
                format!("The program logged more than {limit} bytes."),
            )
            .with_hint("Log counts or a few samples, and return what matters."));
        }
        if self.bytes <= KEPT_BYTES {
            self.lines.push(line.to_string());
        } else {
            self.left_out += 1;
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
