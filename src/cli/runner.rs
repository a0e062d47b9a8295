//! Runs one program and reports how it went.

use std::path::{Path, PathBuf};
use std::pin::pin;

use scapi_engine::{Event, Execution, Failure, Outcome};

use super::context::Context;
use super::exit::{Exit, usage};
use super::files;
use super::terminal::{self, Progress};
use crate::envelope::Envelope;

#[derive(clap::Args)]
#[group(id = "program")]
pub struct Arguments {
    /// A JavaScript or TypeScript file, or - for standard input
    #[arg(conflicts_with = "eval")]
    file: Option<PathBuf>,
    /// The program itself
    #[arg(short, long, value_name = "CODE", allow_hyphen_values = true)]
    eval: Option<String>,
    /// The program's `input`: JSON, or @FILE
    #[arg(long, value_name = "JSON", allow_negative_numbers = true)]
    input: Option<String>,
}

impl Arguments {
    pub fn is_given(&self) -> bool {
        self.file.is_some() || self.eval.is_some() || self.input.is_some()
    }
}

pub async fn run(arguments: &Arguments, context: &Context) -> Result<Exit, Failure> {
    if arguments.file.as_deref().is_some_and(files::is_stdin) && arguments.input.as_deref() == Some("@-") {
        return Err(usage(
            "The program and its input can't both come from standard input.",
            "Put one in a file.",
        ));
    }
    // The worker boots while the files are read.
    context.engine.warm_up();
    tokio::task::yield_now().await;
    let code = match (&arguments.file, &arguments.eval) {
        (Some(file), _) => files::read_program(file, context.engine.options().limits.max_program_bytes)?,
        (None, Some(code)) => code.clone(),
        (None, None) => {
            return Err(usage(
                "No program was given.",
                "Name a file, or - for standard input, or use -e CODE.",
            ));
        }
    };
    let input = arguments.input.as_deref().map(files::read_input).transpose()?;
    let file = arguments.file.as_deref().filter(|file| !files::is_stdin(file));
    let name = file.map_or("program".into(), Path::to_string_lossy);
    execute(Execution { code, input, ..Execution::default() }, &name, context).await
}

/// Runs a program with the terminal for its console and approvals. Errors call it `name`.
pub async fn execute(execution: Execution, name: &str, context: &Context) -> Result<Exit, Failure> {
    let outcome = attend(Execution { stream_logs: true, ..execution }, context).await?;
    if context.json {
        terminal::print_json_text(&Envelope::of_execution(&outcome).to_json())?;
    } else {
        report(&outcome, name)?;
    }
    Ok(outcome.result.as_ref().map_or_else(Exit::of, |_| Exit::SUCCESS))
}

async fn attend(execution: Execution, context: &Context) -> Result<Box<Outcome>, Failure> {
    let mut interrupted = pin!(futures_util::FutureExt::fuse(terminal::interrupted()?));
    let mut run = context.engine.start(execution);
    let monitor = run.monitor();
    let mut progress = Progress::new();
    loop {
        tokio::select! {
            () = &mut interrupted => monitor.cancel(),
            () = progress.due() => progress.show(monitor.progress()),
            event = run.next() => match event {
                Event::Log(level, line) => progress.around(|| terminal::console_line(level, &line)),
                Event::Approval(approval) => {
                    progress.clear();
                    tokio::select! {
                        () = terminal::ask(approval) => {}
                        () = &mut interrupted => monitor.cancel(),
                    }
                }
                Event::Finished(outcome) => return Ok(outcome),
            },
        }
    }
}

fn report(outcome: &Outcome, name: &str) -> Result<(), Failure> {
    outcome.warnings.iter().for_each(|warning| terminal::warning(warning));
    if let Some(plan) = &outcome.plan {
        terminal::show_plan(plan);
    }
    match &outcome.result {
        Ok(result) => terminal::print_json_text(result.get()),
        Err(failure) => {
            terminal::show_failed_run(failure, outcome, name);
            Ok(())
        }
    }
}
