//! What the errors and warnings about configuration share.

use std::path::Path;

use scapi_protocol::{Code, Failure};

const MAX_SHOWN_CHARS: usize = 1024;

/// A fault at `place`: a flag, a variable, or a key with its file and line.
pub(super) fn invalid(place: &str, problem: &str, hint: impl Into<String>) -> Failure {
    Failure::new(Code::ConfigInvalid, format!("{place} {problem}.")).with_hint(hint)
}

pub(super) fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// Text from a file, made so that it can't steer a terminal or fill a message.
pub(super) fn printable(text: &str) -> String {
    crate::text::printable(&crate::text::cut(text, MAX_SHOWN_CHARS)).into_owned()
}

/// Refuses a value that lost a character in decoding.
pub(super) fn check_utf8(text: &str, place: &str) -> Result<(), Failure> {
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return Err(invalid(place, "is not valid UTF-8", "Save the file as UTF-8."));
    }
    Ok(())
}

/// Whether `written` is at most `edits` typing errors away from `known`.
pub(super) fn is_near(known: &str, written: &str, edits: usize) -> bool {
    known.len().abs_diff(written.len()) <= edits && strsim::osa_distance(known, written) <= edits
}
