//! `scapi-run spec list` and `spec search`.

use console::style;
use scapi_engine::text::printable;
use scapi_engine::{Code, Failure};
use scapi_spec::{Filter, Operation, Origin};

use super::json::{ApiJson, HitJson, OperationJson};
use super::loaded::LoadedContracts;
use crate::cli::terminal::{self, counted};

const SHOWN_SUMMARY_COLUMNS: usize = 70;
const NO_MATCH: &str = "No operation fits those words.";

pub fn source_name(origin: Origin) -> &'static str {
    if origin == Origin::Builtin { "built-in" } else { origin.as_str() }
}

pub fn list_apis(contracts: &LoadedContracts, json: bool) -> Result<(), Failure> {
    let operations = contracts.catalog.operations();
    let mut apis: Vec<ApiJson> = serde_json::from_str(&contracts.view(Filter::default())?.apis_json())
        .map_err(|error| {
            Failure::new(Code::SchemaInvalid, format!("The contracts can't be listed: {error}."))
        })?;
    for api in &mut apis {
        api.operations = operations.iter().filter(|operation| operation.api == api.id).count();
    }
    if json {
        return terminal::print_json(&apis);
    }
    let row = |api: &ApiJson| {
        let source = contracts.catalog.origin_of(&api.id).map_or("", source_name);
        [
            printable(&api.id).into_owned(),
            counted(api.operations, "operation"),
            style(source).dim().to_string(),
        ]
    };
    terminal::print(&terminal::table(&apis.iter().map(row).collect::<Vec<_>>(), ""))
}

pub fn list_operations(contracts: &LoadedContracts, api: Option<String>, json: bool) -> Result<(), Failure> {
    let view = contracts.view(Filter { api, ..Filter::default() })?;
    let mut operations = contracts.catalog.operations();
    operations.retain(|operation| view.find(&operation.path, &operation.method).is_some());
    if json {
        let entries = operations.iter().map(|operation| OperationJson::new(operation, contracts));
        return terminal::print_json(&entries.collect::<Vec<_>>());
    }
    let rows: Vec<_> = operations.iter().map(|operation| row(contracts, operation)).collect();
    terminal::print(&terminal::table(&rows, ""))
}

pub fn search(
    contracts: &LoadedContracts,
    filter: Filter,
    words: &str,
    limit: usize,
    json: bool,
) -> Result<(), Failure> {
    let hits = contracts.view(filter)?.search(words, limit);
    if json {
        if hits.is_empty() {
            terminal::note(NO_MATCH);
        }
        return terminal::print_json(
            &hits.into_iter().map(|hit| HitJson::new(hit, contracts)).collect::<Vec<_>>(),
        );
    }
    if hits.is_empty() {
        return Err(Failure::new(Code::OperationNotFound, NO_MATCH).with_hint(
            "Name the thing and what to do with it, as in \"update a product's price\". `scapi-run spec list` shows what SCAPI covers.",
        ));
    }
    let routes =
        hits.iter().filter_map(|hit| contracts.catalog.route(&hit.method.to_uppercase(), &hit.path).ok());
    terminal::print(&terminal::table(
        &routes.map(|route| row(contracts, &route.operation)).collect::<Vec<_>>(),
        "",
    ))
}

fn row(contracts: &LoadedContracts, operation: &Operation) -> [String; 3] {
    let summary =
        operation.summary.as_deref().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    let remark = if !contracts.catalog.is_callable(operation) {
        " (not callable)"
    } else if contracts.simulated(&operation.method, &operation.path) == Some(false) {
        " (not simulated)"
    } else {
        ""
    };
    let summary =
        format!("{}{remark}", console::truncate_str(&printable(&summary), SHOWN_SUMMARY_COLUMNS, "…"));
    [operation.method.clone(), printable(&operation.call_id()).into_owned(), style(summary).dim().to_string()]
}
