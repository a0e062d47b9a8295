//! Bounds and scrubs a response, and gives it the form that a program sees.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use reqwest::header::{CONTENT_TYPE, HeaderMap};
use scapi_protocol::{Code, Failure};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::Pipeline;
use super::prepare::{Credential, Prepared};
use crate::auth::{AdminNeed, Token};
use crate::http::{self, BodyError};
use crate::secrets::Scrubber;

/// The server's own id first.
const CORRELATION_HEADERS: [&str; 3] = ["sfdc_correlation_id", "correlation-id", "x-correlation-id"];
const OTHER_HEADERS: [&str; 5] = ["retry-after", "etag", "sfdc_load", "sfdc_load_status", "sfdc_maintenance"];
/// Far more than the service sends, and little enough for a frame's header.
const MAX_HEADERS: usize = 24;
const MAX_HEADER_BYTES: usize = 256;

pub(super) type Headers = BTreeMap<String, String>;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Response {
    pub status: u16,
    ok: bool,
    headers: Headers,
    #[serde(skip_serializing_if = "Option::is_none")]
    diagnostic: Option<Diagnostic>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    dry_run: bool,
    /// Never parsed here: the bytes go straight to V8's parser.
    #[serde(skip)]
    pub body: Vec<u8>,
}

#[derive(Serialize)]
struct Diagnostic {
    code: &'static str,
    message: String,
}

impl Response {
    /// What a write gets in a dry run.
    pub fn stand_in(body: Vec<u8>) -> Self {
        Self { status: 200, ok: true, headers: Headers::new(), diagnostic: None, dry_run: true, body }
    }

    pub fn into_parts(self) -> (Option<Box<RawValue>>, Vec<u8>) {
        (to_raw_value(&self).ok(), self.body)
    }
}

pub(super) fn allowed_headers(headers: &HeaderMap, scrubber: &Scrubber) -> Headers {
    let is_allowed = |name: &str| {
        CORRELATION_HEADERS.contains(&name)
            || OTHER_HEADERS.contains(&name)
            || name.starts_with("x-ratelimit-")
    };
    let fitting =
        headers.iter().filter(|(name, value)| name.as_str().len() + value.len() <= MAX_HEADER_BYTES);
    fitting
        .filter(|(name, _)| is_allowed(name.as_str()))
        .filter_map(|(name, value)| Some((name.to_string(), scrubber.text(value.to_str().ok()?))))
        .take(MAX_HEADERS)
        .collect()
}

pub(super) fn correlation_id(headers: &Headers) -> Option<&str> {
    CORRELATION_HEADERS.iter().find_map(|name| headers.get(*name)).map(String::as_str)
}

impl Pipeline<'_> {
    /// A dry run's own reads are not `counted` toward the program's total.
    pub(super) async fn receive(
        &self,
        request: &Prepared,
        mut incoming: reqwest::Response,
        headers: Headers,
        token: &Token,
        counted: bool,
    ) -> Result<Response, Failure> {
        let status = incoming.status();
        let answered = || {
            let trace =
                correlation_id(&headers).map(|id| format!(" (correlation id {id})")).unwrap_or_default();
            format!(
                "{} {} was answered with HTTP {}{trace}",
                request.method,
                request.url.path(),
                status.as_u16()
            )
        };
        if status.is_redirection() {
            return Err(Failure::new(
                Code::RedirectRefused,
                format!("{}, a redirect, which is never followed.", answered()),
            )
            .with_hint("Check the short code or base URL. A proxy or a login page may be in the way."));
        }
        let media_type =
            incoming.headers().get(CONTENT_TYPE).map(|value| String::from_utf8_lossy(value.as_bytes()));
        if let Some(media_type) = media_type.filter(|media_type| status.is_success() && !is_text(media_type))
            && incoming.content_length() != Some(0)
        {
            return Err(Failure::new(Code::TransferUnsupported, format!("{} and {media_type}.", answered()))
                .with_hint("Only JSON and text cross the bridge."));
        }

        let limits = self.run.limits;
        let max_total = limits.max_total_response_bytes.unwrap_or(usize::MAX);
        let mut over_total = false;
        let admit = |piece: usize, so_far: usize| {
            over_total = counted
                && self.response_bytes.fetch_add(piece, Ordering::Relaxed).saturating_add(piece) > max_total;
            so_far <= limits.max_response_bytes && !over_total
        };
        let body = match http::read_body(&mut incoming, admit).await {
            Ok(body) => body,
            Err(BodyError::TooLarge) => {
                let excess = if over_total {
                    format!("this run's responses together are over {max_total} bytes")
                } else {
                    format!("the body is over {} bytes", limits.max_response_bytes)
                };
                return Err(Failure::new(Code::ResponseTooLarge, format!("{}, but {excess}.", answered())).with_hint(
                    "Ask for less: a smaller `limit`, fewer `expand` values, or `select` where the operation has it.",
                ));
            }
            Err(BodyError::Network(error)) => {
                let hint = if request.write {
                    "The server has handled it: do not repeat it."
                } else {
                    "It is safe to try again."
                };
                let message = format!("{}, but the body broke off: {}.", answered(), http::describe(error));
                return Err(Failure::new(Code::NetworkError, message).with_hint(hint));
            }
        };
        Ok(Response {
            status: status.as_u16(),
            ok: status.is_success(),
            diagnostic: self.diagnose(request, status.as_u16(), token),
            headers,
            dry_run: false,
            body: self.run.scrubber.bytes(body, Some(token.bearer())),
        })
    }

    fn diagnose(&self, request: &Prepared, status: u16, token: &Token) -> Option<Diagnostic> {
        let (code, meaning) = match status {
            401 => ("SCAPI_UNAUTHORIZED", "The server refused the token, and a renewed one too."),
            403 => (
                "SCAPI_FORBIDDEN",
                "The server forbids this. `data` says why; a scope is only one possible cause.",
            ),
            _ => return None,
        };
        let operation = request.operation.call_id();
        let needs = match &request.credential {
            Credential::Admin { scopes } => AdminNeed { operation: &operation, scopes, write: request.write }
                .explain(self.run.config.tenant.as_ref()?),
            Credential::Guest { scopes, site } => {
                format!("{operation} accepts a guest of site {site} with the scope {}", scopes.join(" or "))
            }
        };
        let held = if token.scopes.is_empty() {
            "no scope that it names".to_owned()
        } else {
            token.scopes.join(", ")
        };
        let message = self.run.scrubber.text(&format!("{meaning} {needs}; the token has {held}."));
        Some(Diagnostic { code, message: crate::text::cut(&message, 2000).into_owned() })
    }
}

fn is_text(content_type: &str) -> bool {
    let media_type = content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    media_type.starts_with("text/") || media_type == "application/json" || media_type.ends_with("+json")
}
