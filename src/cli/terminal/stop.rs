//! Ends a step that sends no write, when Ctrl-C comes or the time is up.

use scapi_engine::{Code, Failure};
use tokio::time::timeout;

use super::print::interrupted;
use crate::cli::deadline;

pub async fn unless_interrupted<T>(step: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    tokio::select! {
        biased;
        () = interrupted()? => Err(cancelled()),
        ending = step => ending,
    }
}

/// The same, and within `--timeout`.
pub async fn unless_stopped<T>(step: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let late = |_| Failure::new(Code::ExecutionTimeout, "The time was up.").with_hint("Raise --timeout.");
    unless_interrupted(async { timeout(deadline::time_left(), step).await.map_err(late)? }).await
}

pub fn cancelled() -> Failure {
    Failure::new(Code::ExecutionCancelled, "The command was interrupted.")
}
