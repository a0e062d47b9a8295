//! How an API and its operations are declared. The gateway and the Schemas API both read these.

use crate::call::Call;
use crate::collection::Collection;
use crate::reply::{Answer, Reply};
use crate::request::decode;

pub struct Api {
    pub id: &'static str,
    pub description: &'static str,
    /// The scopes that a read accepts, separated by spaces. Where one has a `.rw` twin, a write needs that.
    pub scopes: &'static str,
    pub operations: &'static [Operation],
}

pub struct Operation {
    pub id: &'static str,
    /// The method, the path after the organization, and the query parameters, of which `!` marks a
    /// required one: `GET /coupons/{couponId}/codes?siteId! limit offset`.
    route: &'static str,
    handler: Handler,
    scopes: Option<&'static str>,
    only_reads: bool,
    /// The schema, in `contracts/schemas.json`, of the document that it reads or writes.
    pub document: Option<&'static str>,
}

enum Handler {
    Standard(&'static Collection),
    Special(fn(&mut Call) -> Answer),
}

/// An operation that does what its method usually does to a collection.
pub const fn standard(id: &'static str, route: &'static str, collection: &'static Collection) -> Operation {
    Operation {
        id,
        route,
        handler: Handler::Standard(collection),
        scopes: None,
        only_reads: false,
        document: None,
    }
}

/// An operation with code of its own.
pub const fn special(id: &'static str, route: &'static str, handler: fn(&mut Call) -> Answer) -> Operation {
    Operation {
        id,
        route,
        handler: Handler::Special(handler),
        scopes: None,
        only_reads: false,
        document: None,
    }
}

impl Api {
    pub fn find(&self, method: &str, segments: &[&str]) -> Option<&Operation> {
        self.operations.iter().find(|operation| {
            let fits = |(part, segment): (&str, &&str)| {
                part == *segment || (part.starts_with('{') && !segment.is_empty())
            };
            operation.method() == method
                && operation.template().split('/').count() == segments.len()
                && operation.template().split('/').zip(segments).all(fits)
        })
    }

    pub fn is_custom(&self) -> bool {
        self.id.starts_with("custom/")
    }

    /// The scopes that an operation accepts; any one will do.
    pub fn scopes_of(&self, operation: &Operation) -> Vec<&'static str> {
        let takes_all = operation.scopes.is_some() || !operation.is_write();
        let scopes = operation.scopes.unwrap_or(self.scopes).split(' ');
        scopes.filter(|scope| takes_all || !self.scopes.contains(&format!("{scope}.rw"))).collect()
    }

    pub fn is_for_shoppers(&self, operation: &Operation) -> bool {
        operation.scopes.unwrap_or(self.scopes).contains("shopper")
    }

    pub fn scheme_of(&self, operation: &Operation) -> &'static str {
        if self.is_for_shoppers(operation) { "ShopperToken" } else { "AmOAuth2" }
    }
}

impl Operation {
    /// Accepts exactly these scopes, instead of the API's.
    pub const fn scopes(self, scopes: &'static str) -> Self {
        Self { scopes: Some(scopes), ..self }
    }

    /// Marks a POST that changes nothing, though it is no search.
    pub const fn only_reads(self) -> Self {
        Self { only_reads: true, ..self }
    }

    pub const fn document(self, name: &'static str) -> Self {
        Self { document: Some(name), ..self }
    }

    pub fn method(&self) -> &'static str {
        self.route.split(' ').next().unwrap_or_default()
    }

    /// The path after the organization, without its first slash.
    pub fn template(&self) -> &'static str {
        self.route[self.method().len() + " /".len()..].split('?').next().unwrap_or_default()
    }

    /// Each query parameter's name, and whether it is required.
    pub fn query_parameters(&self) -> impl Iterator<Item = (&'static str, bool)> {
        let names = self.route.split('?').skip(1).flat_map(str::split_whitespace);
        names.map(|name| (name.trim_end_matches('!'), name.ends_with('!')))
    }

    pub fn is_search(&self) -> bool {
        self.method() == "POST" && self.id.to_lowercase().contains("search")
    }

    pub fn is_write(&self) -> bool {
        !(self.method() == "GET" || self.is_search() || self.only_reads)
    }

    /// The ids in a matching path, in order. The service decodes them twice, for `,` and `%`.
    pub fn params(&self, segments: &[&str]) -> Answer<Vec<String>> {
        let ids = self.template().split('/').zip(segments).filter(|(part, _)| part.starts_with('{'));
        ids.map(|(part, id)| {
            // A custom object's key loses a `+` that was encoded only once: `a%2Bb` is "a b", `a%252Bb` is "a+b".
            let once = decode(id).map(|once| if part == "{key}" { once.replace('+', " ") } else { once });
            once.and_then(|once| decode(&once)).ok_or_else(|| Reply::badly_encoded(id))
        })
        .collect()
    }

    pub fn answer(&self, call: &mut Call) -> Answer {
        match self.handler {
            Handler::Standard(collection) => collection.answer(call),
            Handler::Special(handler) => handler(call),
        }
    }
}
