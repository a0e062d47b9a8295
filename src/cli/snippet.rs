//! `scapi-run snippet`: saved programs.

use console::style;
use scapi_engine::snippets::{Effect, Listing, Snippet};
use scapi_engine::text::printable;
use scapi_engine::{Code, Execution, Failure};
use serde_json::json;

use super::context::Context;
use super::exit::{Exit, usage};
use super::{files, runner, terminal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the built-in snippets and your own
    List,
    /// Show a snippet's input schema and code
    Show {
        /// Such as `builtin/failed-job-triage`
        name: String,
    },
    /// Run a snippet. One whose effect is `read` can't write
    Run {
        /// Such as `builtin/failed-job-triage`
        name: String,
        /// Its input: JSON, or @FILE
        #[arg(long, value_name = "JSON", default_value = "{}", allow_negative_numbers = true)]
        input: String,
    },
    /// Remove one of your own snippets
    Rm {
        /// Such as `user/stock-report`
        name: String,
    },
}

pub async fn run(command: Command, context: &Context) -> Result<Exit, Failure> {
    let snippets = context.engine.snippets();
    match command {
        Command::List => list(&snippets.list(), context.json)?,
        Command::Show { name } if context.json => terminal::print_json(&snippets.get(&name)?)?,
        Command::Show { name } => terminal::print(&describe(&snippets.get(&name)?))?,
        Command::Run { name, input } => return execute(snippets.get(&name)?, &input, context).await,
        Command::Rm { name } => remove(&name, context)?,
    }
    Ok(Exit::SUCCESS)
}

fn list(listing: &Listing, json: bool) -> Result<(), Failure> {
    listing.warnings.iter().for_each(|warning| terminal::warning(warning));
    let snippets = listing.snippets.iter();
    if json {
        let summary = |Snippet { name, description, effect, .. }: &Snippet| json!({"name": name, "description": description, "effect": effect});
        return terminal::print_json(&snippets.map(summary).collect::<Vec<_>>());
    }
    let header = ["NAME", "EFFECT", "DESCRIPTION"].map(|title| style(title).bold().to_string());
    let row = |snippet: &Snippet| {
        [&snippet.name, snippet.effect.as_str(), &snippet.description]
            .map(|cell| printable(cell).into_owned())
    };
    terminal::print(&terminal::table(&[header].into_iter().chain(snippets.map(row)).collect::<Vec<_>>(), ""))
}

fn describe(snippet: &Snippet) -> String {
    let section = |title: &str, text: &str| {
        format!(
            "{}\n  {}",
            style(title).bold(),
            terminal::escape_lines(text.trim_end()).replace('\n', "\n  ")
        )
    };
    let saved =
        snippet.saved_at.as_ref().map(|time| format!(", saved {}", printable(time))).unwrap_or_default();
    let title = format!("{} ({}{saved})", snippet.name, snippet.effect.as_str());
    let schema = format!("{:#}", snippet.input_schema);
    [section(&title, &snippet.description), section("Input", &schema), section("Code", &snippet.code)]
        .join("\n\n")
}

async fn execute(snippet: Snippet, input: &str, context: &Context) -> Result<Exit, Failure> {
    // The worker boots while the input is checked.
    context.engine.warm_up();
    tokio::task::yield_now().await;
    let input = files::read_input(input)?;
    let value = serde_json::from_str(input.get())
        .map_err(|error| Failure::new(Code::SnippetInput, format!("The input can't be checked: {error}.")))?;
    snippet.check_input(Some(&value))?;
    let reads_only = snippet.effect == Effect::Read;
    let execution = Execution { code: snippet.code, input: Some(input), reads_only, ..Execution::default() };
    runner::execute(execution, &snippet.name, context).await
}

fn remove(name: &str, context: &Context) -> Result<(), Failure> {
    // Whoever passes one of these expects nothing to be lost.
    let options = context.engine.options();
    if options.dry_run || options.launch.read_only {
        let message = "`snippet rm` deletes a file, so it can't take --dry-run or --read-only.";
        return Err(usage(message, "Leave out the flag."));
    }
    context.engine.snippets().remove(name)?;
    if context.json {
        return terminal::print_json(&json!({"name": name, "removed": true}));
    }
    terminal::note(&format!("Removed {name}."));
    Ok(())
}
