//! OAuth: Account Manager for Admin tokens, SLAS for Shopper tokens.

mod account_manager;
mod slas;
mod tokens;

use serde_json::json;

use crate::reply::{Answer, Reply};
use crate::store::Store;
use crate::{Options, Request};
pub use tokens::Claims;

pub struct Auth {
    pub tokens: tokens::Tokens,
    slas: slas::Slas,
}

impl Auth {
    pub fn new(options: &Options) -> Self {
        Self { tokens: tokens::Tokens::new(options), slas: slas::Slas::default() }
    }

    pub fn answer(&mut self, options: &Options, store: &mut Store, request: &Request) -> Answer {
        let slas = format!("/shopper/auth/v1/organizations/{}/oauth2", options.organization_id());
        let path = request.path.strip_prefix(&slas).unwrap_or(&request.path);
        let reply = match (request.method.as_str(), path) {
            ("POST", "/dwsso/oauth2/access_token" | "/dw/oauth2/access_token") => {
                account_manager::grant(options, &mut self.tokens, request)
            }
            ("GET", "/authorize") => self.slas.authorize_guest(options, request),
            ("POST", "/login") => self.slas.log_in(options, store, request),
            ("POST", "/token") => self.slas.grant(options, &mut self.tokens, request),
            (_, path) if path.starts_with("/shopper/") => {
                Err(oauth_error(404, "not_found", "Unknown organization"))
            }
            (method, _) => Err(Reply::not_simulated(&format!("{method} {}", request.path))),
        };
        Ok(reply?.header("cache-control", "no-store"))
    }
}

fn oauth_error(status: u16, error: &str, description: &str) -> Reply {
    Reply::json(status, &json!({"error_description": description, "error": error}))
}

fn invalid_client() -> Reply {
    oauth_error(401, "invalid_client", "Client authentication failed")
        .header("www-authenticate", "Basic realm=\"/\"")
}

fn required(name: &str, value: Option<String>) -> Answer<String> {
    value.ok_or_else(|| oauth_error(400, "invalid_request", &format!("The parameter {name} is missing")))
}

fn form_decode(text: &str) -> Option<String> {
    crate::request::decode(&text.replace('+', " "))
}
