//! Talks to an OAuth endpoint, and reads its answers and errors.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use reqwest::header::{ACCEPT, CONTENT_TYPE, LOCATION};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use scapi_protocol::Failure;
use serde_json::{Map, Value};
use url::{Url, form_urlencoded};

use crate::http::{self, BodyError, Http};
use crate::secrets::Vault;

/// Short enough that a silent endpoint gives its own error before an assistant's run times out.
const TIMEOUT: Duration = Duration::from_secs(10);
/// A throttled grant is tried again only this often and this soon, for the same reason.
const MAX_RETRIES: u32 = 2;
const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// Tokens take a few kilobytes.
const MAX_ANSWER_BYTES: usize = 256 * 1024;
/// What both token services give, for an answer that doesn't say.
const USUAL_LIFETIME_SECONDS: u64 = 1800;
const LONGEST_LIFETIME_SECONDS: u64 = 24 * 3600;

/// These say nothing of the credentials. SLAS answers 409 when one shopper's token is asked for too often.
const PASSING_STATUSES: [StatusCode; 3] =
    [StatusCode::REQUEST_TIMEOUT, StatusCode::CONFLICT, StatusCode::TOO_MANY_REQUESTS];

#[derive(Clone)]
pub(super) struct Endpoints {
    pub http: Http,
    pub vault: Arc<Vault>,
}

/// One exchange with an endpoint. A GET carries the fields in its query.
pub(super) struct Form<'a> {
    pub method: Method,
    pub url: Url,
    pub fields: &'a [(&'a str, &'a str)],
    pub headers: &'a [(&'static str, String)],
}

pub(super) struct Answer {
    status: StatusCode,
    location: Option<String>,
    document: Map<String, Value>,
}

pub(super) struct Granted {
    pub access_token: String,
    pub lifetime: Duration,
    pub document: Map<String, Value>,
}

#[derive(Debug, Clone, thiserror::Error)]
pub(super) enum GrantError {
    /// The server understood, and said no.
    #[error("HTTP {status}: {detail}")]
    Refused { status: u16, error: String, detail: String },
    /// It may work the next time.
    #[error("{0}")]
    Unavailable(String),
    /// Nothing was asked of the server.
    #[error("{}", .0.message)]
    Local(Failure),
}

impl GrantError {
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Refused { .. })
    }

    pub fn is_about_scope(&self) -> bool {
        matches!(self, Self::Refused { error, .. } if error == "invalid_scope" || error == "insufficient_scope")
    }

    pub fn is_about_client(&self) -> bool {
        matches!(self, Self::Refused { status, error, .. }
            if *status == 401 || error == "invalid_client" || error == "unauthorized_client")
    }
}

impl Endpoints {
    /// The Base64 of a Basic header, which is remembered in case a server echoes it.
    pub fn encode_pair(&self, user: &str, password: &str) -> String {
        let encoded = STANDARD.encode(format!("{user}:{password}"));
        self.vault.remember(&encoded);
        encoded
    }

    pub fn basic(&self, user: &str, password: &str) -> (&'static str, String) {
        ("authorization", format!("Basic {}", self.encode_pair(user, password)))
    }

    pub async fn send(&self, form: Form<'_>) -> Result<Answer, GrantError> {
        let Form { method, mut url, fields, headers } = form;
        let host = url.host_str().unwrap_or_default().to_owned();
        let fields = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let in_query = method == Method::GET;
        if in_query {
            url.set_query(Some(&fields));
        }
        let mut request = self.http.request(method, url).map_err(GrantError::Local)?.timeout(TIMEOUT);
        if !in_query {
            request = request.header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(fields);
        }
        request = headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let unreachable = |error| GrantError::Unavailable(format!("{host}: {}", http::describe(error)));
        let mut response =
            send_patiently(request.header(ACCEPT, "application/json")).await.map_err(unreachable)?;
        let body = match http::read_body(&mut response, |_, total| total <= MAX_ANSWER_BYTES).await {
            Ok(body) => body,
            Err(BodyError::Network(error)) => return Err(unreachable(error)),
            Err(BodyError::TooLarge) => return Err(GrantError::Unavailable(format!("{host} sent too much"))),
        };
        let location = response.headers().get(LOCATION).and_then(|value| value.to_str().ok());
        Ok(Answer {
            status: response.status(),
            location: location.map(str::to_owned),
            document: serde_json::from_slice(&body).unwrap_or_default(),
        })
    }

    /// Posts to a token endpoint.
    pub async fn grant(
        &self,
        url: Url,
        fields: &[(&str, &str)],
        headers: &[(&'static str, String)],
    ) -> Result<Granted, GrantError> {
        let answer = self.send(Form { method: Method::POST, url, fields, headers }).await?;
        let fits_header =
            |token: &&str| !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
        let access_token =
            answer.text("access_token").filter(fits_header).filter(|_| answer.status.is_success());
        let access_token = access_token.ok_or_else(|| answer.error("a token"))?.to_owned();
        for name in ["access_token", "refresh_token", "id_token", "idp_access_token"] {
            answer.text(name).into_iter().for_each(|token| self.vault.remember(token));
        }
        let seconds = answer.document.get("expires_in");
        let seconds = seconds.and_then(|seconds| seconds.as_u64().or_else(|| seconds.as_str()?.parse().ok()));
        let lifetime =
            Duration::from_secs(seconds.unwrap_or(USUAL_LIFETIME_SECONDS).min(LONGEST_LIFETIME_SECONDS));
        Ok(Granted { access_token, lifetime, document: answer.document })
    }
}

/// Both token services limit their rate, and a 429 says that the request was not taken.
async fn send_patiently(request: RequestBuilder) -> reqwest::Result<Response> {
    for retries in 0..MAX_RETRIES {
        let Some(attempt) = request.try_clone() else { break };
        let response = attempt.send().await?;
        let wait = http::retry_wait(response.headers(), retries);
        if response.status() != StatusCode::TOO_MANY_REQUESTS || wait > LONGEST_WAIT {
            return Ok(response);
        }
        tokio::time::sleep(wait).await;
    }
    request.send().await
}

impl Answer {
    /// The `code` and `usid` of a redirect, which is read and never followed.
    pub fn authorization(&self) -> Result<(String, String), GrantError> {
        let location = self.location.as_deref().filter(|_| self.status.is_redirection());
        let query = location.and_then(|location| location.split_once('?')).map_or("", |(_, query)| query);
        let field = |name: &str| {
            form_urlencoded::parse(query.as_bytes())
                .find(|(key, _)| key == name)
                .map(|(_, value)| value.into_owned())
        };
        match (field("code"), field("error")) {
            (Some(code), _) => Ok((code, field("usid").unwrap_or_default())),
            (None, Some(error)) => Err(self.refusal(&error, field("error_description").as_deref())),
            (None, None) => Err(self.error("a redirect with a code")),
        }
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.document.get(name).and_then(Value::as_str)
    }

    fn error(&self, expected: &str) -> GrantError {
        let detail = ["error_description", "message", "detail"].iter().find_map(|name| self.text(name));
        if self.status.is_client_error() && !PASSING_STATUSES.contains(&self.status) {
            self.refusal(self.text("error").unwrap_or("refused"), detail)
        } else {
            GrantError::Unavailable(format!("the server answered HTTP {} instead of {expected}", self.status))
        }
    }

    fn refusal(&self, error: &str, detail: Option<&str>) -> GrantError {
        GrantError::Refused {
            status: self.status.as_u16(),
            error: error.to_owned(),
            detail: detail.map_or_else(|| error.to_owned(), |detail| format!("{error}, {detail}")),
        }
    }
}
