//! Reads an operation's security requirements: the flow to use, and what programs see as `op.auth`.

use serde_json::{Value, json};

use super::document::{items, members};
use super::operation::{Flow, Operation, Unsupported};

const SLAS: &str = "shopper/auth/v1";
const SLAS_ADMIN: &str = "shopper/auth-admin/v1";

/// A set of the names in [`Types::NAMES`].
#[derive(Clone, Copy, Default)]
pub struct Types(pub u8);

impl Types {
    pub const NAMES: [&str; 3] = ["admin", "shopper", "unknown"];
    pub const ADMIN: Self = Self(1);
    pub const SHOPPER: Self = Self(2);
    const UNKNOWN: Self = Self(4);

    pub fn of(api: &str, security: &Value) -> Self {
        let of_scheme = |scheme: &str| match scheme {
            "AmOAuth2" => Self::ADMIN,
            "BearerToken" if api == SLAS_ADMIN => Self::ADMIN,
            _ if is_shopper(scheme) => Self::SHOPPER,
            _ => Self::UNKNOWN,
        };
        let without_schemes = if api == SLAS { Self::SHOPPER } else { Self::UNKNOWN };
        schemes(security).into_iter().map(of_scheme).reduce(Self::union).unwrap_or(without_schemes)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().position(|known| known.eq_ignore_ascii_case(name)).map(|bit| Self(1 << bit))
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn names(self) -> Vec<&'static str> {
        (0..).zip(Self::NAMES).filter(|(bit, _)| self.has(Self(1 << bit))).map(|(_, name)| name).collect()
    }
}

fn is_shopper(scheme: &str) -> bool {
    scheme.starts_with("Shopper") || scheme.starts_with("RegisteredShopper")
}

fn schemes(security: &Value) -> Vec<&str> {
    let mut seen = std::collections::HashSet::new();
    items(security).iter().flat_map(members).map(|(name, _)| name).filter(|name| seen.insert(*name)).collect()
}

/// The first requirement that one of our flows satisfies alone.
pub fn flow(api: &str, security: &Value) -> Result<Flow, Unsupported> {
    // These issue tokens and manage secrets, which a program must never reach.
    if api == SLAS || api == SLAS_ADMIN {
        return Err(Unsupported::Auth);
    }
    for requirement in items(security) {
        let [(scheme, scopes)] = members(requirement).collect::<Vec<_>>()[..] else { continue };
        let scopes = items(scopes).iter().filter_map(Value::as_str).map(String::from).collect();
        match scheme {
            "AmOAuth2" => return Ok(Flow::Admin { scopes }),
            "ShopperToken" | "ShopperClientContextToken" => return Ok(Flow::Guest { scopes }),
            _ => {}
        }
    }
    let schemes = schemes(security);
    Err(if schemes.contains(&"RegisteredShopperToken") {
        Unsupported::RegisteredShopper
    } else if schemes.into_iter().any(is_shopper) {
        Unsupported::ShopperAuth
    } else {
        Unsupported::Auth
    })
}

/// `op.auth`.
pub fn describe(operation: &Operation, security: &Value) -> Value {
    let mut auth = json!({
        "types": Types::of(&operation.api, security).names(),
        "schemes": schemes(security),
        "executable": operation.executable(),
    });
    if let Some(problem) = &operation.transfer_problem {
        auth["unsupported"] = json!(problem);
    }
    auth
}
