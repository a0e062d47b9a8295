//! `scapi-run spec sync`.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use scapi_engine::text::printable;
use scapi_engine::{Code, Failure};

use crate::cli::context::Context;
use crate::cli::exit::{Exit, usage};
use crate::cli::terminal::{self, counted};

pub async fn run(context: &Context) -> Result<Exit, Failure> {
    if context.engine.options().simulated {
        return Err(usage(
            "--demo keeps nothing between runs, so there is nothing to sync.",
            "To try syncing, serve the simulated tenant with `scapi-run demo`.",
        ));
    }
    let config = context.configuration()?;
    config.warnings.iter().for_each(|warning| terminal::warning(warning));
    let style = ProgressStyle::with_template("Fetching contracts {bar:30} {pos}/{len}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    let progress = move |done: usize, total: usize| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    };
    let interrupted = terminal::interrupted()?;
    let synced = tokio::select! {
        synced = context.engine.sync(&config, progress) => synced?,
        () = interrupted => return Err(Failure::new(Code::ExecutionCancelled, "Interrupted. The stored contracts are as they were.")),
    };
    if context.json {
        terminal::print_json(&synced)?;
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
