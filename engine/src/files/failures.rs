//! The failures that every use of a file has in common.

use std::io::{self, ErrorKind};

use scapi_protocol::{Code, Failure};

pub(super) fn refused(name: &str, why: &str, hint: impl Into<String>) -> Failure {
    Failure::new(Code::RuntimeRestricted, format!("A program can't use {name:?}: {why}.")).with_hint(hint)
}

pub(super) fn over_limit(message: String) -> Failure {
    Failure::new(Code::FileLimit, message).with_hint("Split the work over several files or runs.")
}

/// `action` is `read` or `write`.
pub(super) fn failed(action: &str, name: &str, error: &io::Error) -> Failure {
    let (code, hint) = match error.kind() {
        ErrorKind::InvalidData => (Code::TableInvalid, "Change the rows, or the options."),
        ErrorKind::FileTooLarge => (Code::FileLimit, "Split the work over several files or runs."),
        ErrorKind::CrossesDevices => (Code::RuntimeRestricted, "Use the real file, or a copy of it."),
        _ => (Code::FileUnavailable, "Check the path, its permissions and the free space."),
    };
    Failure::new(code, format!("Can't {action} {name}: {}.", error.to_string().trim_end_matches('.')))
        .with_hint(hint)
}
