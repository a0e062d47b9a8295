//! One caller's `/mcp`. Its sessions and its bounds are its own, so no caller can reach or crowd out another's.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ProtocolVersion, ServerJsonRpcMessage};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::sync::{Mutex, Semaphore};

use crate::mcp::handler::Handler;
use crate::mcp::message::{self, MAX_MESSAGE_BYTES};

const SESSION_HEADER: &str = "mcp-session-id";
const VERSION_HEADER: &str = "mcp-protocol-version";
/// More than the engine runs, queues and pauses together, so that a cancellation or an answer finds room.
const MAX_OPEN_POSTS: usize = 128;
const MAX_SESSIONS: usize = 512;
const IDLE_SESSION: Duration = Duration::from_secs(30 * 60);
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Endpoint {
    service: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
    /// The sessions of revisions from before the version header.
    headerless: Mutex<HashSet<String>>,
    open_posts: Arc<Semaphore>,
}

impl Endpoint {
    /// Any `Host` passes if `hosts` is empty.
    pub fn new(handler: Handler, hosts: Vec<String>) -> Self {
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(IDLE_SESSION);
        let sessions = Arc::new(sessions);
        let config = StreamableHttpServerConfig::default()
            .with_allowed_hosts(hosts)
            .with_json_response(true)
            .with_max_request_body_bytes(MAX_MESSAGE_BYTES);
        Self {
            service: StreamableHttpService::new(move || Ok(handler.clone()), sessions.clone(), config),
            sessions,
            headerless: Mutex::default(),
            open_posts: Arc::new(Semaphore::new(MAX_OPEN_POSTS)),
        }
    }

    pub async fn handle(&self, request: Request) -> Response {
        if let Some(session) = request.headers().get(SESSION_HEADER)
            && !request.headers().contains_key(VERSION_HEADER)
            && !self.headerless.lock().await.contains(session.to_str().unwrap_or_default())
        {
            return (StatusCode::BAD_REQUEST, "Send the MCP-Protocol-Version header.").into_response();
        }
        if request.method() != Method::POST {
            return self.service.handle(request).await.into_response();
        }
        let Ok(place) = self.open_posts.clone().try_acquire_owned() else {
            return busy("Too many of your requests are open.");
        };
        // A reply that is a stream stays open until its call ends.
        self.post(request).await.map(|body| {
            Body::from_stream(body.into_data_stream().inspect(move |_| {
                let _held = &place;
            }))
        })
    }

    async fn post(&self, request: Request) -> Response {
        let (parts, body) = request.into_parts();
        let bytes = match tokio::time::timeout(BODY_TIMEOUT, to_bytes(body, MAX_MESSAGE_BYTES)).await {
            Ok(Ok(bytes)) => bytes,
            Ok(Err(_)) => {
                return refusal(StatusCode::PAYLOAD_TOO_LARGE, &message::Oversized::default().error());
            }
            Err(_) => return StatusCode::REQUEST_TIMEOUT.into_response(),
        };
        let handshake = match message::parse(&bytes) {
            Ok(ClientJsonRpcMessage::Request(request)) => match request.request {
                ClientRequest::InitializeRequest(initialize) => Some(initialize.params.protocol_version),
                _ => None,
            },
            Ok(_) => None,
            Err(Some(error)) => return refusal(StatusCode::BAD_REQUEST, &error),
            Err(None) => return StatusCode::BAD_REQUEST.into_response(),
        };
        if handshake.is_some() && self.sessions.sessions.read().await.len() >= MAX_SESSIONS {
            return busy("Too many of your sessions are open. End some with DELETE.");
        }
        let response = self.service.handle(Request::from_parts(parts, Body::from(bytes))).await;
        let early = [ProtocolVersion::V_2024_11_05, ProtocolVersion::V_2025_03_26];
        if handshake.is_some_and(|version| early.contains(&version))
            && let Some(Ok(session)) = response.headers().get(SESSION_HEADER).map(|id| id.to_str())
        {
            let (mut headerless, open) = (self.headerless.lock().await, self.sessions.sessions.read().await);
            headerless.retain(|session| open.contains_key(session.as_str()));
            headerless.insert(session.to_owned());
        }
        response.into_response()
    }
}

fn busy(reason: &'static str) -> Response {
    (StatusCode::TOO_MANY_REQUESTS, [(header::RETRY_AFTER, "1")], reason).into_response()
}

fn refusal(status: StatusCode, error: &ServerJsonRpcMessage) -> Response {
    let body = serde_json::to_string(error).unwrap_or_default();
    (status, [(header::CONTENT_TYPE, "application/json")], body).into_response()
}
