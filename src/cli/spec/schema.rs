//! Reads an expanded schema for `spec show`: its fields at several depths, and a value that fits it.

use serde_json::{Map, Value, json};

/// Enough for `query.filteredQuery.filter.rangeFilter.from`.
const MAX_DEPTH: usize = 5;
const SHOWN_CHOICES: usize = 8;
/// An example of an object with no more fields than this has the optional ones too.
const SMALL_OBJECT_FIELDS: usize = 4;

/// A field at any depth, with a name such as `priceTables[].tiers`.
pub struct Field<'a> {
    pub name: String,
    pub schema: &'a Value,
    pub is_required: bool,
    pub type_name: String,
}

impl<'a> Field<'a> {
    pub fn new(name: String, schema: &'a Value, is_required: bool) -> Self {
        Self { name, schema, is_required, type_name: type_name(schema) }
    }
}

/// The fields to the greatest depth at which they number at most `room`, and the top level in any case.
pub fn fields(schema: &Value, room: usize) -> Vec<Field<'_>> {
    let deeper = (2..=MAX_DEPTH).map(|depth| fields_to_depth(schema, "", depth));
    deeper.take_while(|fields| fields.len() <= room).last().unwrap_or_else(|| fields_to_depth(schema, "", 1))
}

fn fields_to_depth<'a>(schema: &'a Value, name: &str, depth: usize) -> Vec<Field<'a>> {
    if let Some(item) = keyword(schema, "items") {
        return fields_to_depth(item, &format!("{name}[]"), depth);
    }
    let mut found: Vec<Field> = Vec::new();
    // Of several alternatives, each one's fields are listed, and none as required.
    for holder in [schema].into_iter().chain(alternatives(schema)).filter(|_| depth > 0) {
        for own in own_fields(holder) {
            let name = if name.is_empty() { own.name.clone() } else { format!("{name}.{}", own.name) };
            match found.iter_mut().find(|field| field.name == name) {
                Some(earlier) if earlier.type_name.contains(&own.type_name) => {}
                Some(earlier) => earlier.type_name += &format!("|{}", own.type_name),
                None => {
                    let inner = fields_to_depth(own.schema, &name, depth - 1);
                    found.push(Field {
                        name,
                        is_required: own.is_required && std::ptr::eq(holder, schema),
                        ..own
                    });
                    found.extend(inner);
                }
            }
        }
    }
    found
}

/// Where several parts declare a field, the last one counts.
fn own_fields(schema: &Value) -> Vec<Field<'_>> {
    let parts = parts(schema);
    let mut fields: Vec<Field> = Vec::new();
    for (name, schema) in parts.iter().filter_map(|part| part["properties"].as_object()).flatten() {
        let is_required = parts.iter().any(|part| items(&part["required"]).any(|required| required == name));
        fields.retain(|field| field.name != *name);
        fields.push(Field::new(name.clone(), schema, is_required));
    }
    fields
}

/// The type in a few characters: `string`, `asc|desc`, `[number]` or `{key: string}`.
fn type_name(schema: &Value) -> String {
    let choices = keyword(schema, "enum").and_then(Value::as_array).filter(|all| all.len() <= SHOWN_CHOICES);
    let map_values =
        keyword(schema, "additionalProperties").filter(|values| keyword(values, "type").is_some());
    if let Some(choices) = choices {
        let choice = |choice: &Value| choice.as_str().map_or_else(|| choice.to_string(), str::to_owned);
        choices.iter().map(choice).collect::<Vec<_>>().join("|")
    } else if let Some(item) = keyword(schema, "items") {
        format!("[{}]", type_name(item))
    } else if let Some(values) = map_values {
        format!("{{key: {}}}", type_name(values))
    } else if let Some(reference) = keyword(schema, "$ref").and_then(Value::as_str) {
        // Only a model that contains itself is still a reference.
        reference.rsplit('/').next().unwrap_or_default().to_owned()
    } else {
        let named =
            [schema].into_iter().chain(alternatives(schema)).filter_map(|one| keyword(one, "type")?.as_str());
        let mut names: Vec<_> = named.collect();
        names.dedup();
        if names.is_empty() && own_fields(schema).is_empty() {
            "any".to_owned()
        } else if names.is_empty() {
            "object".to_owned()
        } else {
            names.join("|")
        }
    }
}

/// A value of the right shape, with `"…"` for the text that the caller must supply.
pub fn example(schema: &Value) -> Value {
    if let Some(choice) = keyword(schema, "enum").and_then(|choices| choices.get(0)) {
        return choice.clone();
    }
    if let Some(item) = keyword(schema, "items") {
        return json!([example(item)]);
    }
    let mut fields = own_fields(schema);
    if let Some(first) = alternatives(schema).next().filter(|_| fields.is_empty()) {
        return example(first);
    }
    if fields.iter().any(|field| field.name == "matchAllQuery") {
        return json!({"matchAllQuery": {}});
    }
    fields.retain(|field| keyword(field.schema, "readOnly") != Some(&json!(true)));
    let has_all = fields.len() <= SMALL_OBJECT_FIELDS && !is_search(schema);
    // An optional date, such as `validTo`, would limit the example's effect.
    fields.retain(|field| field.is_required || (has_all && !is_time(field.schema)));
    match keyword(schema, "type").and_then(Value::as_str) {
        Some("string") if is_time(schema) => {
            json!("2030-01-31T00:00:00Z")
        }
        Some("string") => json!("…"),
        Some("integer" | "number") => json!(1),
        Some("boolean") => json!(true),
        _ => {
            fields.into_iter().map(|field| (field.name, example(field.schema))).collect::<Map<_, _>>().into()
        }
    }
}

fn is_time(schema: &Value) -> bool {
    keyword(schema, "format").is_some_and(|format| format == "date-time")
}

/// Whether a body has a `query` in SCAPI's search grammar.
pub fn is_search(schema: &Value) -> bool {
    let is_query = |schema| own_fields(schema).iter().any(|field| field.name == "matchAllQuery");
    own_fields(schema).iter().any(|field| field.name == "query" && is_query(field.schema))
}

pub fn keyword<'a>(schema: &'a Value, name: &str) -> Option<&'a Value> {
    parts(schema).into_iter().rev().find_map(|part| part.get(name))
}

/// All that a schema includes through `allOf`, and then itself.
fn parts(schema: &Value) -> Vec<&Value> {
    items(&schema["allOf"]).flat_map(parts).chain([schema]).collect()
}

fn alternatives(schema: &Value) -> impl Iterator<Item = &Value> {
    parts(schema).into_iter().flat_map(|part| items(&part["oneOf"]).chain(items(&part["anyOf"])))
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
