//! The signals that ask us to stop.

use std::io;
use std::sync::LazyLock;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// `timeout` and some wrappers deliver one signal twice: to the process, and to its group.
const SAME_REQUEST_WITHIN: Duration = Duration::from_millis(100);

static EVER_SIGNALLED: LazyLock<CancellationToken> = LazyLock::new(CancellationToken::new);

/// Completes at the first Ctrl-C or SIGTERM after this call. From now on, neither kills the process.
pub fn stop_requested() -> io::Result<impl Future<Output = ()> + use<>> {
    let remembered = next_signal()?;
    tokio::spawn(async {
        remembered.await;
        EVER_SIGNALLED.cancel();
    });
    next_signal()
}

/// Like [`stop_requested`], but a signal that came after any earlier call counts too.
pub fn stop_ever_requested() -> io::Result<impl Future<Output = ()> + use<>> {
    stop_requested().map(|_| EVER_SIGNALLED.cancelled())
}

/// Completes at the next Ctrl-C or SIGTERM. It is for the time after [`stop_requested`] has completed.
pub async fn stop_requested_again() {
    tokio::time::sleep(SAME_REQUEST_WITHIN).await;
    match next_signal() {
        Ok(signalled) => signalled.await,
        Err(_) => std::future::pending().await,
    }
}

fn next_signal() -> io::Result<impl Future<Output = ()> + use<>> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
