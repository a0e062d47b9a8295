//! OAuth: Account Manager for Admin tokens, SLAS for Shopper tokens.

mod account_manager;
mod oauth;
mod slas;
mod tokens;

use crate::options::Options;
use crate::reply::{Answer, Reply};
use crate::request::Request;
use crate::store::Store;
pub use tokens::Claims;

/// What [`Auth::answer`] serves of SLAS.
pub const SLAS_ROUTES: [&str; 4] = [
    "GET /oauth2/authorize",
    "POST /oauth2/login",
    "POST /oauth2/token",
    "POST /oauth2/trusted-system/token",
];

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
            ("POST", "/trusted-system/token") => {
                self.slas.grant_to_trusted_system(options, store, &mut self.tokens, request)
            }
            (_, path) if path.starts_with("/shopper/") && !path.contains(&options.organization_id()) => {
                Err(oauth::oauth_error(404, "not_found", "Unknown organization"))
            }
            (method, _) => Err(Reply::not_simulated(&format!("{method} {}", request.path))),
        };
        Ok(reply?.header("cache-control", "no-store"))
    }
}
