//! Writes a query as the service reads it.

use percent_encoding::{AsciiSet, utf8_percent_encode};
use scapi_protocol::Failure;
use scapi_spec::{Parameter, ParameterLocation};
use serde_json::{Map, Value};

use super::path::{COMPONENT, encode_id, invalid};

/// `allowReserved`, short of what would end a value or change it.
const RESERVED_ALLOWED: &AsciiSet = &COMPONENT
    .remove(b':')
    .remove(b'/')
    .remove(b'?')
    .remove(b'@')
    .remove(b'$')
    .remove(b',')
    .remove(b'[')
    .remove(b']');

/// The query string for these values, by the service's rules and the operation's `parameters`.
pub fn encode_query(query: &Map<String, Value>, parameters: &[Parameter]) -> Result<String, Failure> {
    let mut pairs = Vec::new();
    for (name, value) in query {
        let declared = declared(parameters, name);
        let style = declared.and_then(|parameter| parameter.style.as_deref());
        let escaped = if declared.is_some_and(|parameter| parameter.allow_reserved) {
            RESERVED_ALLOWED
        } else {
            COMPONENT
        };
        let is_id_list = name == "ids" || name.ends_with("Ids");
        let is_id = is_id_list || name == "id" || name.ends_with("Id");
        let encode = |value: &Value| match value {
            Value::String(id) if is_id => Ok(encode_id(id)),
            Value::String(text) => Ok(utf8_percent_encode(text, escaped).to_string()),
            Value::Number(_) | Value::Bool(_) => Ok(component(&value.to_string())),
            _ => Err(invalid(format!("`query.{name}` holds a nested value, which a query can't carry."))
                .with_hint(
                    "Use strings, numbers, booleans or a flat array. A search's query goes in `body`.",
                )),
        };
        let mut push = |name: &str, value: String| pairs.push(format!("{}={value}", component(name)));
        match value {
            Value::Null => {}
            // A list written as one string: its commas separate ids.
            Value::String(list) if is_id_list => {
                push(name, list.split(',').map(encode_id).collect::<Vec<_>>().join(","))
            }
            Value::Array(items) => {
                let items: Vec<_> =
                    items.iter().filter(|item| !item.is_null()).map(encode).collect::<Result<_, _>>()?;
                match style {
                    _ if items.is_empty() => {}
                    _ if name == "refine" => items.into_iter().for_each(|item| push(name, item)),
                    Some("pipeDelimited") => push(name, items.join("%7C")),
                    Some("spaceDelimited") => push(name, items.join("%20")),
                    _ => push(name, items.join(",")),
                }
            }
            Value::Object(members) => {
                let mut joined = Vec::new();
                for (key, member) in members.iter().filter(|(_, member)| !member.is_null()) {
                    let member = encode(member)?;
                    match style {
                        Some("deepObject") => push(&format!("{name}[{key}]"), member),
                        _ if name == "refine" => push(name, format!("{}%3D{member}", component(key))),
                        _ if declared.is_none_or(|parameter| parameter.explode) => push(key, member),
                        _ => joined.extend([component(key), member]),
                    }
                }
                if !joined.is_empty() {
                    push(name, joined.join(","));
                }
            }
            scalar => push(name, encode(scalar)?),
        }
    }
    Ok(pairs.join("&"))
}

/// The operation's own declaration comes after the path's, and wins.
pub(super) fn declared<'a>(parameters: &'a [Parameter], name: &str) -> Option<&'a Parameter> {
    parameters
        .iter()
        .rfind(|parameter| matches!(parameter.location, ParameterLocation::Query) && parameter.name == name)
}

fn component(text: &str) -> String {
    utf8_percent_encode(text, COMPONENT).to_string()
}
