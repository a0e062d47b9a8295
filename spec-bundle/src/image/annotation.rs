//! What we know of a standard API beyond its contract. It is kept by route, so that it also fits
//! the tenant's copy of the contract, whose operation ids may differ.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::document::Declared;

/// What we know of one API. Text that we don't have is empty.
#[derive(Default, Serialize, Deserialize)]
pub struct Annotations {
    /// Holds for all of its operations.
    pub note: String,
    /// By [`route_key`].
    pub operations: BTreeMap<String, Annotation>,
}

/// What we know of one operation.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Annotation {
    pub builtin_id: String,
    pub note: String,
    /// Its lines of `purposes.txt`, joined by `;`.
    pub purpose: String,
    /// The contract's scheme would also admit a guest.
    pub needs_registered_shopper: bool,
}

/// The method and the path without its placeholders' names: `get /organizations/{}/sites/{}`.
pub fn route_key(declared: &Declared) -> String {
    let segments = declared.template.split('/').map(|text| if text.starts_with('{') { "{}" } else { text });
    format!("{} {}", declared.method, segments.collect::<Vec<_>>().join("/"))
}
