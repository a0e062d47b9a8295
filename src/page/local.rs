//! The page on loopback, for the operating system's user. Other users of the machine can reach its port too, so
//! it lets in only whoever brings a link that this process made.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{ConnectInfo, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use scapi_engine::applies::Approver;
use scapi_engine::{Caller, Code, Failure};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;
use uuid::Uuid;

use super::connection_owner::is_another_user;
use super::http::{self, Gate, LONGEST_SESSION, Proof, Refusal, SignInWays};
use super::secret::new_secret;
use super::{Page, Visitor, route_of_plan};
use crate::blocking::blocking;

const LINK_LIFE: Duration = Duration::from_secs(10 * 60);

/// Serves until it is dropped.
pub struct LocalPage {
    gate: LocalGate,
    _serving: AbortOnDropHandle<std::io::Result<()>>,
}

#[derive(Clone)]
struct LocalGate {
    port: u16,
    /// A session holds for the process that gave it, whose flags and configuration may differ from the next one's.
    process: Uuid,
    /// When each unused key was made.
    keys: Arc<Mutex<HashMap<String, Instant>>>,
}

impl LocalPage {
    /// Port 0 is any free one.
    pub async fn start(page: Page, port: u16) -> Result<Self, Failure> {
        let unable = |error| {
            Failure::new(Code::ConfigInvalid, format!("Can't serve the page on port {port}: {error}."))
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(unable)?;
        let port = listener.local_addr().map_err(unable)?.port();
        let gate = LocalGate { port, process: Uuid::new_v4(), keys: Arc::default() };
        let router = http::router(page, gate.clone())
            .layer(middleware::from_fn_with_state(gate.clone(), require_own_user))
            .layer(middleware::from_fn_with_state(gate.clone(), require_own_host));
        let service = router.into_make_service_with_connect_info::<SocketAddr>();
        let serving = tokio::spawn(axum::serve(listener, service).into_future());
        Ok(Self { gate, _serving: AbortOnDropHandle::new(serving) })
    }

    /// A link that signs in whoever opens it first. Its key follows the `#`, which no request carries.
    pub fn new_link(&self, plan_id: Option<&str>) -> Result<String, Failure> {
        let key = new_secret()?;
        let mut keys = self.gate.keys.lock();
        keys.retain(|_, made| made.elapsed() < LINK_LIFE);
        keys.insert(key.clone(), Instant::now());
        let route = plan_id.map_or_else(|| "/#/".to_owned(), route_of_plan);
        Ok(format!("http://127.0.0.1:{}{route}?key={key}", self.gate.port))
    }
}

impl LocalGate {
    fn own_hosts(&self) -> [String; 2] {
        ["127.0.0.1", "localhost"].map(|name| format!("{name}:{}", self.port))
    }
}

/// A site whose name was rebound to this address still sends that name.
async fn require_own_host(State(gate): State<LocalGate>, request: Request, next: Next) -> Response {
    let host = request.headers().get(header::HOST);
    if host.is_some_and(|host| gate.own_hosts().iter().any(|own| host == own)) {
        return next.run(request).await;
    }
    (StatusCode::FORBIDDEN, "This page is served at 127.0.0.1 only.").into_response()
}

/// A link is an argument of the browser's opener, so other users can see it in the list of processes.
async fn require_own_user(
    State(LocalGate { port, .. }): State<LocalGate>,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    if request.uri().path() == http::SIGN_IN_PATH
        && blocking(move || Ok(is_another_user(client, port))).await?
    {
        return Err(Refusal::not_signed_in(
            "This page was started by another user of this machine.",
            "Run scapi-run as the user whose browser this is.",
        ));
    }
    Ok(next.run(request).await)
}

fn needs_new_link() -> Refusal {
    Refusal::not_signed_in("That link has been used, or is over ten minutes old.", "Get a new one.")
}

impl Gate for LocalGate {
    const SESSION_KIND: &'static str = "local-session";
    type Credential = Uuid;

    async fn own_origins(&self) -> Result<Vec<String>, Refusal> {
        Ok(self.own_hosts().iter().map(|host| format!("http://{host}")).collect())
    }

    async fn ways(&self) -> Result<SignInWays, Refusal> {
        Ok(SignInWays::default())
    }

    async fn start_with_provider(&self) -> Result<Value, Refusal> {
        Err(needs_new_link())
    }

    async fn examine(&self, proof: Proof) -> Result<(Uuid, Duration), Refusal> {
        let Proof::Link(key) = proof else { return Err(needs_new_link()) };
        match self.keys.lock().remove(&key) {
            Some(made) if made.elapsed() < LINK_LIFE => Ok((self.process, LONGEST_SESSION)),
            _ => Err(needs_new_link()),
        }
    }

    async fn visitor(&self, process: Uuid) -> Result<Visitor, Refusal> {
        if process != self.process {
            return Err(Refusal::session_ended());
        }
        Ok(Visitor { caller: Caller::default(), role: None, way: Approver::Page })
    }
}
