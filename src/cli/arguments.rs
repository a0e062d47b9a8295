//! The commands, and which flags each one takes. To add one, list it here and in `dispatch`.

use std::path::Path;

use clap::{CommandFactory, Parser, Subcommand};
use scapi_engine::Failure;

use super::changes::{apply, plan, show, undo};
use super::exit::usage;
use super::flags::{DemoFlags, ProgramFlags, SharedFlags};
use super::{call, log, snippet, spec};
use crate::mcp;

/// Run JavaScript or TypeScript against the Salesforce B2C Commerce API, in a disposable, confined V8
#[derive(Parser)]
#[command(name = "scapi-run", version, arg_required_else_help = true, max_term_width = 110)]
#[command(override_usage = "scapi-run [OPTIONS] <FILE | - | -e CODE>\n       scapi-run [OPTIONS] <COMMAND>")]
#[command(after_help = "Try it without a store:\n  \
    scapi-run --demo -e 'await spec.search(\"take a product offline\")'\n\n\
    Exit codes: 0 returned, 1 failed, 2 usage or configuration, 3 refused, 4 a limit, 130 interrupted.")]
pub struct Arguments {
    #[command(flatten)]
    pub program: ProgramFlags,
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub shared: SharedFlags,
}

#[derive(Subcommand)]
pub enum Command {
    /// Save what a program would write as a plan, and send none of it
    Plan(plan::Arguments),
    /// Show a plan: its summary, and its writes
    Show(show::Arguments),
    /// Send a plan's writes, after one question. Applying again resumes
    Apply(apply::Arguments),
    /// Put back what a run or an apply changed
    Undo(undo::Arguments),
    /// Send one request, and print the body of its answer
    Call(call::Arguments),
    /// Serve the MCP tools, on standard streams unless --http is given
    Mcp(mcp::Arguments),
    /// Find operations, fetch the tenant's contracts, or write types for an editor
    #[command(subcommand)]
    Spec(spec::Command),
    /// List, show, run or remove saved programs
    #[command(subcommand)]
    Snippet(snippet::Command),
    /// Show what past runs sent, or what they changed
    Log(log::Arguments),
    /// Check the configuration, policy, credentials and confinement
    Doctor,
    /// Serve the simulated tenant
    Demo(DemoFlags),
    /// Print a completion script
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
}

/// Commands that came after the first release, in which each of these words named a program's file.
const LATER_COMMANDS: [&str; 5] = ["plan", "show", "apply", "undo", "call"];

/// The command line of a run, which has no command.
#[derive(Parser)]
struct RunArguments {
    #[command(flatten)]
    program: ProgramFlags,
    #[command(flatten)]
    shared: SharedFlags,
}

impl Arguments {
    /// Like `parse`, but a subcommand's help leaves out the shared flags that do nothing for it.
    pub fn read() -> Self {
        Self::for_file_named_like_command().map_or_else(Self::try_parse, Ok).unwrap_or_else(|error| {
            let mut command = Self::command();
            command.build();
            let command = command.mut_subcommands(|subcommand| {
                let name = subcommand.get_name().to_owned();
                subcommand.mut_args(|flag| {
                    let applies = match name.as_str() {
                        _ if !takes(&name, flag.get_id().as_str()) => false,
                        "log" => ["json", "instance", "demo", "dry_run", "read_only"]
                            .contains(&flag.get_id().as_str()),
                        "demo" => flag.get_id() == "json",
                        "mcp" => flag.get_id() != "json",
                        other => other != "completions",
                    };
                    if flag.is_global_set() && !applies { flag.hide(true) } else { flag }
                })
            });
            command.try_get_matches().err().unwrap_or(error).exit()
        })
    }

    /// With no operand, `scapi-run plan` still runs the file `plan`, if there is one.
    fn for_file_named_like_command() -> Option<Self> {
        let is_such_file =
            |name: &Path| LATER_COMMANDS.iter().any(|word| name.as_os_str() == *word) && name.is_file();
        std::env::args_os().find(|word| is_such_file(Path::new(word)))?;
        let RunArguments { program, shared } = RunArguments::try_parse().ok()?;
        program.file.as_deref().is_some_and(is_such_file).then_some(Self { program, command: None, shared })
    }

    /// Refuses what `command` would ignore, though whoever gave it relies on it.
    pub fn check_flags(&self, command: &Command) -> Result<(), Failure> {
        if self.program.is_given() {
            return Err(usage(
                "A program and its --input can't go with a subcommand.",
                "Give one or the other.",
            ));
        }
        let name = match command {
            Command::Snippet(snippet::Command::Run { .. }) => "snippet",
            Command::Call(_) => "call",
            Command::Plan(_) => "plan",
            Command::Show(_) => "show",
            Command::Apply(_) => "apply",
            Command::Undo(_) => "undo",
            _ => "",
        };
        let flags = [
            ("fail", self.shared.fail, "a program, `snippet run` or `call`"),
            ("yes", self.shared.yes, "a program, `snippet run`, `call`, `apply` or `undo`"),
            (
                "output",
                self.shared.output.is_some(),
                "a program, `snippet run`, `call`, `plan`, `show`, `apply` or `undo`",
            ),
            ("format", self.shared.format.is_some(), "a program, `snippet run`, `call` or `show`"),
        ];
        match flags.iter().find(|(flag, is_given, _)| *is_given && !takes(name, flag)) {
            Some((flag, _, places)) => {
                Err(usage(format!("--{flag} goes only with {places}."), "Leave it out."))
            }
            None => Ok(()),
        }
    }
}

/// Whether a command can take a flag that most can't.
fn takes(command: &str, flag: &str) -> bool {
    match flag {
        "fail" => matches!(command, "snippet" | "plan" | "call"),
        "yes" => matches!(command, "snippet" | "plan" | "call" | "apply" | "undo"),
        "output" => matches!(command, "snippet" | "plan" | "call" | "apply" | "undo" | "show"),
        "format" => matches!(command, "snippet" | "call" | "show"),
        _ => true,
    }
}
