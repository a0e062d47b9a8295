//! The `expand` parameter: a contract has prose and custom fields only as far as they are asked for.

use serde_json::Value;

use crate::reply::{Answer, Reply};

/// Each value of `expand` but `all`, and the keys that it keeps.
const EXPANSIONS: [(&str, &[&str]); 7] = [
    ("custom_properties", &[]),
    ("descriptions", &["description"]),
    ("examples", &["example", "examples"]),
    ("external_docs", &["externalDocs"]),
    ("summaries", &["summary"]),
    ("tags", &["tags"]),
    ("titles", &["title"]),
];
/// The keys of these maps are names, so a field called `description` is no prose.
const NAME_MAPS: [&str; 6] = ["properties", "schemas", "parameters", "responses", "headers", "scopes"];

pub fn keep_only(asked: &[String], contract: &mut Value) -> Answer<()> {
    if let Some(unknown) =
        asked.iter().find(|it| *it != "all" && !EXPANSIONS.iter().any(|(name, _)| name == it))
    {
        return Err(Reply::bad_parameter("expand", &format!("cannot hold '{unknown}'")));
    }
    let is_asked = |name: &str| asked.iter().any(|it| it == name || it == "all");
    let unwanted = EXPANSIONS.iter().filter(|(name, _)| !is_asked(name)).flat_map(|(_, keys)| *keys);
    strip(contract, "", &unwanted.copied().collect::<Vec<_>>(), is_asked("custom_properties"));
    Ok(())
}

/// `place` is the keyword that `value` stands under; it is empty under a name.
fn strip(value: &mut Value, place: &str, unwanted: &[&str], custom_properties: bool) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| strip(item, "", unwanted, custom_properties)),
        Value::Object(map) if NAME_MAPS.contains(&place) => {
            map.retain(|name, _| custom_properties || place != "properties" || !name.starts_with("c_"));
            for item in map.values_mut() {
                strip(item, if place == "responses" { "response" } else { "" }, unwanted, custom_properties);
            }
        }
        Value::Object(map) => {
            // OpenAPI requires these two, so they stay.
            let is_required =
                |key: &str| matches!((place, key), ("info", "title") | ("response", "description"));
            map.retain(|key, _| !unwanted.contains(&key.as_str()) || is_required(key));
            for (key, item) in map.iter_mut().filter(|(key, _)| !matches!(key.as_str(), "default" | "enum")) {
                strip(item, key, unwanted, custom_properties);
            }
        }
        _ => {}
    }
}
