//! The commands, and which flags each one takes. To add one, list it here and in `dispatch`.

use clap::{CommandFactory, Parser, Subcommand};

use super::flags::{DemoFlags, ProgramFlags, SharedFlags};
use super::{log, snippet, spec};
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
    /// Serve the MCP tools, on standard streams unless --http is given
    Mcp(mcp::Arguments),
    /// Find operations, fetch the tenant's contracts, or write types for an editor
    #[command(subcommand)]
    Spec(spec::Command),
    /// List, show, run or remove saved programs
    #[command(subcommand)]
    Snippet(snippet::Command),
    /// Show what past runs sent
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

impl Arguments {
    /// Like `parse`, but a subcommand's help leaves out the shared flags that do nothing for it.
    pub fn read() -> Self {
        Self::try_parse().unwrap_or_else(|error| {
            let mut command = Self::command();
            command.build();
            let command = command.mut_subcommands(|subcommand| {
                let name = subcommand.get_name().to_owned();
                subcommand.mut_args(|flag| {
                    let applies = match name.as_str() {
                        _ if flag.get_id() == "fail" => name == "snippet",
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
}
