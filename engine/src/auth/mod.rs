//! Gets, shares and renews tokens. None of them reaches a program unless it asks for an export.

mod admin;
mod endpoint;
mod export;
mod grants;
mod jwt;
mod probe;
mod shopper;

use std::sync::Arc;

pub(crate) use admin::AdminNeed;
pub(crate) use grants::Token;
pub use probe::Scopes;

use self::endpoint::Endpoints;
use self::grants::Grants;
use crate::http::Http;
use crate::secrets::Vault;

/// The tokens of all executions of one engine.
pub(crate) struct Tokens {
    endpoints: Endpoints,
    admin: Grants,
    guests: Grants,
}

impl Tokens {
    pub fn new(http: Http, vault: Arc<Vault>) -> Self {
        Self { endpoints: Endpoints { http, vault }, admin: Grants::default(), guests: Grants::default() }
    }
}
