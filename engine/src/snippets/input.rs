//! Checks a snippet's input against its JSON Schema.

use jsonschema::{PatternOptions, Validator};
use serde_json::Value;

use crate::text::{cut, printable};

/// References can make a small schema take exponential time, in the parent. These bound its expanded form.
const MAX_EXPANDED_VALUES: usize = 20_000;
const MAX_EXPANDED_DEPTH: usize = 48;
/// For each string that a pattern with look-around or a back-reference checks. Other patterns never backtrack.
const MAX_BACKTRACKS: usize = 100_000;
const MAX_PROBLEMS: usize = 5;

#[derive(Debug, thiserror::Error)]
pub(super) enum SchemaError {
    #[error("`inputSchema` is recursive, or too large once its references are expanded")]
    TooLarge,
    #[error("`inputSchema` may refer only to its own parts, as `#/$defs/name`")]
    ForeignReference,
    #[error("`inputSchema` is not a valid JSON Schema: {0}")]
    Invalid(String),
}

#[derive(Debug, thiserror::Error)]
pub(super) enum InputError {
    #[error("none was given (`{{}}` is an empty one)")]
    Missing,
    #[error("{}", .0.join("; "))]
    Mismatches(Vec<String>),
}

pub(super) struct Schema {
    validator: Validator,
    needs_input: bool,
}

impl Schema {
    pub fn compile(schema: &Value) -> Result<Self, SchemaError> {
        measure(schema, schema, 0, &mut 0)?;
        let validator = jsonschema::options()
            .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(MAX_BACKTRACKS))
            .should_validate_formats(true)
            .build(schema)
            .map_err(|error| SchemaError::Invalid(explain(&error)))?;
        Ok(Self { validator, needs_input: schema.get("type").or(schema.get("required")).is_some() })
    }

    pub fn check(&self, input: Option<&Value>) -> Result<(), InputError> {
        let Some(input) = input else {
            return if self.needs_input { Err(InputError::Missing) } else { Ok(()) };
        };
        let problems: Vec<_> =
            self.validator.iter_errors(input).take(MAX_PROBLEMS).map(|error| explain(&error)).collect();
        if problems.is_empty() { Ok(()) } else { Err(InputError::Mismatches(problems)) }
    }
}

/// Names the place and leaves out the value, which may be a password.
fn explain(error: &jsonschema::ValidationError<'_>) -> String {
    let place = error.instance_path().to_string();
    let subject = if place.is_empty() { "it".to_owned() } else { format!("`{place}`") };
    let mut text = error.masked_with(subject.clone()).to_string();
    if !place.is_empty() && !text.contains(&subject) {
        text = format!("{text} in {subject}");
    }
    printable(&cut(&text, 300)).into_owned()
}

fn measure(root: &Value, value: &Value, depth: usize, count: &mut usize) -> Result<(), SchemaError> {
    *count += 1;
    if *count > MAX_EXPANDED_VALUES || depth > MAX_EXPANDED_DEPTH {
        return Err(SchemaError::TooLarge);
    }
    match value {
        Value::Array(items) => items.iter().try_for_each(|item| measure(root, item, depth + 1, count)),
        Value::Object(members) => members.iter().try_for_each(|(key, member)| {
            let target = match (key.as_str(), member.as_str()) {
                ("$ref", Some(reference)) => {
                    reference.strip_prefix('#').filter(|to| !to.contains('%')).and_then(|to| root.pointer(to))
                }
                ("$dynamicRef" | "$recursiveRef", Some(_)) => None,
                // An inner `$id` would change what the references below it point to.
                ("$id", Some(_)) if depth > 0 => None,
                _ => Some(member),
            };
            measure(root, target.ok_or(SchemaError::ForeignReference)?, depth + 1, count)
        }),
        _ => Ok(()),
    }
}
