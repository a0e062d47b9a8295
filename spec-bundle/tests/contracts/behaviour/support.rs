//! Requests and contracts to test with.

use scapi_spec::behaviour::{Effect, Request};
use scapi_spec::{Catalog, Operation};
use serde_json::Value;

use crate::support::{in_crate, parse};

pub fn path(api: &str, rest: &str) -> String {
    format!("/{api}/v1/organizations/f_ecom_zzzz_001/{rest}")
}

/// From `PATCH product/products products/p?siteId=S`. A null body is none.
pub fn request(line: &str, body: Value) -> Request {
    let [method, api, target] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
    let (rest, query) = target.split_once('?').unwrap_or((target, ""));
    let body = Some(body).filter(|body| !body.is_null());
    Request { method: method.into(), path: path(api, rest), query: query.into(), body }
}

pub fn effect(line: &str, body: Value) -> Effect {
    Catalog::builtin().effect(&request(line, body))
}

/// An OpenAPI document, read without the code under test.
pub struct Document(pub Value);

impl Document {
    pub fn bundled(api: &str) -> Self {
        Self(parse(&std::fs::read_to_string(in_crate(&format!("bundle/scapi/{api}.json"))).unwrap()))
    }

    pub fn follow<'a>(&'a self, value: &'a Value) -> &'a Value {
        match value["$ref"].as_str() {
            Some(reference) => self.follow(self.0.pointer(&reference[1..]).unwrap()),
            None => value,
        }
    }

    pub fn declared(&self, operation: &Operation) -> &Value {
        &self.0["paths"][&operation.path[operation.api.len() + 1..]][operation.method.to_lowercase()]
    }

    pub fn body(&self, operation: &Operation) -> &Value {
        &self.follow(&self.declared(operation)["requestBody"])["content"]["application/json"]
    }

    /// The schema of the 200, or else of the 201.
    pub fn answer(&self, operation: &Operation) -> &Value {
        let responses = &self.declared(operation)["responses"];
        &self.follow(responses.get("200").unwrap_or(&responses["201"]))["content"]["application/json"]["schema"]
    }

    /// The schema and all that it combines with `allOf`.
    pub fn parts<'a>(&'a self, schema: &'a Value) -> Vec<&'a Value> {
        let schema = self.follow(schema);
        let combined = schema["allOf"].as_array().into_iter().flatten().flat_map(|part| self.parts(part));
        combined.chain([schema]).collect()
    }

    pub fn properties<'a>(&'a self, schema: &'a Value) -> Vec<(&'a String, &'a Value)> {
        self.parts(schema).into_iter().filter_map(|part| part["properties"].as_object()).flatten().collect()
    }
}
