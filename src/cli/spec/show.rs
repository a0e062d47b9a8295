//! `scapi-run spec show`: one operation, with a call to start from.

use console::style;
use scapi_engine::text::printable;
use scapi_engine::{Code, Failure};
use scapi_spec::{Filter, Flow, Operation, ParameterLocation, ShopperKind};
use serde_json::Value;

use super::json::{ApiJson, ShownJson};
use super::loaded::LoadedContracts;
use super::schema::{self, Field, items, keyword};
use crate::cli::terminal::{self, escape_lines, table};

const SHOWN_PROSE_COLUMNS: usize = 80;
/// Nested fields are listed while a body or a response stays within so many lines. `--json` has them all.
const BODY_LINES: usize = 100;
const RESPONSE_LINES: usize = 70;
const QUERY_EXAMPLES: &str = r#"  { termQuery: { fields: ["id"], operator: "one_of", values: ["a", "b"] } }
  { textQuery: { fields: ["name"], searchPhrase: "jacket" } }
  { filteredQuery: { query: { matchAllQuery: {} }, filter: { rangeFilter: { field: "creationDate", from: "2030-01-31T00:00:00Z" } } } }
  { boolQuery: { must: [oneQuery, anotherQuery] } }"#;

pub fn run(contracts: &LoadedContracts, id: &str, json: bool) -> Result<(), Failure> {
    let operation = contracts.catalog.operation(id).map_err(|error| Failure {
        hint: error.hint,
        ..Failure::new(Code::OperationNotFound, error.message)
    })?;
    let view = contracts.view(Filter { api: Some(operation.api.clone()), ..Filter::default() })?;
    let expanded = view.find(&operation.path, &operation.method).and_then(|index| view.operation_json(index));
    let contract = expanded.and_then(|json| serde_json::from_str(&json).ok()).ok_or_else(|| {
        Failure::new(Code::SchemaInvalid, format!("The contract of {id} can't be expanded."))
            .with_hint("Check its `$ref` values.")
    })?;
    let shown = ShownJson {
        method: operation.method.to_lowercase(),
        path: &operation.path,
        contract,
        api_note: serde_json::from_str::<[ApiJson; 1]>(&view.apis_json()).ok().and_then(|[api]| api.note),
        simulated: contracts.simulated(&operation.method, &operation.path),
    };
    if json {
        terminal::print_json(&shown)
    } else {
        terminal::print(&describe(contracts, &operation, &shown))
    }
}

fn describe(contracts: &LoadedContracts, operation: &Operation, shown: &ShownJson) -> String {
    let (contract, shopper) = (&shown.contract, contracts.catalog.shopper_need(operation));
    let mut paragraphs = vec![format!(
        "{}\n{} {}\n{}",
        style(printable(&operation.call_id())).bold(),
        operation.method,
        printable(&operation.path),
        printable(&access(operation, shopper.as_ref()))
    )];
    if shown.simulated == Some(false) {
        paragraphs.push("Not simulated: under --demo it answers 501.".to_owned());
    }
    let prose = ["summary", "description"].into_iter().filter_map(|name| contract[name].as_str());
    paragraphs.extend(prose.map(|prose| escape_lines(prose.trim())));

    let body = json_schema(&contract["requestBody"]);
    let success =
        contract["responses"].as_object().into_iter().flatten().find(|(status, _)| status.starts_with('2'));
    let response = success.map_or(&Value::Null, |(_, response)| json_schema(response));
    let fields = |schema, lines| {
        let rows: Vec<_> =
            schema::fields(schema, lines).iter().map(|field| row(field, field.schema)).collect();
        table(&rows, "  ")
    };
    let notes = [contract["note"].as_str(), shown.api_note.as_deref()].into_iter().flatten();
    let is_callable = contracts.catalog.is_callable(operation);
    let sections = [
        ("Notes", notes.map(|note| format!("  {}", printable(note))).collect::<Vec<_>>().join("\n")),
        ("Parameters", table(&parameter_rows(contract), "  ")),
        ("Body", fields(body, BODY_LINES)),
        ("Response", fields(response, RESPONSE_LINES)),
        (
            "Call",
            if is_callable { call(operation, shopper.map(|(kind, _)| kind), body) } else { String::new() },
        ),
        (
            "Other queries, for the fields that it can search",
            if schema::is_search(body) { QUERY_EXAMPLES } else { "" }.to_owned(),
        ),
    ];
    let sections = sections.iter().filter(|(_, text)| !text.is_empty());
    paragraphs.extend(sections.map(|(title, text)| format!("{}\n{text}", style(title).bold())));
    paragraphs.join("\n\n")
}

fn access(operation: &Operation, shopper: Option<&(ShopperKind, Vec<String>)>) -> String {
    let (who, scopes) = match (&operation.transfer_problem, &operation.flow, shopper) {
        (Some(problem), ..) => return format!("Not callable: {problem}"),
        (_, Ok(Flow::Admin { scopes }), _) => ("Admin", scopes),
        (.., Some((ShopperKind::Guest, scopes))) => ("Guest shopper", scopes),
        (.., Some((ShopperKind::Registered, scopes))) => ("Registered shopper", scopes),
        (.., Some((ShopperKind::TrustedSystem, scopes))) => {
            ("Trusted system (--allow-trusted-shopper)", scopes)
        }
        (.., None) => return "Not callable: it needs a kind of token that is not managed here".to_owned(),
    };
    if scopes.is_empty() { who.to_owned() } else { format!("{who}, with the scope {}", scopes.join(" or ")) }
}

fn json_schema(holder: &Value) -> &Value {
    &holder["content"]["application/json"]["schema"]
}

fn parameter_rows(contract: &Value) -> Vec<[String; 4]> {
    let parameters = items(&contract["parameters"]).filter(|parameter| parameter["name"] != "organizationId");
    let rows = parameters.map(|parameter| {
        let option = match parameter["in"].as_str().unwrap_or_default() {
            "path" => "params",
            "header" => "headers",
            other => other,
        };
        let name = format!("{option}.{}", parameter["name"].as_str().unwrap_or_default());
        row(&Field::new(name, &parameter["schema"], parameter["required"] == true), parameter)
    });
    rows.collect()
}

fn row(field: &Field, described: &Value) -> [String; 4] {
    let prose = ["description", "x-note"].into_iter().find_map(|name| described[name].as_str());
    let prose = prose.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    let is_read_only = keyword(field.schema, "readOnly") == Some(&Value::Bool(true));
    let need = if is_read_only {
        "read-only"
    } else if field.is_required {
        "required"
    } else {
        ""
    };
    [
        printable(&field.name).into_owned(),
        printable(&field.type_name).into_owned(),
        need.to_owned(),
        style(console::truncate_str(&printable(&prose), SHOWN_PROSE_COLUMNS, "…")).dim().to_string(),
    ]
}

fn call(operation: &Operation, shopper: Option<ShopperKind>, body: &Value) -> String {
    let required = |option: &str, location: ParameterLocation| {
        let is_configured = |name: &str| {
            name == "organizationId" || (name == "siteId" && location == ParameterLocation::Query)
        };
        let parameters = operation.parameters.iter().filter(|one| one.required && one.location == location);
        let names: Vec<_> =
            parameters.map(|one| one.name.as_str()).filter(|name| !is_configured(name)).collect();
        (!names.is_empty()).then(|| format!("{option}: {{ {} }}", names.join(", ")))
    };
    let members = [
        required("params", ParameterLocation::Path),
        required("query", ParameterLocation::Query),
        operation.body.map(|_| "body".to_owned()),
    ];
    let members: Vec<_> = members.into_iter().flatten().collect();
    let options = if members.is_empty() { String::new() } else { format!(", {{ {} }}", members.join(", ")) };
    let login = match shopper.filter(|_| !matches!(operation.flow, Ok(Flow::Admin { .. }))) {
        Some(ShopperKind::Registered) => Some("login, password"),
        Some(ShopperKind::TrustedSystem) => Some("login, trusted: true"),
        Some(ShopperKind::Guest) | None => None,
    };
    let caller = if login.is_some() { "shopper" } else { "scapi" };
    let lines = [
        login.map(|login| format!("const shopper = await scapi.shopper({{ {login} }});")),
        operation.body.map(|_| format!("const body = {};", schema::example(body))),
        Some(format!("await {caller}.call({}{options})", Value::from(operation.call_id()))),
    ];
    lines.iter().flatten().map(|line| format!("  {}", printable(line))).collect::<Vec<_>>().join("\n")
}
