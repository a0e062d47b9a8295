//! `scapi-run snippet`: saved programs.

use scapi_engine::snippets::Effect;
use scapi_engine::{Execution, Failure};

use super::context::Context;
use super::exit::Exit;
use super::{files, runner};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a snippet. One whose effect is `read` can't write
    Run {
        /// Such as `builtin/failed-job-triage`
        name: String,
        /// Its input: JSON, or @FILE
        #[arg(long, value_name = "JSON")]
        input: Option<String>,
    },
}

pub async fn run(command: Command, context: &Context) -> Result<Exit, Failure> {
    let Command::Run { name, input } = command;
    let snippet = context.engine.snippets().get(&name)?;
    let input = input.as_deref().map(files::read_input).transpose()?;
    snippet.check_input(input.as_ref().and_then(|input| serde_json::from_str(input.get()).ok()).as_ref())?;
    let reads_only = snippet.effect == Effect::Read;
    runner::execute(
        Execution { code: snippet.code, input, reads_only, ..Execution::default() },
        &name,
        context,
    )
    .await
}
