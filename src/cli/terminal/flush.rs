//! Waits for the readers of the output before the process ends.

use std::time::Duration;

use scapi_engine::{Code, Failure};
use tokio::time::{sleep, timeout};

use super::outcome::report_failure;
use super::print::{check_stdout, interrupted};
use crate::cli::deadline;
use crate::cli::exit::Exit;
use crate::output::{stderr, stdout};

/// What a reader still gets after the deadline or a signal, since that is when the report is printed.
const GRACE: Duration = Duration::from_secs(1);
/// For the message that standard output is incomplete.
const LAST_MESSAGE_GRACE: Duration = Duration::from_millis(200);

/// Returns `exit`, unless standard output didn't take all that was printed.
pub async fn flush(exit: Exit) -> Exit {
    let gave_up = tokio::select! {
        biased;
        _ = async { tokio::join!(stdout().written(), stderr().written()) } => None,
        reason = reason_to_give_up() => Some(reason),
    };
    let Some(failure) = check_stdout().err().or(gave_up.filter(|_| !stdout().is_written())) else {
        return exit;
    };
    let exit = report_failure(&failure, false);
    let _ = timeout(LAST_MESSAGE_GRACE, stderr().written()).await;
    exit
}

async fn reason_to_give_up() -> Failure {
    let signalled = async {
        interrupted().ok()?.await;
        Some(())
    };
    let (code, cause) = tokio::select! {
        biased;
        Some(()) = signalled => (Code::ExecutionCancelled, "a signal came"),
        () = sleep(deadline::time_left()) => (Code::ExecutionTimeout, "the time was up"),
    };
    sleep(GRACE).await;
    Failure::new(code, format!("The output is incomplete: {cause} before its reader had taken all of it."))
        .with_hint("What was sent stands, and `scapi-run log` lists it. Redirect the output to a file.")
}
