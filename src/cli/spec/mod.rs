//! `scapi-run spec`: the contracts, for people and editors.

mod json;
mod listing;
mod loaded;
mod schema;
mod show;
mod sync;

use scapi_engine::Failure;
use scapi_spec::Filter;

pub use self::listing::source_name;
use self::loaded::LoadedContracts;
use super::context::Context;
use super::exit::Exit;
use super::terminal;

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
    /// Show an operation's notes, parameters, body, response and scopes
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
    let (contracts, json) = (LoadedContracts::load(context), context.json);
    match command {
        Command::Sync => return sync::run(context).await,
        Command::List { api: None } => listing::list_apis(&contracts.await?, json)?,
        Command::List { api } => listing::list_operations(&contracts.await?, api, json)?,
        Command::Search { words, api, auth_type, limit } => {
            let filter = Filter { api, auth_type, outline: true };
            listing::search(&contracts.await?, filter, &words.join(" "), limit, json)?;
        }
        Command::Show { operation } => show::run(&contracts.await?, &operation, json)?,
        Command::Types => {
            let declarations = scapi_spec::declarations(&contracts.await?.catalog);
            terminal::print(&format!("{GLOBALS}\n{}", declarations.trim_end()))?;
        }
    }
    Ok(Exit::SUCCESS)
}
