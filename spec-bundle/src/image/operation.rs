//! What the parent needs to know of an operation to check and send a request.

use serde::{Deserialize, Serialize};

use super::document::split_version;

/// One method of one path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operation {
    /// The API's id, such as `product/products/v1`.
    pub api: String,
    /// In upper case.
    pub method: String,
    /// The full template, which is the key in `spec.paths`.
    pub path: String,
    /// The contract's `operationId`.
    pub operation_id: Option<String>,
    /// The contract's `summary`.
    pub summary: Option<String>,
    /// The path's and the operation's parameters, each once.
    pub parameters: Vec<Parameter>,
    /// The request body, if one is declared.
    pub body: Option<Body>,
    /// How a token is obtained, or why none can be.
    pub flow: Result<Flow, Unsupported>,
    /// Why the request or the response can't travel as JSON or text.
    pub transfer_problem: Option<String>,
    /// The declared maximum of `limit`, in the query or the body.
    pub max_page_size: Option<u64>,
    /// Whether the catalog also holds a later version of the API.
    #[serde(skip)]
    pub superseded: bool,
}

impl Operation {
    /// Whether it can be called as the Admin client or as a guest, going by its schemes alone.
    /// `Catalog::is_callable` also counts `scapi.shopper`.
    pub fn executable(&self) -> bool {
        self.flow.is_ok() && self.transfer_problem.is_none()
    }

    /// The name by which `Catalog::operation` finds it: `product/products/getProduct`, with the
    /// version if a later one is loaded, or `METHOD /path` if it has no operation id.
    pub fn call_id(&self) -> String {
        match &self.operation_id {
            Some(id) if self.superseded => format!("{}/{id}", self.api),
            Some(id) => format!("{}/{id}", split_version(&self.api).0),
            None => format!("{} {}", self.method, self.path),
        }
    }
}

/// A declared parameter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    /// As it is sent.
    pub name: String,
    /// Where it is sent.
    pub location: ParameterLocation,
    /// Always true in a path.
    pub required: bool,
    /// Whether its schema is an array.
    pub is_array: bool,
    /// OpenAPI's `style`, if stated.
    pub style: Option<String>,
    /// OpenAPI's `explode`, or the style's default.
    pub explode: bool,
    /// OpenAPI's `allowReserved`.
    pub allow_reserved: bool,
}

/// Where a parameter is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ParameterLocation {
    /// In a placeholder of the path.
    Path,
    /// In the query string.
    Query,
    /// In a header.
    Header,
    /// In a cookie.
    Cookie,
}

/// A declared request body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Body {
    /// Whether a request must have it.
    pub required: bool,
    /// Whether it may be `application/json`.
    pub json: bool,
}

/// How a token is obtained. Any one of the scopes serves.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Flow {
    /// Client credentials, from Account Manager.
    Admin {
        /// The scopes that the operation accepts.
        scopes: Vec<String>,
    },
    /// A guest shopper, from SLAS.
    Guest {
        /// The scopes that the operation accepts.
        scopes: Vec<String>,
    },
}

/// Whose token a shopper's operation needs, from the least trusted to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ShopperKind {
    /// Any shopper's, a guest's included.
    Guest,
    /// That of a shopper who has logged in.
    Registered,
    /// That of a trusted system, which acts for a shopper.
    TrustedSystem,
}

/// Why no token can be obtained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unsupported {
    /// An unknown scheme, none at all, or one of SLAS's own APIs.
    Auth,
    /// It needs a shopper who has logged in.
    RegisteredShopper,
    /// It needs a trusted system's or agent's token.
    ShopperAuth,
}
