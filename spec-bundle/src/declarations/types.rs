//! Writes one API's schemas as TypeScript types.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use crate::image::document::{items, members, parts, pointer};
use crate::image::template::quote;
use crate::image::{Api, Section};
use crate::schemas::{Schemas, map_values};

const MODELS: &str = "/components/schemas/";
/// A model of one of these names would hide a type that the declarations use.
const RESERVED: [&str; 4] = ["Custom", "Input", "Operations", "Readonly"];

pub(super) struct Types<'a> {
    pub(super) schemas: Schemas<'a>,
    /// The type's name for each pointer to a schema.
    names: BTreeMap<&'a str, String>,
}

impl<'a> Types<'a> {
    pub(super) fn new(api: Api<'a>, schemas: Schemas<'a>) -> Self {
        let pointers = api.table(Section::Pointers);
        let mut taken = RESERVED.map(String::from).into();
        let names = (0..pointers.len())
            .map(|number| pointers.text(number))
            .filter_map(|pointer| Some((pointer, identifier(pointer.strip_prefix(MODELS)?, &mut taken))))
            .collect();
        Self { schemas, names }
    }

    pub(super) fn models(&self) -> impl Iterator<Item = (&str, String)> {
        self.names
            .iter()
            .filter_map(|(at, name)| Some((name.as_str(), self.model(at, self.schemas.target(at)?))))
    }

    fn model(&self, at: &str, schema: &Value) -> String {
        let is_circular = Cell::new(false);
        let parts = parts([schema], |other| {
            is_circular.set(is_circular.get() || other == at);
            self.schemas.target(other)
        });
        // TypeScript refuses an alias that is one of its own parts.
        if is_circular.get() {
            return "any".into();
        }
        // A result narrows the `hits` that it inherits, which an intersection would leave untyped.
        let mut names = HashSet::new();
        let overrides =
            !parts.iter().flat_map(|part| members(&part["properties"])).all(|(name, _)| names.insert(name));
        let has_choices = parts.iter().any(|part| part.get("oneOf").or(part.get("anyOf")).is_some());
        (overrides && !has_choices)
            .then(|| self.object(&parts))
            .flatten()
            .unwrap_or_else(|| self.write(schema))
    }

    pub(super) fn is_array(&self, schema: &Value) -> bool {
        parts([schema], |at| self.schemas.target(at)).iter().any(|part| part["type"] == "array")
    }

    pub(super) fn write(&self, schema: &Value) -> String {
        if schema.get("$ref").is_some() {
            return pointer(schema).and_then(|at| self.names.get(at)).map_or("any".into(), String::clone);
        }
        let each = |keyword: &str| -> Vec<String> {
            items(&schema[keyword]).iter().map(|part| self.write(part)).collect()
        };
        let mut factors = each("allOf");
        factors.extend([each("oneOf"), each("anyOf")].into_iter().filter(|all| !all.is_empty()).map(union));
        factors.retain(|factor| factor != "any");
        if factors.iter().any(|factor| factor != FREE_FORM) {
            factors.retain(|factor| factor != FREE_FORM);
        }
        let own = self.own(schema, &factors);
        factors.extend(own);
        let written = match factors.as_slice() {
            [] => return "any".into(),
            [only] => only.clone(),
            _ => format!("({})", factors.join(" & ")),
        };
        if schema["nullable"] == true { format!("({written} | null)") } else { written }
    }

    /// What the schema says itself, beside the `factors` that it combines.
    fn own(&self, schema: &Value, factors: &[String]) -> Option<String> {
        let values = items(&schema["enum"]);
        if !values.is_empty() && values.iter().all(|value| !value.is_object() && !value.is_array()) {
            return Some(union(values.iter().map(Value::to_string).collect()));
        }
        let of_type = |name: &str| match name {
            "string" | "boolean" | "null" => Some(name.to_owned()),
            "integer" | "number" => Some("number".into()),
            "array" => Some(format!("{}[]", self.write(&schema["items"]))),
            "object" => self.object(&[schema]).or(factors.is_empty().then(|| FREE_FORM.into())),
            _ => None,
        };
        match &schema["type"] {
            Value::String(name) => of_type(name),
            Value::Array(names) => {
                Some(union(names.iter().filter_map(|name| of_type(name.as_str()?)).collect()))
            }
            _ if schema.get("items").is_some() => of_type("array"),
            _ => self.object(&[schema]),
        }
    }

    /// The fields of all `parts`, of which the first to declare one decides its type.
    fn object(&self, parts: &[&Value]) -> Option<String> {
        let required: HashSet<_> =
            parts.iter().flat_map(|part| items(&part["required"])).filter_map(Value::as_str).collect();
        let mut seen = HashSet::new();
        let fields: String = parts
            .iter()
            .flat_map(|part| members(&part["properties"]))
            .filter(|(name, _)| seen.insert(*name))
            .map(|(name, field)| (key(name), if required.contains(name) { "" } else { "?" }, field))
            .map(|(name, mark, field)| format!(" {name}{mark}: {};", self.write(field)))
            .collect();
        let is_open = parts.iter().any(|part| part["additionalProperties"] == true);
        match (fields.is_empty(), parts.iter().find_map(|part| map_values(part))) {
            (true, None) => None,
            (true, Some(values)) => Some(format!("{{ [key: string]: {} }}", self.write(values))),
            (false, None) if !is_open => Some(format!("({{{fields} }} & Custom)")),
            (false, _) => Some(format!("{{{fields} [key: string]: any }}")),
        }
    }
}

const FREE_FORM: &str = "{ [key: string]: any }";

pub(super) fn union(mut types: Vec<String>) -> String {
    let mut seen = HashSet::new();
    types.retain(|written| seen.insert(written.clone()));
    match types.as_slice() {
        [only] => only.clone(),
        all if all.is_empty() || seen.contains("any") => "any".into(),
        all => format!("({})", all.join(" | ")),
    }
}

/// A property's name, quoted if it must be.
pub(super) fn key(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain { name.into() } else { quote(name) }
}

/// A name in PascalCase that is not yet `taken`.
pub(super) fn identifier(text: &str, taken: &mut HashSet<String>) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut name: String = words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect();
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name.insert(0, '_');
    }
    while !taken.insert(name.clone()) {
        name.push('_');
    }
    name
}
