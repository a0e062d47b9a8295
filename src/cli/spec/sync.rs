//! `scapi-run spec sync`.

use scapi_engine::text::printable;
use scapi_engine::{Code, Failure};

use super::json::{SyncFailureJson, SyncedJson};
use crate::cli::context::Context;
use crate::cli::exit::{Exit, usage};
use crate::cli::terminal::{self, StatusLine, counted};

pub async fn run(context: &Context) -> Result<Exit, Failure> {
    if context.engine.options().simulated {
        return Err(usage(
            "--demo keeps nothing between runs, so there is nothing to sync.",
            "To try syncing, serve the simulated tenant with `scapi-run demo`.",
        ));
    }
    let config = context.configuration()?;
    config.warnings.iter().for_each(|warning| terminal::warning(warning));
    let status = StatusLine::default();
    let progress =
        move |done: usize, total: usize| status.show(&format!("Fetching contracts: {done} of {total}"));
    let interrupted = terminal::interrupted()?;
    let synced = tokio::select! {
        synced = context.engine.sync(&config, progress) => synced?,
        () = interrupted => return Err(Failure::new(Code::ExecutionCancelled, "Interrupted. The stored contracts are as they were.")),
    };
    if context.json {
        let failures =
            synced.failures.iter().map(|one| SyncFailureJson { api: &one.api, error: &one.error }).collect();
        terminal::print_json(&SyncedJson { path: &synced.path, apis: &synced.apis, failures })?;
    } else {
        for failure in &synced.failures {
            terminal::warning(&format!(
                "{} was not fetched; any earlier copy stays. {}",
                failure.api, failure.error
            ));
        }
        let path = synced.path.to_string_lossy();
        terminal::print(&format!(
            "Stored {} in {}",
            counted(synced.apis.len(), "contract"),
            printable(&path)
        ))?;
    }
    Ok(if synced.failures.is_empty() { Exit::SUCCESS } else { Exit::FAILED })
}
