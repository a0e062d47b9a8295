//! `scapi-run snippet`: saved programs.

mod show;

use scapi_engine::Failure;

use super::context::Context;
use super::exit::{Exit, usage};
use super::program::Program;
use super::runner;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the built-in snippets and your own
    List,
    /// Show a snippet's input schema and code
    Show {
        /// Such as `builtin/failed-job-triage`
        name: String,
    },
    /// Run a snippet. One whose effect is `read` can't write. `plan --snippet NAME` plans it instead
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
        Command::List => show::list(&snippets.list(), context.json)?,
        Command::Show { name } => show::snippet(&snippets.get(&name)?, context.json)?,
        Command::Run { name, input } => {
            return runner::run(Program::of_snippet(&name, Some(&input), context).await?, context).await;
        }
        Command::Rm { name } => remove(&name, context)?,
    }
    Ok(Exit::SUCCESS)
}

fn remove(name: &str, context: &Context) -> Result<(), Failure> {
    // Whoever passes one of these expects nothing to be lost.
    let options = context.engine.options();
    if options.dry_run || options.launch.read_only {
        let message = "`snippet rm` deletes a file, so it can't take --dry-run or --read-only.";
        return Err(usage(message, "Leave out the flag."));
    }
    context.engine.snippets().remove(name)?;
    show::removed(name, context.json)
}
