//! Streamable HTTP: the listener, and who may call. `endpoint` serves one caller.

mod endpoint;

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use ring::digest::{SHA256, digest};
use scapi_engine::{Code, Failure};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use self::endpoint::Endpoint;
use super::handler::Server;

const TOKENS_VARIABLE: &str = "SCAPI_MCP_TOKENS";
/// Leaves descriptors for workers and the tenant under the usual limit of 1,024.
const MAX_CONNECTIONS: usize = 512;
/// How long a connection may stay silent between requests, or take to send its headers.
const IDLE_CONNECTION: Duration = Duration::from_secs(60);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
const BUSY: &[u8] =
    b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\ncontent-length: 0\r\nconnection: close\r\n\r\n";

struct Gateway {
    /// The server's own origins. It serves no page, so any other is a foreign site's.
    origins: [String; 2],
    callers: Callers,
}

enum Callers {
    Anyone(Box<Endpoint>),
    /// By the token's digest, so that the time of a lookup says nothing about a token.
    Bearers(HashMap<Vec<u8>, Endpoint>),
}

/// `HOST:PORT`, or a port on loopback.
pub fn parse_address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.trim_start_matches(':').parse::<u16>() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = text.to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| "give a port, or a host and port such as 127.0.0.1:8787".into())
}

pub async fn serve(
    server: &Server,
    address: SocketAddr,
    no_auth: bool,
    stop: impl Future<Output = ()>,
) -> Result<(), Failure> {
    let callers = if no_auth { Callers::anyone(server, address)? } else { Callers::bearers(server)? };
    let unable = |error| {
        Failure::new(Code::ConfigInvalid, format!("Can't listen on {address}: {error}."))
            .with_hint("Give --http another address. Port 0 picks a free one.")
    };
    let listener = TcpListener::bind(address).await.map_err(unable)?;
    let address = listener.local_addr().map_err(unable)?;
    let origins = [format!("http://{address}"), format!("http://localhost:{}", address.port())];
    let router = Router::new()
        .route("/mcp", any(admit))
        .route("/health", get(async || ([(header::CONTENT_TYPE, "application/json")], r#"{"status":"ok"}"#)))
        .with_state(Arc::new(Gateway { origins, callers }));
    let tenant = if server.engine.options().simulated { " (the tenant is simulated)" } else { "" };
    eprintln!("Serving MCP at http://{address}/mcp{tenant}");
    if !address.ip().is_loopback() {
        eprintln!(
            "warning: this is plain HTTP. Put a TLS proxy in front, or tokens cross the network unencrypted."
        );
    }
    tokio::select! {
        never = accept(listener, router) => match never {},
        () = stop => Ok(()),
    }
}

/// `axum::serve` bounds neither the number of connections nor the time that one may stall.
async fn accept(listener: TcpListener, router: Router) -> Infallible {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    loop {
        let Ok((mut stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let (place, service) = (places.clone().try_acquire_owned(), TowerToHyperService::new(router.clone()));
        // An error on a connection is its client's affair.
        tokio::spawn(async move {
            let Ok(_place) = place else {
                let _ = stream.write_all(BUSY).await;
                return;
            };
            let _ = stream.set_nodelay(true);
            let _ = http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(IDLE_CONNECTION)
                .serve_connection(TokioIo::new(stream), service)
                .await;
        });
    }
}

async fn admit(State(gateway): State<Arc<Gateway>>, request: Request) -> Response {
    let mut origins = request.headers().get_all(header::ORIGIN).iter();
    if !origins.all(|origin| gateway.origins.iter().any(|own| origin == own)) {
        return (StatusCode::FORBIDDEN, "Web pages may not call this server.").into_response();
    }
    match gateway.callers.find(request.headers()) {
        Some(endpoint) => endpoint.handle(request).await,
        None => (
            StatusCode::UNAUTHORIZED,
            [(header::WWW_AUTHENTICATE, r#"Bearer realm="scapi-run""#)],
            format!("Send `Authorization: Bearer` with a token from the server's {TOKENS_VARIABLE}."),
        )
            .into_response(),
    }
}

impl Callers {
    fn anyone(server: &Server, address: SocketAddr) -> Result<Self, Failure> {
        if !address.ip().is_loopback() {
            let message = format!("--no-auth is for loopback only, and {address} is open to the network.");
            return Err(Failure::new(Code::ConfigInvalid, message)
                .with_hint(format!("Listen on 127.0.0.1, or drop --no-auth and set {TOKENS_VARIABLE}.")));
        }
        // With no token to ask for, the Host header is what gives away a page whose name was rebound to here.
        let hosts = vec!["localhost".into(), address.ip().to_string()];
        Ok(Self::Anyone(Box::new(Endpoint::new(server.handler_for(String::new()), hosts))))
    }

    fn bearers(server: &Server) -> Result<Self, Failure> {
        let tokens = std::env::var(TOKENS_VARIABLE).unwrap_or_default();
        let mut endpoints = HashMap::new();
        for (index, token) in tokens.split(',').map(str::trim).filter(|token| !token.is_empty()).enumerate() {
            let handler = server.handler_for(format!("token {}", index + 1));
            endpoints.entry(token_digest(token)).or_insert_with(|| Endpoint::new(handler, Vec::new()));
        }
        if endpoints.is_empty() {
            return Err(Failure::new(
                Code::ConfigMissing,
                format!("--http needs tokens in {TOKENS_VARIABLE}."),
            )
            .with_hint(
                "Set one for each caller, comma-separated (`openssl rand -hex 32` makes one). \
                     On loopback, --no-auth lets any local process call.",
            ));
        }
        Ok(Self::Bearers(endpoints))
    }

    fn find(&self, headers: &HeaderMap) -> Option<&Endpoint> {
        match self {
            Self::Anyone(endpoint) => Some(endpoint),
            Self::Bearers(endpoints) => {
                let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
                endpoints.get(&token_digest(token.trim())).filter(|_| scheme.eq_ignore_ascii_case("bearer"))
            }
        }
    }
}

fn token_digest(token: &str) -> Vec<u8> {
    digest(&SHA256, token.as_bytes()).as_ref().to_vec()
}
