//! Why a table can't be read, and where.

use std::io;

use scapi_protocol::{Code, Failure};

const MAX_SHOWN_CHARS: usize = 60;

pub type Result<T> = std::result::Result<T, Problem>;

pub struct Problem {
    code: Code,
    /// As Excel counts it.
    pub row: Option<u64>,
    pub column: Option<String>,
    what: String,
    hint: String,
}

impl Problem {
    pub fn new(what: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code: Code::TableInvalid, row: None, column: None, what: what.into(), hint: hint.into() }
    }

    pub fn over_limit(what: impl Into<String>, hint: &str) -> Self {
        Self { code: Code::FileLimit, ..Self::new(what, hint) }
    }

    pub fn in_row(self, row: u64) -> Self {
        Self { row: Some(row), ..self }
    }

    pub fn in_column(self, column: &str) -> Self {
        Self { column: Some(column.to_owned()), ..self }
    }

    pub fn into_failure(self, file: &str) -> Failure {
        let row = self.row.map(|row| format!(", row {row}")).unwrap_or_default();
        let column = self.column.map(|column| format!(", column {column}")).unwrap_or_default();
        Failure::new(self.code, format!("{file}{row}{column}: {}", self.what)).with_hint(self.hint)
    }
}

/// The readers of `text.rs` report through [`io::Error`], each with a kind of its own.
impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::InvalidData => Self::new(
                error.to_string(),
                "In Excel, save it as \"CSV UTF-8\" or as xlsx. Or pass `encoding: \"windows-1252\"`, or the name of its encoding.",
            ),
            io::ErrorKind::FileTooLarge => {
                Self::over_limit(error.to_string(), "Look for a quote that is never closed.")
            }
            _ => {
                Self { code: Code::FileUnavailable, ..Self::new(error.to_string(), "Run the program again.") }
            }
        }
    }
}

/// A value or a heading in quotes, cut short, and with its control characters escaped.
pub fn shown(text: &str) -> String {
    match text.char_indices().nth(MAX_SHOWN_CHARS) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The first of some names, for a message.
pub fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().take(20).map(shown).collect::<Vec<_>>().join(", ")
}
