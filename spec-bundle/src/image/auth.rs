//! Reads an operation's security requirements: the flow to use, and what programs see as `op.auth`.

use serde_json::{Value, json};

use super::document::{items, members};
use super::operation::{Flow, Operation, ShopperKind, Unsupported};

/// These issue tokens and manage secrets, which a program must never reach.
pub const SLAS_APIS: [&str; 2] = [SLAS, SLAS_ADMIN];
const SLAS: &str = "shopper/auth/v1";
const SLAS_ADMIN: &str = "shopper/auth-admin/v1";

/// A set of the names in [`AuthTypes::NAMES`].
#[derive(Clone, Copy, Default, PartialEq)]
pub struct AuthTypes(pub u8);

impl AuthTypes {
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

/// The scheme and scopes of each requirement that one token satisfies alone.
fn alternatives(security: &Value) -> impl Iterator<Item = (&str, Vec<String>)> {
    items(security).iter().filter_map(|requirement| {
        let [(scheme, scopes)] = members(requirement).collect::<Vec<_>>()[..] else { return None };
        // `sfcc_inventory_availability` and the like are for a Salesforce org's token, not Account Manager's.
        let scopes = items(scopes)
            .iter()
            .filter_map(Value::as_str)
            .filter(|scope| !scope.starts_with("sfcc_inventory"));
        Some((scheme, scopes.map(String::from).collect()))
    })
}

/// The first requirement that the Admin client or a guest satisfies.
pub fn flow(api: &str, security: &Value) -> Result<Flow, Unsupported> {
    if SLAS_APIS.contains(&api) {
        return Err(Unsupported::Auth);
    }
    for (scheme, scopes) in alternatives(security) {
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

/// Who can call an operation.
pub struct Access {
    pub types: AuthTypes,
    /// The least trusted shopper whose token serves, and the scopes of which it needs one.
    pub shopper: Option<(ShopperKind, Vec<String>)>,
    pub is_callable: bool,
}

impl Access {
    pub fn of(operation: &Operation, security: &Value, needs_registered_shopper: bool) -> Self {
        let kind_of = |scheme| match scheme {
            "ShopperToken" | "ShopperClientContextToken" if !needs_registered_shopper => {
                Some(ShopperKind::Guest)
            }
            "ShopperToken" | "RegisteredShopperToken" => Some(ShopperKind::Registered),
            "ShopperTokenTsob" => Some(ShopperKind::TrustedSystem),
            _ => None,
        };
        let shoppers = alternatives(security).filter_map(|(scheme, scopes)| Some((kind_of(scheme)?, scopes)));
        let shopper =
            shoppers.min_by_key(|(kind, _)| *kind).filter(|_| !SLAS_APIS.contains(&operation.api.as_str()));
        let has_token = operation.flow.is_ok() || shopper.is_some();
        let is_callable = has_token && operation.transfer_problem.is_none();
        Self { types: AuthTypes::of(&operation.api, security), shopper, is_callable }
    }

    /// `op.auth`.
    pub fn describe(&self, operation: &Operation, security: &Value) -> Value {
        let mut auth = json!({"types": self.types.names(), "schemes": schemes(security), "executable": self.is_callable});
        if let Some((kind, _)) = &self.shopper {
            auth["shopper"] = json!(kind);
        }
        if let Some(problem) = &operation.transfer_problem {
            auth["unsupported"] = json!(problem);
        }
        auth
    }
}
