//! `scapi-run spec`: the contracts, for people and editors.

mod show;
mod sync;

use std::sync::Arc;

use console::style;
use scapi_engine::text::printable;
use scapi_engine::{Code, Contracts, Failure};
use scapi_spec::{Catalog, Filter, Operation, Origin, View};

use super::context::Context;
use super::exit::{Exit, usage};
use super::terminal::{self, counted};

const GLOBALS: &str = include_str!("globals.d.ts");

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the APIs, or the operations of some
    List {
        /// The start of an API's id, such as `product` or `product/catalogs`
        api: Option<String>,
    },
    /// Find operations for a task, best first
    Search {
        /// The task, in your own words
        #[arg(required = true)]
        words: Vec<String>,
        /// Search only the APIs whose id starts so
        #[arg(long)]
        api: Option<String>,
        /// Search only Admin or only Shopper operations
        #[arg(long, value_parser = ["admin", "shopper"])]
        auth_type: Option<String>,
        /// How many to show, up to 50
        #[arg(short = 'n', long, value_name = "N", default_value_t = 10)]
        limit: usize,
    },
    /// Show an operation's parameters, body, response and scopes
    Show {
        /// Its id, such as `product/products/getProduct`, or just `getCatalogs`
        operation: String,
    },
    /// Store the tenant's own contracts, with their prose and custom fields, for every later run
    Sync,
    /// Print TypeScript declarations for the globals and the loaded contracts
    Types,
}

pub async fn run(command: Command, context: &Context) -> Result<Exit, Failure> {
    let contracts = async || load(context).await.map(|contracts| contracts.catalog().clone());
    match command {
        Command::Sync => return sync::run(context).await,
        Command::List { api: None } => list_apis(&contracts().await?, context.json)?,
        Command::List { api } => list_operations(&contracts().await?, api, context.json)?,
        Command::Search { words, api, auth_type, limit } => {
            search(
                &contracts().await?,
                Filter { api, auth_type, outline: true },
                &words.join(" "),
                limit,
                context.json,
            )?;
        }
        Command::Show { operation } => show::run(&contracts().await?, &operation, context.json)?,
        Command::Types => terminal::print(&format!(
            "{GLOBALS}\n{}",
            scapi_spec::declarations(&contracts().await?).trim_end()
        ))?,
    }
    Ok(Exit::SUCCESS)
}

pub fn source_name(origin: Origin) -> &'static str {
    match origin {
        Origin::Builtin => "built-in",
        Origin::Synced => "synced",
        Origin::Live => "live",
        Origin::Local => "local",
    }
}

/// Discovery sends nothing, so a broken configuration only costs the project's own contracts.
async fn load(context: &Context) -> Result<Arc<Contracts>, Failure> {
    let config = context.configuration().map_err(|failure| terminal::warning(&failure.to_string())).ok();
    let contracts = context.engine.contracts(config.as_ref()).await?;
    contracts.warnings().iter().for_each(|warning| terminal::warning(warning));
    Ok(contracts)
}

fn view(catalog: &Catalog, filter: Filter) -> Result<View, Failure> {
    catalog.view(filter).map_err(|error| usage(error.to_string(), "`scapi-run spec list` shows the APIs."))
}

fn list_apis(catalog: &Catalog, json: bool) -> Result<(), Failure> {
    let operations = catalog.operations();
    let count = |id: &str| operations.iter().filter(|operation| operation.api == id).count();
    if json {
        let apis = serde_json::from_str(&view(catalog, Filter::default())?.apis_json());
        let mut apis: Vec<serde_json::Value> = apis.unwrap_or_default();
        for api in &mut apis {
            api["operations"] = api["id"].as_str().map(count).into();
        }
        return terminal::print_json(&apis);
    }
    let row = |id: &String| {
        let source = catalog.origin_of(id).map_or("", source_name);
        [printable(id).into_owned(), counted(count(id), "operation"), style(source).dim().to_string()]
    };
    terminal::print(&terminal::table(&catalog.api_ids().iter().map(row).collect::<Vec<_>>(), ""))
}

fn list_operations(catalog: &Catalog, api: Option<String>, json: bool) -> Result<(), Failure> {
    let view = view(catalog, Filter { api, ..Filter::default() })?;
    let mut operations = catalog.operations();
    operations.retain(|operation| view.find(&operation.path, &operation.method.to_lowercase()).is_some());
    if !json {
        return terminal::print(&terminal::table(
            &operations.iter().map(|operation| row(operation)).collect::<Vec<_>>(),
            "",
        ));
    }
    let entry = |operation: &Arc<Operation>| {
        serde_json::json!({
            "id": operation.call_id(),
            "api": operation.api,
            "method": operation.method.to_lowercase(),
            "path": operation.path,
            "operationId": operation.operation_id,
            "summary": operation.summary,
            "executable": operation.executable(),
        })
    };
    terminal::print_json(&operations.iter().map(entry).collect::<Vec<_>>())
}

fn search(catalog: &Catalog, filter: Filter, words: &str, limit: usize, json: bool) -> Result<(), Failure> {
    let hits = view(catalog, filter)?.search(words, limit);
    if json {
        return terminal::print_json(&hits);
    }
    let operations = catalog.operations();
    let found = hits.iter().filter_map(|hit| {
        operations.iter().find(|operation| {
            operation.path == hit.path && operation.method.eq_ignore_ascii_case(&hit.method)
        })
    });
    match found.map(|operation| row(operation)).collect::<Vec<_>>().as_slice() {
        [] => Err(Failure::new(Code::OperationNotFound, "No operation matches those words.").with_hint(
            "Name the thing and what to do with it. `scapi-run spec sync` adds the tenant's other APIs.",
        )),
        rows => terminal::print(&terminal::table(rows, "")),
    }
}

fn row(operation: &Operation) -> [String; 3] {
    let summary =
        operation.summary.as_deref().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    let remark = if operation.executable() { "" } else { " (not callable)" };
    let summary = format!("{}{remark}", console::truncate_str(&printable(&summary), 70, "…"));
    [operation.method.clone(), printable(&operation.call_id()).into_owned(), style(summary).dim().to_string()]
}
