//! The headers that a request may be given, and those of a response that a program sees.

use std::collections::BTreeMap;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use scapi_protocol::{Code, Failure};
use scapi_spec::Catalog;
use serde_json::{Map, Value};

use crate::secrets::Scrubber;
use crate::text::cut;

/// A program may set these, `c_*`, and those that a built-in contract other than SLAS's declares.
const REQUEST_HEADERS: [&str; 2] = ["sfdc_verbose", "accept-language"];
/// The server's own id first.
const CORRELATION_HEADERS: [&str; 3] = ["sfdc_correlation_id", "correlation-id", "x-correlation-id"];
const OTHER_RESPONSE_HEADERS: [&str; 7] = [
    "retry-after",
    "etag",
    "location",
    "sfdc_cache_status",
    "sfdc_load",
    "sfdc_load_status",
    "sfdc_maintenance",
];
/// Far more than the service sends, and little enough for a frame's header.
const MAX_HEADERS: usize = 24;
const MAX_RESPONSE_HEADER_BYTES: usize = 2048;

/// By their names in lower case.
pub(crate) type RequestHeaders = BTreeMap<String, String>;
pub(super) type ResponseHeaders = BTreeMap<String, String>;

/// Reads a program's `headers`. One that is `null` is left out.
pub(super) fn from_program(given: Map<String, Value>) -> Result<RequestHeaders, Failure> {
    let texts = given.into_iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| match value {
        Value::String(text) => Ok((name.to_ascii_lowercase(), text)),
        Value::Number(_) | Value::Bool(_) => Ok((name.to_ascii_lowercase(), value.to_string())),
        _ => Err(refused(&name, "must be a string, a number or a boolean")),
    });
    texts.collect()
}

/// The headers as they are sent, if all are allowed. None of those changes the identity, host or method.
pub(super) fn allowed_in_request(headers: &RequestHeaders) -> Result<HeaderMap, Failure> {
    let allowed = headers.iter().enumerate().map(|(index, (name, value))| {
        let is_allowed = name.starts_with("c_")
            || REQUEST_HEADERS.contains(&name.as_str())
            || Catalog::builtin().declares_request_header(name);
        let header_name = HeaderName::try_from(name).ok().filter(|_| is_allowed && index < MAX_HEADERS);
        let header_value = HeaderValue::try_from(value).ok().filter(|_| value.is_ascii());
        Ok((
            header_name.ok_or_else(|| refused(name, "can't be set"))?,
            header_value.ok_or_else(|| refused(name, "may hold only printable ASCII characters"))?,
        ))
    });
    allowed.collect()
}

fn refused(name: &str, problem: &str) -> Failure {
    Failure::new(Code::ArgumentInvalid, format!("The header `{}` {problem}.", cut(name, 80))).with_hint(format!(
        "A request may have {MAX_HEADERS} headers: c_*, sfdc_verbose, accept-language, and those that a built-in \
         contract declares. The token and the content type are added for you."
    ))
}

pub(super) fn shown_of_response(headers: &HeaderMap, scrubber: &Scrubber) -> ResponseHeaders {
    let is_ours = |name: &str| CORRELATION_HEADERS.contains(&name) || OTHER_RESPONSE_HEADERS.contains(&name);
    let is_open_ended = |name: &str| name.starts_with("x-ratelimit-") || name.starts_with("c_");
    // The named ones first, so that a flood of `c_*` can't push out the correlation id.
    let named = headers.iter().filter(|(name, _)| is_ours(name.as_str()));
    (named.chain(headers.iter().filter(|(name, _)| is_open_ended(name.as_str()))))
        .filter(|(name, value)| name.as_str().len() + value.len() <= MAX_RESPONSE_HEADER_BYTES)
        .filter_map(|(name, value)| Some((scrubber.text(name.as_str()), scrubber.text(value.to_str().ok()?))))
        .take(MAX_HEADERS)
        .collect()
}

pub(super) fn correlation_id(headers: &HeaderMap, scrubber: &Scrubber) -> Option<String> {
    let id = CORRELATION_HEADERS.iter().find_map(|name| headers.get(*name))?.to_str().ok()?;
    Some(cut(&scrubber.text(id), 200).into_owned())
}
