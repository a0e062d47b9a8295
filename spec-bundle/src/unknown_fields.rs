//! Finds the fields of a request body that its schema doesn't know.

use std::collections::HashSet;

use serde_json::Value;

use crate::catalog::Catalog;
use crate::image::document::{json_content, members, parts};
use crate::image::operation::Operation;
use crate::schemas::{Schemas, map_values};

impl Catalog {
    /// The dotted paths (`productItems.0.quantiy`) of the fields that no part of the body's schema
    /// declares. `c_*` fields and free-form objects pass. A mistake that repeats through an array is
    /// reported at its first place only.
    pub fn unknown_body_fields(&self, operation: &Operation, body: &Value) -> Vec<String> {
        let Some((schemas, number)) = self.schemas_of(operation) else { return Vec::new() };
        let declared = schemas.request_body(number);
        let mut walk =
            Walk { schemas: &schemas, path: Vec::new(), seen: HashSet::new(), unknown: Vec::new() };
        if let Some(media) = json_content(schemas.follow(declared)) {
            walk.visit(body, vec![&media["schema"]]);
        }
        walk.unknown
    }
}

struct Walk<'a> {
    schemas: &'a Schemas<'a>,
    path: Vec<Step<'a>>,
    /// The reported paths, without their indexes.
    seen: HashSet<Vec<&'a str>>,
    unknown: Vec<String>,
}

enum Step<'a> {
    Field(&'a str),
    Index(usize),
}

impl<'a> Walk<'a> {
    fn visit(&mut self, value: &'a Value, schemas: Vec<&'a Value>) {
        if !(value.is_object() || value.is_array()) {
            return;
        }
        let parts = parts(schemas, |pointer| self.schemas.target(pointer));
        let of_parts = |pick: &dyn Fn(&'a Value) -> Option<&'a Value>| -> Vec<&'a Value> {
            parts.iter().filter_map(|part| pick(part)).collect()
        };
        if let Value::Array(items) = value {
            let schemas = of_parts(&|part| part.get("items"));
            for (index, item) in items.iter().enumerate() {
                self.path.push(Step::Index(index));
                self.visit(item, schemas.clone());
                self.path.pop();
            }
            return;
        }
        let map_values = of_parts(&map_values);
        let is_open = !parts.iter().any(|part| members(&part["properties"]).next().is_some())
            || parts.iter().any(|part| part["additionalProperties"] == true || part.get("$ref").is_some());
        for (name, member) in members(value) {
            let declared = of_parts(&|part| part["properties"].get(name));
            self.path.push(Step::Field(name));
            if !declared.is_empty() {
                self.visit(member, declared);
            } else if name.starts_with("c_") {
                // Only the tenant knows its custom attributes.
            } else if !map_values.is_empty() {
                self.visit(member, map_values.clone());
            } else if !is_open {
                self.report();
            }
            self.path.pop();
        }
    }

    fn report(&mut self) {
        let fields = self.path.iter().map(|step| if let Step::Field(name) = step { *name } else { "" });
        if self.seen.insert(fields.collect()) {
            let steps = self.path.iter().map(|step| match step {
                Step::Field(name) => (*name).to_owned(),
                Step::Index(index) => index.to_string(),
            });
            self.unknown.push(steps.collect::<Vec<_>>().join("."));
        }
    }
}
