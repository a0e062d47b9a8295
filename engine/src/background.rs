//! Keeps disk access and large parses off the thread that holds deadlines and answers other callers.

/// Parsing this much takes well under a millisecond, which is less than moving it to a thread would.
const SMALL_BYTES: usize = 64 * 1024;

/// Does `work` on a thread that may block.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and drops the waiting task next.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// Does `work`, which parses `bytes` of text: at once if that is little, and else on another thread.
pub(crate) async fn parsing<T: Send + 'static>(bytes: usize, work: impl FnOnce() -> T + Send + 'static) -> T {
    if bytes <= SMALL_BYTES { work() } else { blocking(work).await }
}
