//! A request as it is sent, and the ways to read its path and query.

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One request, without its host, headers or credentials.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// In upper case.
    pub method: String,
    /// The full path, percent-encoded.
    pub path: String,
    /// Percent-encoded, without the `?`. Empty if there is none.
    pub query: String,
    /// The JSON body, if there is one.
    pub body: Option<Value>,
}

impl Request {
    /// The query's `name=value` pairs whose name passes `keeps`, spelled as they were.
    pub(super) fn query_with(&self, keeps: impl Fn(&str) -> bool) -> String {
        let pairs = self.query.split('&').filter(|pair| keeps(pair.split('=').next().unwrap_or_default()));
        pairs.collect::<Vec<_>>().join("&")
    }
}

pub(super) fn decode_once(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The service decodes an id twice, since `,` and `%` travel encoded twice.
pub(super) fn decode(text: &str) -> String {
    decode_once(&decode_once(text))
}

/// Whether a path can be read in only one way: each segment is an id encoded by SCAPI's rules, with
/// nothing that a server could take for a separator.
pub fn is_canonical_path(path: &str) -> bool {
    path.strip_prefix('/').is_some_and(|path| path.split('/').all(is_canonical_segment))
}

fn is_canonical_segment(segment: &str) -> bool {
    !matches!(segment, "" | "." | "..")
        && segment.bytes().all(|byte| byte.is_ascii_graphic() && !b"\\;?#".contains(&byte))
        && segment.split('%').skip(1).all(starts_with_needed_escape)
        && percent_decode_str(segment).decode_utf8().is_ok()
}

/// `20` (a space) is needed. `41` (the letter A) and `2F` (a slash) can only disguise something.
fn starts_with_needed_escape(after_percent: &str) -> bool {
    let is_upper_hex = |hex: &&str| hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'F'));
    match after_percent.get(..2).filter(is_upper_hex).and_then(|hex| u8::from_str_radix(hex, 16).ok()) {
        Some(b'%') => after_percent.starts_with("2525") || after_percent.starts_with("252C"),
        Some(byte) => {
            !(byte.is_ascii_alphanumeric() || byte.is_ascii_control() || b"-._~/\\;".contains(&byte))
        }
        None => false,
    }
}
