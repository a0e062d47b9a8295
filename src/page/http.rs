//! The page over HTTP: its document, signing in, and its operations for whoever has a session.
//!
//! A session travels in the `Authorization` header, which a browser never adds by itself. Each request must also
//! come from the page's own origin. Neither a forged request nor a site whose name was rebound to here has either.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use scapi_engine::{Code, Failure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::operations::{
    MAX_REQUEST_BYTES, MAX_UPLOAD_REQUEST_BYTES, UPLOAD_OPERATION, failure_json, read_request,
};
use super::secret::new_secret;
use super::{Page, Visitor, document};

/// A working day.
pub const LONGEST_SESSION: Duration = Duration::from_secs(8 * 60 * 60);
/// The one way to a session.
pub const SIGN_IN_PATH: &str = "/page/sign-in/finish";
const MAX_SIGN_IN_BYTES: usize = 16 * 1024;
const BODY_TIMEOUT: Duration = Duration::from_secs(120);
/// Each is held in memory. Further ones wait before their bodies are read.
const MAX_UPLOADS_AT_ONCE: usize = 4;

/// What somebody shows in order to get a session.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Proof {
    /// The key in a link that works once.
    Link(String),
    /// A token from the team file's `callers`.
    Token(String),
    /// What the team's provider sent the browser back with, and the PKCE verifier that the browser kept.
    Provider { code: String, verifier: String },
}

#[derive(Default, Serialize)]
pub struct SignInWays {
    /// The provider's host name.
    pub provider: Option<String>,
    pub token: bool,
}

/// A reply that is not an answer.
pub struct Refusal(pub StatusCode, pub Failure);

/// Who is let in: on a laptop whoever has the link, and on a team server its members.
pub trait Gate: Send + Sync + 'static {
    /// Keeps the sessions of one kind of gate from opening another that shares its storage.
    const SESSION_KIND: &'static str;
    /// What a session remembers. It holds no rights, so that they are worked out for each request.
    type Credential: Serialize + DeserializeOwned + Send + Sync + 'static;

    fn own_origins(&self) -> impl Future<Output = Result<Vec<String>, Refusal>> + Send;
    fn ways(&self) -> impl Future<Output = Result<SignInWays, Refusal>> + Send;
    /// Where to send the browser, and what it must keep until it is back.
    fn start_with_provider(&self) -> impl Future<Output = Result<Value, Refusal>> + Send;
    /// The credential, and how long it holds.
    fn examine(
        &self,
        proof: Proof,
    ) -> impl Future<Output = Result<(Self::Credential, Duration), Refusal>> + Send;
    fn visitor(&self, credential: Self::Credential) -> impl Future<Output = Result<Visitor, Refusal>> + Send;
}

struct Site<G> {
    page: Page,
    gate: G,
    uploads: Semaphore,
}

pub fn router<G: Gate>(page: Page, gate: G) -> Router {
    let site = Arc::new(Site { page, gate, uploads: Semaphore::new(MAX_UPLOADS_AT_ONCE) });
    Router::new()
        .route("/page/sign-in/ways", post(ways))
        .route("/page/sign-in/start", post(start_sign_in))
        .route(SIGN_IN_PATH, post(finish_sign_in))
        .route("/page/sign-out", post(sign_out))
        .route("/page/operations/{name}", post(operate))
        .route_layer(middleware::from_fn_with_state(site.clone(), require_own_origin::<G>))
        .route("/", get(async || Html(document::FOR_BROWSER.as_str())))
        .layer(middleware::map_response(add_guarding_headers))
        .with_state(site)
}

async fn add_guarding_headers(mut response: Response) -> Response {
    let headers = [
        ("content-security-policy", document::CONTENT_SECURITY_POLICY.as_str()),
        ("x-frame-options", "DENY"),
        ("x-content-type-options", "nosniff"),
        ("cross-origin-opener-policy", "same-origin"),
        ("referrer-policy", "same-origin"),
        ("cache-control", "no-store"),
    ];
    for (name, value) in headers {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn require_own_origin<G: Gate>(
    State(site): State<Arc<Site<G>>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let own_origins = site.gate.own_origins().await?;
    let origin = request.headers().get(header::ORIGIN);
    if origin.is_some_and(|origin| own_origins.iter().any(|own| origin == own)) {
        return Ok(next.run(request).await);
    }
    let failure = Failure::new(Code::SafetyBlocked, "The page was not opened at this server's own address.")
        .with_hint("On a team server, that is the `url` in the team file.");
    Err(Refusal(StatusCode::FORBIDDEN, failure))
}

async fn ways<G: Gate>(State(site): State<Arc<Site<G>>>) -> Result<Response, Refusal> {
    Ok(json_reply(&json!(site.gate.ways().await?)))
}

async fn start_sign_in<G: Gate>(State(site): State<Arc<Site<G>>>) -> Result<Response, Refusal> {
    Ok(json_reply(&site.gate.start_with_provider().await?))
}

async fn finish_sign_in<G: Gate>(State(site): State<Arc<Site<G>>>, body: Body) -> Result<Response, Refusal> {
    let proof = read_request(&read_body(body, MAX_SIGN_IN_BYTES).await?)?;
    let (credential, life) = site.gate.examine(proof).await?;
    let session = new_secret()?;
    site.page.engine.tickets().put(G::SESSION_KIND, &session, &credential, life.min(LONGEST_SESSION)).await?;
    Ok(json_reply(&json!({ "session": session })))
}

async fn sign_out<G: Gate>(
    State(site): State<Arc<Site<G>>>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    site.page.engine.tickets().delete(G::SESSION_KIND, session_in(&headers)).await?;
    Ok(json_reply(&json!({})))
}

async fn operate<G: Gate>(
    State(site): State<Arc<Site<G>>>,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refusal> {
    let credential = site.page.engine.tickets().get(G::SESSION_KIND, session_in(&headers)).await?;
    let visitor = site.gate.visitor(credential.ok_or_else(Refusal::session_ended)?).await?;
    let (max_bytes, _upload_turn) = if name == UPLOAD_OPERATION {
        (MAX_UPLOAD_REQUEST_BYTES, site.uploads.acquire().await.ok())
    } else {
        (MAX_REQUEST_BYTES, None)
    };
    let request = read_body(body, max_bytes).await?;
    Ok(json_reply(&site.page.operate(visitor, &name, &request).await?))
}

fn session_in(headers: &HeaderMap) -> &str {
    let authorization = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    authorization.and_then(|value| value.strip_prefix("Bearer ")).unwrap_or_default()
}

async fn read_body(body: Body, max_bytes: usize) -> Result<Bytes, Refusal> {
    let (status, message) = match tokio::time::timeout(BODY_TIMEOUT, to_bytes(body, max_bytes)).await {
        Ok(Ok(bytes)) => return Ok(bytes),
        Ok(Err(_)) => {
            (StatusCode::PAYLOAD_TOO_LARGE, format!("The request is larger than {max_bytes} bytes."))
        }
        Err(_) => (StatusCode::REQUEST_TIMEOUT, "The request took too long to arrive.".to_owned()),
    };
    Err(Refusal(status, Failure::new(Code::ArgumentInvalid, message)))
}

fn json_reply(body: &Value) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], body.to_string()).into_response()
}

impl Refusal {
    pub fn not_signed_in(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self(StatusCode::UNAUTHORIZED, Failure::new(Code::SafetyBlocked, message).with_hint(hint))
    }

    pub fn session_ended() -> Self {
        Self::not_signed_in("Your session has ended.", "Sign in again.")
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self(StatusCode::UNPROCESSABLE_ENTITY, failure)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, json_reply(&failure_json(&self.1))).into_response()
    }
}
