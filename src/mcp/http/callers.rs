//! Who may call over HTTP, and which caller a request comes from.

use std::collections::HashMap;
use std::net::SocketAddr;

use axum::http::{HeaderMap, header};
use ring::digest::{SHA256, digest};
use scapi_engine::config::is_placeholder;
use scapi_engine::config::settings::SCAPI_MCP_TOKENS;
use scapi_engine::{Code, Failure};

use super::endpoint::Endpoint;
use crate::mcp::handler::Handler;
use crate::mcp::server::Server;

pub enum Callers {
    Anyone(Box<Endpoint>),
    /// By the token's digest, so that the time of a lookup says nothing about a token.
    Bearers(HashMap<Vec<u8>, Endpoint>),
}

impl Callers {
    pub fn anyone(server: &Server, address: SocketAddr) -> Result<Self, Failure> {
        if !address.ip().is_loopback() {
            let message = format!("--no-auth is for loopback only, and {address} is open to the network.");
            return Err(Failure::new(Code::ConfigInvalid, message)
                .with_hint(format!("Listen on 127.0.0.1, or drop --no-auth and set {SCAPI_MCP_TOKENS}.")));
        }
        // With no token to ask for, the Host header is what gives away a page whose name was rebound to here.
        let hosts = vec!["localhost".into(), address.ip().to_string()];
        Ok(Self::Anyone(Box::new(Endpoint::new(Handler::new(server, String::new()), hosts))))
    }

    pub fn bearers(server: &Server) -> Result<Self, Failure> {
        let tokens = std::env::var(SCAPI_MCP_TOKENS).unwrap_or_default();
        let mut endpoints = HashMap::new();
        for (index, token) in tokens.split(',').map(str::trim).filter(|token| !token.is_empty()).enumerate() {
            if is_placeholder(token) {
                let message = format!(
                    "Token {} of {SCAPI_MCP_TOKENS} is a placeholder that was not expanded, so anyone could guess it.",
                    index + 1
                );
                return Err(Failure::new(Code::ConfigInvalid, message)
                    .with_hint("Set the variable that it names where the server is started."));
            }
            let handler = Handler::new(server, format!("token {}", index + 1));
            endpoints.entry(token_digest(token)).or_insert_with(|| Endpoint::new(handler, Vec::new()));
        }
        if endpoints.is_empty() {
            return Err(Failure::new(
                Code::ConfigMissing,
                format!("--http needs tokens in {SCAPI_MCP_TOKENS}."),
            )
            .with_hint(
                "Set one for each caller, comma-separated (`openssl rand -hex 32` makes one). \
                     On loopback, --no-auth lets any local process call.",
            ));
        }
        Ok(Self::Bearers(endpoints))
    }

    pub fn find(&self, headers: &HeaderMap) -> Option<&Endpoint> {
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
