//! Finds what the service would refuse in a body: a wrong type or enum, a value out of bounds, a missing member.

use std::collections::HashSet;

use serde_json::Value;

use super::facts::{Facts, Verb};
use super::table;
use crate::catalog::Catalog;
use crate::image::document::{MAX_HOPS, items, json_content, members, pointer};
use crate::image::operation::Operation;
use crate::schemas::{Schemas, map_values};

const MAX_PROBLEMS: usize = 20;
const MAX_LISTED_VALUES: usize = 12;

impl Catalog {
    /// Sentences on what the contract forbids in a body. They name fields, and quote no value but a wrong
    /// enum's. A mistake that repeats through an array is reported at its first place only.
    pub fn body_problems(&self, operation: &Operation, body: &Value) -> Vec<String> {
        let Some((schemas, number)) = self.schemas_of(operation) else { return Vec::new() };
        let declared = schemas.request_body(number);
        let Some(media) = json_content(schemas.follow(declared)) else { return Vec::new() };
        let row = table::find_template(&operation.method, &operation.path);
        let unlisted = Facts::default();
        let mut check = Check {
            schemas: &schemas,
            facts: row.map_or(&unlisted, |row| &row.facts),
            is_patch: row.is_some_and(|row| row.verb == Verb::Merges) && operation.method == "PATCH",
            // Shopper APIs take the schemas of their answers as bodies, required members and all.
            trusts_required: row.is_none() || !operation.api.contains("/shopper-"),
            path: Vec::new(),
            seen: HashSet::new(),
            problems: Vec::new(),
        };
        check.visit(body, vec![&media["schema"]]);
        check.problems
    }
}

struct Check<'a> {
    schemas: &'a Schemas<'a>,
    facts: &'a Facts,
    is_patch: bool,
    trusts_required: bool,
    /// The way to the value at hand: a field's name, or `Err` with an index.
    path: Vec<Result<&'a str, usize>>,
    /// The reported paths, without their indexes.
    seen: HashSet<Vec<&'a str>>,
    problems: Vec<String>,
}

impl<'a> Check<'a> {
    fn visit(&mut self, value: &'a Value, schemas: Vec<&'a Value>) {
        // No contract says whether null is taken, so it passes.
        if value.is_null() || self.problems.len() >= MAX_PROBLEMS {
            return;
        }
        let parts = self.binding_parts(value, schemas);
        if let Some(problem) =
            parts.iter().find_map(|part| wrong_type(value, part).or_else(|| wrong_enum(value, part)))
        {
            return self.report(&problem);
        }
        if let Some(problem) = parts.iter().find_map(|part| out_of_bounds(value, part)) {
            self.report(&problem);
        }
        for (index, item) in items(value).iter().enumerate() {
            self.path.push(Err(index));
            self.visit(item, parts.iter().filter_map(|part| part.get("items")).collect());
            self.path.pop();
        }
        if !value.is_object() {
            return;
        }
        for name in parts.iter().flat_map(|part| items(&part["required"])).filter_map(Value::as_str) {
            if value.get(name).is_none() && self.is_enforced(name) {
                self.path.push(Ok(name));
                self.report("is required, and the body lacks it");
                self.path.pop();
            }
        }
        for (name, member) in members(value) {
            let mut declared: Vec<_> = parts.iter().filter_map(|part| part["properties"].get(name)).collect();
            if declared.is_empty() && !name.starts_with("c_") {
                declared.extend(parts.iter().filter_map(|part| map_values(part)));
            }
            if !(declared.is_empty() || self.path.is_empty() && self.facts.is_computed(name)) {
                self.path.push(Ok(name));
                self.visit(member, declared);
                self.path.pop();
            }
        }
    }

    /// The schemas that the value must fit: those reached through references and `allOf`, and the one
    /// that a discriminator picks. Other choices are left alone, since any of them might be meant.
    fn binding_parts(&self, value: &Value, mut pending: Vec<&'a Value>) -> Vec<&'a Value> {
        let mut parts = Vec::new();
        for _ in 0..MAX_HOPS {
            let Some(schema) = pending.pop() else { break };
            if let Some(at) = pointer(schema) {
                pending.extend(self.schemas.target(at));
                continue;
            }
            parts.push(schema);
            pending.extend(items(&schema["allOf"]));
            let discriminator = &schema["discriminator"];
            let choice = discriminator["propertyName"].as_str().and_then(|name| value[name].as_str());
            let chosen =
                choice.and_then(|choice| discriminator["mapping"][choice].as_str()?.strip_prefix('#'));
            pending.extend(chosen.and_then(|at| self.schemas.target(at)));
        }
        parts
    }

    /// Whether the service is taken to insist on a member that the schema requires.
    fn is_enforced(&self, name: &str) -> bool {
        let is_top = self.path.is_empty();
        if is_top && self.facts.repeats.contains(&name) {
            return true;
        }
        // The path or the server gives these, and a patch leaves out what it keeps. An array is replaced whole.
        let is_supplied = is_top
            && (self.facts.is_id(name) || self.facts.is_computed(name) || self.facts.assigns.contains(&name));
        let is_kept = self.is_patch && self.path.iter().all(Result::is_ok);
        self.trusts_required && !is_supplied && !is_kept && name != "markup"
    }

    fn report(&mut self, problem: &str) {
        if self.problems.len() < MAX_PROBLEMS
            && self.seen.insert(self.path.iter().map(|step| step.unwrap_or("")).collect())
        {
            let steps = self
                .path
                .iter()
                .map(|step| step.map_or_else(|index| index.to_string(), |name| format!("{name:.80}")));
            let place = steps.collect::<Vec<_>>().join(".");
            self.problems.push(if place.is_empty() {
                format!("The body {problem}.")
            } else {
                format!("`{place}` {problem}.")
            });
        }
    }
}

fn wrong_type(value: &Value, schema: &Value) -> Option<String> {
    let (fits, wanted) = match schema["type"].as_str()? {
        "string" => (value.is_string(), "a string"),
        "boolean" => (value.is_boolean(), "true or false"),
        "number" => (value.is_number(), "a number"),
        "integer" => (value.as_f64().is_some_and(|number| number.fract() == 0.0), "a whole number"),
        "array" => (value.is_array(), "an array"),
        // A bare `type: object` is how the contracts write "anything", as for a search's `values`.
        "object" if schema.get("properties").is_some() => (value.is_object(), "an object"),
        "object" if map_values(schema).is_some() => (value.is_object(), "a map, such as {\"default\": ...}"),
        _ => return None,
    };
    let found = match value {
        Value::String(_) => "a string",
        Value::Bool(_) => "a boolean",
        Value::Number(_) if wanted == "a whole number" => "a fraction",
        Value::Number(_) => "a number",
        Value::Array(_) => "an array",
        Value::Object(_) | Value::Null => "an object",
    };
    (!fits).then(|| format!("must be {wanted}, not {found}"))
}

fn wrong_enum(value: &Value, schema: &Value) -> Option<String> {
    let allowed = [items(schema.get("enum")?), items(&schema["x-reported-enum"])].concat();
    // The service is reported to want `content_assets` where its contract has `contentAssets`.
    let is_same = |one: &Value| match (one.as_str(), value.as_str()) {
        (Some(one), Some(value)) => one == value || snake_case(one) == value,
        _ => one == value || (one.is_number() && one.as_f64() == value.as_f64()),
    };
    if allowed.is_empty() || allowed.iter().any(is_same) || value.is_object() || value.is_array() {
        return None;
    }
    let listed: Vec<_> = allowed.iter().take(MAX_LISTED_VALUES).map(Value::to_string).collect();
    let more = if allowed.len() > listed.len() { ", ..." } else { "" };
    Some(format!("can't be {:.60}: it takes {}{more}", value.to_string(), listed.join(", ")))
}

fn out_of_bounds(value: &Value, schema: &Value) -> Option<String> {
    let (size, [lower, upper], [too_small, too_large]) = match value {
        Value::Array(items) => {
            (items.len() as f64, ["minItems", "maxItems"], ["has too few items", "has too many items"])
        }
        Value::String(text) => (
            text.chars().count() as f64,
            ["minLength", "maxLength"],
            ["has too few characters", "has too many characters"],
        ),
        Value::Number(number) => (number.as_f64()?, ["minimum", "maximum"], ["is too low", "is too high"]),
        _ => return None,
    };
    if let Some(least) = schema[lower].as_f64().filter(|least| size < *least) {
        return Some(format!("{too_small}: the least is {least}"));
    }
    let most = schema[upper].as_f64().filter(|most| size > *most)?;
    Some(format!("{too_large}: the most is {most}"))
}

fn snake_case(name: &str) -> String {
    name.chars()
        .flat_map(|it| it.is_ascii_uppercase().then_some('_').into_iter().chain([it.to_ascii_lowercase()]))
        .collect()
}
