//! Streamable HTTP: the listener and its routes. `callers` says who calls, and `endpoint` serves one caller.

mod callers;
mod endpoint;

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use scapi_engine::config::settings::SCAPI_MCP_TOKENS;
use scapi_engine::{Code, Failure};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpListener;
use tokio_util::task::TaskTracker;

use self::callers::Callers;
use super::server::Server;
use crate::output::say;

/// Leaves descriptors for workers and the tenant under the usual limit of 1,024.
const MAX_CONNECTIONS: usize = 512;
/// How long a connection may stay silent between requests, or take to send its headers.
const IDLE_CONNECTION: Duration = Duration::from_secs(60);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
const BUSY: &[u8] =
    b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\ncontent-length: 0\r\nconnection: close\r\n\r\n";

struct Access {
    /// The server's own origins. It serves no page, so any other is a foreign site's.
    origins: [String; 2],
    callers: Callers,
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
        .with_state(Arc::new(Access { origins, callers }));
    let tenant = if server.engine.options().simulated { " (the tenant is simulated)" } else { "" };
    say(format!("Serving MCP at http://{address}/mcp{tenant}"));
    if !address.ip().is_loopback() {
        say(
            "warning: this is plain HTTP. Put a TLS proxy in front, or tokens cross the network unencrypted.",
        );
    }
    let connections = TaskTracker::new();
    tokio::select! {
        never = accept(listener, router, &connections) => match never {},
        () = stop => connections.close(),
    };
    server.shut_down(connections.wait()).await;
    Ok(())
}

/// `axum::serve` bounds neither the number of connections nor the time that one may stall.
async fn accept(listener: TcpListener, router: Router, connections: &TaskTracker) -> Infallible {
    loop {
        let Ok((mut stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        // An error on a connection is its client's affair.
        if connections.len() >= MAX_CONNECTIONS {
            tokio::spawn(async move { stream.write_all(BUSY).await });
            continue;
        }
        let service = TowerToHyperService::new(router.clone());
        connections.spawn(async move {
            let _ = stream.set_nodelay(true);
            let _ = http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(IDLE_CONNECTION)
                .serve_connection(TokioIo::new(stream), service)
                .await;
        });
    }
}

async fn admit(State(access): State<Arc<Access>>, request: Request) -> Response {
    let mut origins = request.headers().get_all(header::ORIGIN).iter();
    if !origins.all(|origin| access.origins.iter().any(|own| origin == own)) {
        return (StatusCode::FORBIDDEN, "Web pages may not call this server.").into_response();
    }
    match access.callers.find(request.headers()) {
        Some(endpoint) => endpoint.handle(request).await,
        None => (
            StatusCode::UNAUTHORIZED,
            [(header::WWW_AUTHENTICATE, r#"Bearer realm="scapi-run""#)],
            format!("Send `Authorization: Bearer` with a token from the server's {SCAPI_MCP_TOKENS}."),
        )
            .into_response(),
    }
}
