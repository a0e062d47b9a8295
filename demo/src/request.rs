//! A request as it arrived.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use url::form_urlencoded;

/// A request that the tenant received.
#[derive(Clone, Debug)]
pub struct Request {
    /// The method, in capitals.
    pub method: String,
    /// The path, undecoded.
    pub path: String,
    /// The query, undecoded and without its `?`.
    pub query: String,
    /// The headers, with names in lower case.
    pub headers: Vec<(String, String)>,
    /// The body.
    pub body: String,
    /// The status of the answer, once its headers are sent.
    pub status: Option<u16>,
}

impl Request {
    /// The header of this lower-case name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// The query parameter of this name, decoded once.
    pub fn query_value(&self, name: &str) -> Option<String> {
        field(&self.query, name)
    }

    /// The field of this name in a form body.
    pub fn form_value(&self, name: &str) -> Option<String> {
        field(&self.body, name)
    }

    /// The body as JSON, or null if it is not.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }

    /// Whether it went to Account Manager or SLAS.
    pub fn is_oauth(&self) -> bool {
        ["/dwsso/oauth2/", "/dw/oauth2/", "/shopper/auth/v1/"].iter().any(|base| self.path.starts_with(base))
    }

    /// A request that did not come over HTTP.
    pub(crate) fn of_json(method: &str, path_and_query: &str, body: Option<Value>) -> Self {
        let (path, query) = path_and_query.split_once('?').unwrap_or((path_and_query, ""));
        Self {
            method: method.to_uppercase(),
            path: path.into(),
            query: query.into(),
            headers: vec![("content-type".into(), "application/json".into())],
            body: body.map(|body| body.to_string()).unwrap_or_default(),
            status: None,
        }
    }

    pub(crate) fn bearer(&self) -> Option<&str> {
        self.header("authorization")?.strip_prefix("Bearer ")
    }

    /// The two halves of Basic authentication, as they were sent.
    pub(crate) fn basic(&self) -> Option<(String, String)> {
        let encoded = self.header("authorization")?.strip_prefix("Basic ")?;
        let text = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
        text.split_once(':').map(|(id, secret)| (id.into(), secret.into()))
    }
}

fn field(form: &str, name: &str) -> Option<String> {
    form_urlencoded::parse(form.as_bytes()).find(|(key, _)| key == name).map(|(_, value)| value.into())
}

/// Percent-decodes text, or gives `None` if it has a stray `%` or is not UTF-8.
pub(crate) fn decode(text: &str) -> Option<String> {
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !text.split('%').skip(1).all(is_escape) {
        return None;
    }
    percent_encoding::percent_decode_str(text).decode_utf8().ok().map(Into::into)
}
