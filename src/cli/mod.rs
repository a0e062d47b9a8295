//! The command line.

mod arguments;
mod attend;
mod call;
mod changes;
mod context;
mod deadline;
mod demo;
mod doctor;
mod exit;
mod files;
mod flags;
mod log;
mod program;
mod runner;
mod snippet;
mod spec;
mod table;
mod terminal;

use std::process::ExitCode;
use std::time::Duration;

use clap::CommandFactory;
use nix::sys::signal::{SigSet, Signal};
use scapi_engine::{Code, Failure};

use self::arguments::{Arguments, Command};
use self::changes::{apply, plan, show, undo};
use self::context::{Context, Role};
use self::exit::Exit;
use self::program::Program;
use crate::mcp;

pub fn main() -> ExitCode {
    // Past `ulimit -f`, a write then fails with an error that we can show, instead of killing the process.
    let _ = SigSet::from(Signal::SIGXFSZ).thread_block();
    let arguments = Arguments::read();
    terminal::start_debug_log(arguments.shared.verbose);
    // One thread: every step here waits on a socket, and a hop between threads costs more than it does.
    let runtime = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => runtime,
        #[expect(clippy::print_stderr, reason = "queued output needs the runtime")]
        Err(error) => {
            eprintln!("error: {}: Can't start: {error}.", Code::WorkerUnavailable);
            return Exit::FAILED.into();
        }
    };
    arguments.shared.timeout.into_iter().for_each(deadline::set_after);
    let json = arguments.shared.json;
    let exit = runtime.block_on(async {
        let finished = dispatch(arguments).await;
        terminal::flush(finished.unwrap_or_else(|failure| terminal::report_failure(&failure, json))).await
    });
    // Waiting for a name lookup or a read of standard input could take any time.
    runtime.shutdown_background();
    exit.into()
}

async fn dispatch(arguments: Arguments) -> Result<Exit, Failure> {
    arguments.command.as_ref().map(|command| arguments.check_flags(command)).transpose()?;
    let Arguments { program, command, shared } = arguments;
    // A slip in the name of the output must not wait for the end of the work.
    table::Destination::of(&shared)?;
    let context = || Context::new(&shared, Role::Runner);
    let Some(command) = command else {
        let context = context()?;
        let run = async { runner::run(Program::of_flags(&program, &context).await?, &context).await };
        return context.closing(run).await;
    };
    match command {
        Command::Call(arguments) => {
            let context = context()?;
            context.closing(call::run(&arguments, &context)).await
        }
        Command::Plan(arguments) => {
            let context = Context::new(&shared, Role::Planner)?;
            context.closing(plan::run(&arguments, &context)).await
        }
        Command::Show(arguments) => show::run(&arguments, &context()?).await,
        Command::Apply(arguments) => {
            let context = Context::new(&shared, Role::Applier)?;
            context.closing(apply::run(&arguments, &context)).await
        }
        Command::Undo(arguments) => {
            let context = Context::new(&shared, Role::Applier)?;
            context.closing(undo::run(&arguments, &context)).await
        }
        Command::Mcp(_) if shared.json => {
            Err(exit::usage("`mcp` takes no --json.", "Its output is always JSON."))
        }
        Command::Mcp(arguments) => {
            let context = Context::new(&shared, Role::Server)?;
            context.engine.warm_up();
            let served = mcp::serve(context.engine.clone(), arguments).await;
            // A host that has left may never read the rest of standard error.
            deadline::set_after(Duration::ZERO);
            served.map(|()| Exit::SUCCESS)
        }
        Command::Spec(command) => spec::run(command, &context()?).await,
        Command::Snippet(command) => {
            let context = context()?;
            context.closing(snippet::run(command, &context)).await
        }
        Command::Log(arguments) => log::run(&arguments, &context()?).await,
        Command::Doctor => {
            let context = context()?;
            context.closing(doctor::run(&context)).await
        }
        Command::Demo(arguments) if arguments.reset => demo::reset(&context()?),
        Command::Demo(arguments) => demo::run(&arguments, shared.json).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "scapi-run", &mut script);
            terminal::print(String::from_utf8_lossy(&script).trim_end()).map(|()| Exit::SUCCESS)
        }
    }
}
