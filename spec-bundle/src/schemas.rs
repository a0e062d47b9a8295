//! One API's components as JSON values, each parsed once, when it is first needed.

use std::sync::OnceLock;

use serde_json::Value;

use crate::image::document::{MAX_HOPS, pointer};
use crate::image::template::Expander;
use crate::image::{Api, Section};

/// Values come as outlines, with their references in place.
pub(crate) struct Schemas<'a> {
    api: Api<'a>,
    parsed: &'a ParsedSchemas,
}

/// What was parsed so far. The catalog keeps it, since a plan checks thousands of bodies against one schema.
pub(crate) struct ParsedSchemas {
    components: Vec<OnceLock<Value>>,
    /// By the operation's number.
    request_bodies: Vec<OnceLock<Value>>,
}

impl ParsedSchemas {
    pub(crate) fn new(api: Api) -> Self {
        let slots = |section| vec![OnceLock::new(); api.table(section).len()];
        Self { components: slots(Section::Pointers), request_bodies: slots(Section::Rows) }
    }
}

impl<'a> Schemas<'a> {
    pub(crate) fn new(api: Api<'a>, parsed: &'a ParsedSchemas) -> Self {
        Self { api, parsed }
    }

    /// A member of the API's nth operation, or null.
    pub(crate) fn member(&self, operation: usize, name: &str) -> Value {
        let member =
            self.api.table(Section::Members).table(operation).tables().find(|member| member.text(0) == name);
        member.map(|member| Expander::new(self.api, true).parse(member.table(1))).unwrap_or_default()
    }

    /// The `requestBody` of the API's nth operation, or null.
    pub(crate) fn request_body(&self, operation: usize) -> &Value {
        let slot = self.parsed.request_bodies.get(operation);
        slot.map_or(&Value::Null, |slot| slot.get_or_init(|| self.member(operation, "requestBody")))
    }

    pub(crate) fn target(&self, pointer: &str) -> Option<&Value> {
        let number = self.api.table(Section::Pointers).find(pointer)?;
        let parse = || Expander::new(self.api, true).parse(self.api.table(Section::Targets).table(number));
        Some(self.parsed.components.get(number)?.get_or_init(parse))
    }

    /// What `value` stands for.
    pub(crate) fn follow<'v>(&'v self, value: &'v Value) -> &'v Value {
        let chain = std::iter::successors(Some(value), |value| self.target(pointer(value)?));
        chain.take(MAX_HOPS).last().unwrap_or(value)
    }
}

/// The schema of a map's values. Salesforce marks the objects that take `c_*` fields with an
/// `additionalProperties` that holds only prose, and those are not maps.
pub(crate) fn map_values(schema: &Value) -> Option<&Value> {
    let values = schema.get("additionalProperties")?;
    let keywords = ["type", "$ref", "properties", "items", "enum", "allOf", "oneOf", "anyOf"];
    keywords.iter().any(|keyword| values.get(keyword).is_some()).then_some(values)
}
