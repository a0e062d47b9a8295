//! Small helpers for JSON documents.

use serde_json::{Map, Value, json};

/// A JSON merge patch: a map keeps its other locales and sites, and null removes a field.
pub fn merge(document: &mut Value, fields: Map<String, Value>) {
    if !document.is_object() {
        *document = json!({});
    }
    let Value::Object(document) = document else { return };
    // In one pass, since removing a member shifts all that follow it.
    document.retain(|name, _| !fields.get(name).is_some_and(Value::is_null));
    for (name, value) in fields {
        match value {
            Value::Null => {}
            Value::Object(inner) => merge(document.entry(name).or_insert_with(|| json!({})), inner),
            value => drop(document.insert(name, value)),
        }
    }
}

/// The fields of a `json!({...})` object.
pub fn fields(object: Value) -> Map<String, Value> {
    if let Value::Object(fields) = object { fields } else { Map::new() }
}

/// The items of an array. Anything else has none.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The text of a string. Anything else gives "".
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A number, without a fraction if it is whole: `12`, not `12.0`.
pub fn number(value: f64) -> Value {
    if value.fract() == 0.0 { (value as i64).into() } else { value.into() }
}

/// Whether a list of names, separated by spaces, has this one.
pub fn lists(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}
