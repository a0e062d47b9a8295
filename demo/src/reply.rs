//! Answers, before they are put on the wire.

use serde::Serialize;
use serde_json::json;

const PROBLEM_TYPES: &str = "https://api.commercecloud.salesforce.com/documentation/error/v1/errors";

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

/// A reply either way; `Err` lets `?` cut a handler short.
pub type Answer<T = Reply> = Result<T, Reply>;

impl Reply {
    pub fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new() }
    }

    pub fn text(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::empty(status) }.header("content-type", content_type)
    }

    pub fn json(status: u16, body: &impl Serialize) -> Self {
        Self::text(status, "application/json;charset=UTF-8", serde_json::to_vec(body).unwrap_or_default())
    }

    pub fn ok(body: &impl Serialize) -> Answer {
        Ok(Self::json(200, body))
    }

    pub fn problem(status: u16, slug: &str, detail: &str) -> Self {
        Self::problem_with(status, slug, detail, &[])
    }

    /// An RFC 7807 problem with extra members. Like the service's, it has no `status` member.
    pub fn problem_with(status: u16, slug: &str, detail: &str, members: &[(&str, &str)]) -> Self {
        let title: Vec<_> = slug.split('-').map(|word| word[..1].to_uppercase() + &word[1..]).collect();
        let mut body =
            json!({"title": title.join(" "), "type": format!("{PROBLEM_TYPES}/{slug}"), "detail": detail});
        for (name, value) in members {
            body[name] = json!(value);
        }
        Self::text(status, "application/problem+json", body.to_string())
    }

    pub fn bad_request(detail: &str) -> Self {
        Self::problem(400, "bad-request", detail)
    }

    pub fn bad_parameter(name: &str, detail: &str) -> Self {
        let detail = format!("The query parameter '{name}' {detail}.");
        Self::problem_with(400, "invalid-query-parameter", &detail, &[("parameter", name)])
    }

    pub fn badly_encoded(id: &str) -> Self {
        Self::bad_request(&format!(
            "The id '{id}' is badly encoded. A ',' or '%' inside an id is encoded twice."
        ))
    }

    pub fn forbidden(detail: &str) -> Self {
        Self::problem(403, "forbidden", detail)
    }

    pub fn not_simulated(what: &str) -> Self {
        let detail = format!("The demo tenant does not simulate {what}. A real tenant may well support it.");
        Self::problem(501, "not-simulated", &detail)
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }
}
