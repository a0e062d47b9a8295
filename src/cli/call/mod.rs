//! `scapi-run call`: one request, with no program to write. A small built-in program sends it, so that policy,
//! dry runs, the journal and undo treat it like any other.

use scapi_engine::{Code, Execution, Failure, Outcome};
use serde_json::value::to_raw_value;
use serde_json::{Map, Value, json};

use super::context::Context;
use super::exit::{Exit, usage};
use super::program::Program;
use super::table::Destination;
use super::{files, runner, terminal};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    scapi-run call product/products/getProduct productId=SKU-00001\n  \
    scapi-run call updateProduct productId=SKU-00001 --body '{\"brand\": \"Acme\"}'\n  \
    scapi-run call getOrders status=new --paginate --output orders.xlsx")]
pub struct Arguments {
    /// An operation's id, as `spec search` gives it
    operation: String,
    /// A value for a {placeholder} of the path, or else a query parameter. Repeat a name for a list
    #[arg(value_name = "NAME=VALUE", value_parser = parse_parameter)]
    parameters: Vec<(String, String)>,
    /// The request's body: JSON, @FILE, or @- for standard input
    #[arg(long, value_name = "JSON")]
    body: Option<String>,
    /// A header, such as 'accept-language: de'. Repeatable
    #[arg(short = 'H', long = "header", value_name = "NAME:VALUE", value_parser = parse_header)]
    headers: Vec<(String, String)>,
    /// Fetch every page of a list or search, and give all items as one list
    #[arg(long)]
    paginate: bool,
}

pub async fn run(arguments: &Arguments, context: &Context) -> Result<Exit, Failure> {
    context.boot_worker().await;
    let body = arguments.body.as_deref().map(|body| files::read_json("--body", body)).transpose()?;
    let (params, query) = split_parameters(arguments, &path_template(&arguments.operation, context).await?)?;
    let destination = Destination::of(&context.flags)?;
    let input = json!({
        "operation": arguments.operation,
        "params": params,
        "query": query,
        "headers": arguments.headers.iter().map(|(name, value)| (name.clone(), json!(value))).collect::<Map<_, _>>(),
        "bodyJson": body.as_ref().map(|body| body.get()),
        "paginates": arguments.paginate,
        "givesRows": destination.is_some(),
    });
    let code = include_str!("program.js").to_owned();
    let execution = Execution { code, input: to_raw_value(&input).ok(), ..Execution::default() };
    let mut outcome = runner::run_to_end(Program::new("call", execution), context).await?;
    // A line of our own program would only distract.
    if let Err(failure) = &mut outcome.result {
        failure.location = None;
    }
    let was_refused = outcome.result.is_ok() && was_refused(&outcome);
    let has_no_body = outcome.result.as_ref().is_ok_and(|body| body.get() == "null");
    let exit = if has_no_body && !context.json {
        terminal::show_outcome(&outcome, "call", false).map(|()| runner::exit_of(&outcome, context))?
    } else {
        // An error's body must not take the place of a good file.
        runner::report(outcome, "call", destination.filter(|_| !was_refused), context).await?
    };
    Ok(if was_refused { Exit::FAILED } else { exit })
}

fn was_refused(outcome: &Outcome) -> bool {
    outcome
        .operations
        .last()
        .and_then(|call| call.http_status)
        .is_some_and(|status| !(200..300).contains(&status))
}

async fn path_template(id: &str, context: &Context) -> Result<String, Failure> {
    let contracts = context.engine.contracts(Some(&context.configuration()?)).await?;
    let operation = contracts.catalog().operation(id).map_err(|not_found| {
        let hint =
            not_found.hint.unwrap_or_else(|| "`scapi-run spec search WORDS` finds operations.".to_owned());
        Failure::new(Code::OperationNotFound, not_found.message).with_hint(hint)
    })?;
    Ok(operation.path.clone())
}

type Members = Map<String, Value>;

/// Those of the path, and those of the query.
fn split_parameters(arguments: &Arguments, path_template: &str) -> Result<(Members, Members), Failure> {
    let (mut params, mut query) = (Map::new(), Map::new());
    for (name, value) in &arguments.parameters {
        if path_template.contains(&format!("{{{name}}}")) {
            if params.insert(name.clone(), json!(value)).is_some() {
                return Err(usage(
                    format!("{name} is given twice."),
                    "It is a part of the path, so give it once.",
                ));
            }
            continue;
        }
        match query.get_mut(name) {
            Some(Value::Array(values)) => values.push(json!(value)),
            Some(first) => *first = json!([first, value]),
            None => drop(query.insert(name.clone(), json!(value))),
        }
    }
    let placeholders = path_template.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    let mut missing = placeholders.filter(|name| *name != "organizationId" && !params.contains_key(*name));
    if let Some(name) = missing.next() {
        return Err(usage(
            format!("{} needs a value for {name}.", arguments.operation),
            format!("Add {name}=VALUE."),
        ));
    }
    Ok((params, query))
}

fn parse_parameter(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(name, _)| !name.is_empty());
    pair.map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("write it as productId=SKU-00001")
}

fn parse_header(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once(':').map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()));
    pair.ok_or("write it as 'accept-language: de'")
}
