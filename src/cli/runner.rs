//! Runs one program and reports how it went.

use std::time::Duration;

use scapi_engine::{Code, Execution, Failure, Outcome};

use super::attend::attend;
use super::context::Context;
use super::exit::Exit;
use super::program::Program;
use super::{deadline, terminal};

pub async fn run(program: Program, context: &Context) -> Result<Exit, Failure> {
    let name = program.name.clone();
    let outcome = run_to_end(program, context).await?;
    terminal::show_outcome(&outcome, &name, context.json)?;
    Ok(exit_of(&outcome, context))
}

/// Runs a program with the terminal for its console and approvals.
pub async fn run_to_end(program: Program, context: &Context) -> Result<Box<Outcome>, Failure> {
    let outcome = attend(Execution { stream_logs: true, ..program.execution }, &context.engine).await?;
    if outcome.result.as_ref().is_err_and(|failure| failure.code == Code::ExecutionTimeout) {
        // Even the default limit, once reached, ends the wait for the output's readers.
        deadline::set_after(Duration::ZERO);
    }
    Ok(outcome)
}

pub fn exit_of(outcome: &Outcome, context: &Context) -> Exit {
    let has_bad_writes = outcome.writes().is_some_and(|writes| writes.failed + writes.unknown > 0);
    match &outcome.result {
        Err(failure) => Exit::of(failure),
        Ok(_) if context.flags.fail && has_bad_writes => Exit::FAILED,
        Ok(_) => Exit::SUCCESS,
    }
}
