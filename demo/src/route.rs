//! How an API and its operations are declared. The gateway and the Schemas API both read these.

use crate::call::Call;
use crate::reply::{Answer, Reply};
use crate::request::decode;

pub type Handler = fn(&mut Call) -> Answer;
/// The scopes that an operation accepts; any one will do.
pub type Scopes = &'static [&'static str];

pub struct Api {
    pub id: &'static str,
    pub description: &'static str,
    pub operations: &'static [Operation],
}

pub struct Operation {
    pub id: &'static str,
    /// The method and the path after the organization, as in `GET /products/{productId}`.
    route: &'static str,
    pub scopes: Scopes,
    pub handler: Handler,
    query: &'static str,
    /// The schema, in `contracts/schemas.json`, of the document that it reads or writes.
    pub document: Option<&'static str>,
}

pub const fn operation(id: &'static str, route: &'static str, scopes: Scopes, handler: Handler) -> Operation {
    Operation { id, route, scopes, handler, query: "", document: None }
}

impl Api {
    pub fn find(&self, method: &str, segments: &[&str]) -> Option<&Operation> {
        self.operations.iter().find(|operation| {
            let fits = |(part, segment): (&str, &&str)| {
                part == *segment || (part.starts_with('{') && !segment.is_empty())
            };
            operation.method() == method
                && operation.template().count() == segments.len()
                && operation.template().zip(segments).all(fits)
        })
    }

    pub fn is_custom(&self) -> bool {
        self.id.starts_with("custom/")
    }
}

impl Operation {
    /// Declares the query parameters, separated by spaces; `!` ends a required one.
    pub const fn query(self, query: &'static str) -> Self {
        Self { query, ..self }
    }

    pub const fn document(self, name: &'static str) -> Self {
        Self { document: Some(name), ..self }
    }

    pub fn method(&self) -> &'static str {
        self.route.split(' ').next().unwrap_or_default()
    }

    pub fn template(&self) -> impl Iterator<Item = &'static str> {
        self.route.split('/').skip(1)
    }

    /// Each query parameter's name, and whether it is required.
    pub fn query_parameters(&self) -> impl Iterator<Item = (&'static str, bool)> {
        self.query.split_whitespace().map(|name| (name.trim_end_matches('!'), name.ends_with('!')))
    }

    pub fn is_for_shoppers(&self) -> bool {
        self.scopes.iter().any(|scope| scope.starts_with("sfcc.shopper-") || scope.starts_with("c_shopper"))
    }

    pub fn scheme(&self) -> &'static str {
        if self.is_for_shoppers() { "ShopperToken" } else { "AmOAuth2" }
    }

    /// The ids in a matching path, in order. The service decodes them twice, for `,` and `%`.
    pub fn params(&self, segments: &[&str]) -> Answer<Vec<String>> {
        let ids = self.template().zip(segments).filter(|(part, _)| part.starts_with('{'));
        ids.map(|(_, id)| decode(id).and_then(|once| decode(&once)).ok_or_else(|| badly_encoded(id)))
            .collect()
    }
}

pub fn badly_encoded(id: &str) -> Reply {
    Reply::bad_request(&format!(
        "The id '{id}' is badly encoded. A ',' or '%' inside an id is encoded twice."
    ))
}
