//! Runs one program and reports how it went.

use std::path::Path;
use std::time::Duration;

use scapi_engine::{Code, Execution, Failure};

use super::attend::attend;
use super::context::Context;
use super::exit::{Exit, usage};
use super::flags::ProgramFlags;
use super::{deadline, files, terminal};

pub async fn run(flags: &ProgramFlags, context: &Context) -> Result<Exit, Failure> {
    if flags.file.as_deref().is_some_and(files::is_stdin) && flags.input.as_deref() == Some("@-") {
        return Err(usage(
            "The program and its input can't both come from standard input.",
            "Put one in a file.",
        ));
    }
    // The worker boots while the files are read.
    context.engine.warm_up();
    tokio::task::yield_now().await;
    let code = match (&flags.file, &flags.eval) {
        (Some(file), _) => files::read_program(file, context.engine.options().limits.max_program_bytes)?,
        (None, Some(code)) => code.clone(),
        (None, None) => {
            return Err(usage(
                "No program was given.",
                "Name a file, or - for standard input, or use -e CODE.",
            ));
        }
    };
    let input = flags.input.as_deref().map(files::read_input).transpose()?;
    let file = flags.file.as_deref().filter(|file| !files::is_stdin(file));
    let name = file.map_or("program".into(), Path::to_string_lossy);
    execute(Execution { code, input, ..Execution::default() }, &name, context).await
}

/// Runs a program with the terminal for its console and approvals. Errors call it `name`.
pub async fn execute(execution: Execution, name: &str, context: &Context) -> Result<Exit, Failure> {
    let outcome = attend(Execution { stream_logs: true, ..execution }, &context.engine).await?;
    if outcome.result.as_ref().is_err_and(|failure| failure.code == Code::ExecutionTimeout) {
        // Even the default limit, once reached, ends the wait for the output's readers.
        deadline::set_after(Duration::ZERO);
    }
    terminal::show_outcome(&outcome, name, context.json)?;
    let has_bad_writes = outcome.writes().is_some_and(|writes| writes.failed + writes.unknown > 0);
    Ok(match &outcome.result {
        Err(failure) => Exit::of(failure),
        Ok(_) if context.fail_on_writes && has_bad_writes => Exit::FAILED,
        Ok(_) => Exit::SUCCESS,
    })
}
