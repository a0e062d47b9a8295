//! `scapi-run spec show`: one operation, with a call to start from.

use console::style;
use scapi_engine::text::printable;
use scapi_engine::{Code, Failure};
use scapi_spec::{Catalog, Filter, Flow, Operation, ParameterLocation};
use serde_json::{Map, Value};

use crate::cli::terminal::{self, escape_lines, table};

const SHOWN_PROSE_COLUMNS: usize = 80;
const SHOWN_CHOICES: usize = 8;

pub fn run(catalog: &Catalog, id: &str, json: bool) -> Result<(), Failure> {
    let operation = catalog.operation(id).map_err(|error| Failure {
        hint: error.hint,
        ..Failure::new(Code::OperationNotFound, error.message)
    })?;
    let view = super::view(catalog, Filter::default())?;
    let expanded = view
        .find(&operation.path, &operation.method.to_lowercase())
        .and_then(|index| view.operation_json(index));
    let expanded: Map<String, Value> =
        expanded.and_then(|json| serde_json::from_str(&json).ok()).ok_or_else(|| {
            Failure::new(Code::SchemaInvalid, format!("The contract of {id} can't be expanded."))
                .with_hint("Check its `$ref` values.")
        })?;
    if json {
        let place = [("method", operation.method.to_lowercase()), ("path", operation.path.clone())];
        let whole: Map<_, _> =
            place.into_iter().map(|(name, value)| (name.to_owned(), value.into())).chain(expanded).collect();
        return terminal::print_json(&whole);
    }
    terminal::print(&describe(&operation, &expanded.into()))
}

fn describe(operation: &Operation, contract: &Value) -> String {
    let access = match &operation.flow {
        Ok(_) if !operation.executable() => {
            format!("Not callable: {}", operation.transfer_problem.as_deref().unwrap_or_default())
        }
        Ok(Flow::Admin { scopes }) => format!("Admin, with the scope {}", scopes.join(" or ")),
        Ok(Flow::Guest { scopes }) => format!("Guest shopper, with the scope {}", scopes.join(" or ")),
        Err(_) => "Not callable: it needs a kind of token that is not managed here".to_owned(),
    };
    let mut parts = vec![format!(
        "{}\n{} {}\n{}",
        style(printable(&operation.call_id())).bold(),
        operation.method,
        printable(&operation.path),
        printable(&access)
    )];
    parts.extend(
        ["summary", "description"]
            .iter()
            .filter_map(|name| contract[name].as_str())
            .map(|prose| escape_lines(prose.trim())),
    );
    let parameters = items(&contract["parameters"]).filter(|parameter| parameter["name"] != "organizationId");
    let parameters = parameters.map(|parameter| {
        let place = if parameter["in"] == "path" { "params" } else { text(&parameter["in"]) };
        field(
            &format!("{place}.{}", text(&parameter["name"])),
            &parameter["schema"],
            parameter["required"] == true,
            parameter,
        )
    });
    let success =
        contract["responses"].as_object().into_iter().flatten().find(|(status, _)| status.starts_with('2'));
    let sections = [
        ("Parameters", parameters.collect()),
        ("Body", fields(&contract["requestBody"])),
        ("Response", success.map(|(_, response)| fields(response)).unwrap_or_default()),
    ];
    for (title, rows) in sections.iter().filter(|(_, rows)| !rows.is_empty()) {
        parts.push(format!("{}\n{}", style(title).bold(), table(rows, "  ")));
    }
    parts.extend(
        operation
            .executable()
            .then(|| format!("{}\n  {}", style("Call").bold(), printable(&example(operation)))),
    );
    parts.join("\n\n")
}

/// The top-level fields of a body. `--json` has the whole schema.
fn fields(body: &Value) -> Vec<[String; 4]> {
    let schema = &body["content"]["application/json"]["schema"];
    let (prefix, object) = if schema["type"] == "array" { ("[].", &schema["items"]) } else { ("", schema) };
    let parts = parts_of(object);
    let is_required =
        |name: &str| parts.iter().any(|part| items(&part["required"]).any(|required| required == name));
    let mut properties = Map::new();
    properties.extend(parts.iter().filter_map(|part| part["properties"].as_object().cloned()).flatten());
    properties
        .iter()
        .map(|(name, schema)| field(&format!("{prefix}{name}"), schema, is_required(name), schema))
        .collect()
}

/// A schema and all that it includes through `allOf`.
fn parts_of(schema: &Value) -> Vec<&Value> {
    items(&schema["allOf"]).flat_map(parts_of).chain([schema]).collect()
}

fn field(name: &str, schema: &Value, required: bool, described: &Value) -> [String; 4] {
    let prose = text(&described["description"]).split_whitespace().collect::<Vec<_>>().join(" ");
    [
        printable(name).into_owned(),
        printable(&kind(schema)).into_owned(),
        if required { "required" } else { "" }.to_owned(),
        style(console::truncate_str(&printable(&prose), SHOWN_PROSE_COLUMNS, "…")).dim().to_string(),
    ]
}

fn kind(schema: &Value) -> String {
    let parts = parts_of(schema);
    let member = |name: &str| parts.iter().map(|part| &part[name]).rfind(|value| !value.is_null());
    match (member("enum").and_then(Value::as_array), member("items")) {
        (Some(choices), _) if choices.len() <= SHOWN_CHOICES => choices
            .iter()
            .map(|choice| choice.as_str().map_or_else(|| choice.to_string(), str::to_owned))
            .collect::<Vec<_>>()
            .join("|"),
        (_, Some(item)) => format!("[{}]", kind(item)),
        _ => member("type").map_or("object", text).to_owned(),
    }
}

fn example(operation: &Operation) -> String {
    let required = |location: ParameterLocation| {
        let parameters = operation
            .parameters
            .iter()
            .filter(|parameter| parameter.required && parameter.location == location);
        let is_supplied = |name: &str| {
            name == "organizationId" || (name == "siteId" && location == ParameterLocation::Query)
        };
        let names: Vec<_> =
            parameters.map(|parameter| parameter.name.as_str()).filter(|name| !is_supplied(name)).collect();
        (!names.is_empty()).then(|| format!("{{ {} }}", names.join(", ")))
    };
    let members = [
        required(ParameterLocation::Path).map(|names| format!("params: {names}")),
        required(ParameterLocation::Query).map(|names| format!("query: {names}")),
        operation.body.as_ref().map(|_| "body".to_owned()),
    ];
    let members: Vec<_> = members.into_iter().flatten().collect();
    let options = if members.is_empty() { String::new() } else { format!(", {{ {} }}", members.join(", ")) };
    format!("await scapi.call({}{options})", Value::from(operation.call_id()))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
