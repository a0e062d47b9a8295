//! The command line.

mod arguments;
mod context;
mod demo;
mod doctor;
mod exit;
mod files;
mod flags;
mod log;
mod runner;
mod snippet;
mod spec;
mod terminal;

use std::process::ExitCode;

use clap::CommandFactory;
use scapi_engine::{Code, Failure};

use self::arguments::{Arguments, Command};
use self::context::{Context, Role};
use self::exit::Exit;
use crate::mcp;

pub fn main() -> ExitCode {
    let arguments = Arguments::read();
    terminal::start_debug_log();
    let json = arguments.shared.json;
    // One thread: every step here waits on a socket, and a hop between threads costs more than it does.
    let finished = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => {
            let finished = runtime.block_on(dispatch(arguments));
            // Waiting for a name lookup or a read of standard input could take any time.
            runtime.shutdown_background();
            finished
        }
        Err(error) => Err(Failure::new(Code::WorkerUnavailable, format!("Can't start: {error}."))),
    };
    finished.unwrap_or_else(|failure| terminal::report_failure(&failure, json)).into()
}

async fn dispatch(arguments: Arguments) -> Result<Exit, Failure> {
    let Arguments { program, command, shared } = arguments;
    let context = || Context::new(&shared, Role::Runner);
    let Some(command) = command else {
        let context = context()?;
        return context.closing(runner::run(&program, &context)).await;
    };
    if program.is_given() {
        return Err(exit::usage(
            "A program and its --input can't go with a subcommand.",
            "Give one or the other.",
        ));
    }
    if shared.fail && !matches!(command, Command::Snippet(snippet::Command::Run { .. })) {
        return Err(exit::usage("--fail goes only with a program or `snippet run`.", "Leave it out."));
    }
    match command {
        Command::Mcp(_) if shared.json => {
            Err(exit::usage("`mcp` takes no --json.", "Its output is always JSON."))
        }
        Command::Mcp(arguments) => {
            let context = Context::new(&shared, Role::Server)?;
            context.engine.warm_up();
            mcp::serve(context.engine.clone(), arguments).await.map(|()| Exit::SUCCESS)
        }
        Command::Spec(command) => spec::run(command, &context()?).await,
        Command::Snippet(command) => {
            let context = context()?;
            context.closing(snippet::run(command, &context)).await
        }
        Command::Log(arguments) => log::run(&arguments, &context()?),
        Command::Doctor => {
            let context = context()?;
            context.closing(doctor::run(&context)).await
        }
        Command::Demo(arguments) => demo::run(&arguments, shared.json).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "scapi-run", &mut script);
            terminal::print(String::from_utf8_lossy(&script).trim_end()).map(|()| Exit::SUCCESS)
        }
    }
}
