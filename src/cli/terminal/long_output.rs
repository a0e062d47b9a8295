//! Prints output of any length, no faster than its reader takes it.

use scapi_engine::{Code, Failure};
use serde::Serialize;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::print::{check_stdout, json_text};
use super::stop::{cancelled, unless_stopped};
use crate::output::stdout;

/// Standard output, for a thread that may block.
pub struct LongOutput {
    runtime: Handle,
    abandoned: CancellationToken,
    json_items: usize,
}

impl LongOutput {
    /// `text` must be escaped already, and gets no newline.
    pub fn write(&mut self, text: String) -> Result<(), Failure> {
        self.runtime.block_on(self.abandoned.run_until_cancelled(stdout().room())).ok_or_else(cancelled)?;
        check_stdout()?;
        stdout().write(text);
        Ok(())
    }

    /// The next item of a JSON array, whose brackets the caller writes.
    pub fn write_json_item(&mut self, item: &impl Serialize) -> Result<(), Failure> {
        let separator = if self.json_items == 0 { "" } else { "," };
        self.json_items += 1;
        self.write(format!("{separator}{}", json_text(item)))
    }
}

/// Runs `produce` on a thread of its own, until it ends, Ctrl-C comes or `--timeout` is over.
pub async fn print_long<T: Send + 'static>(
    produce: impl FnOnce(&mut LongOutput) -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    let mut output =
        LongOutput { runtime: Handle::current(), abandoned: CancellationToken::new(), json_items: 0 };
    let _abandon = output.abandoned.clone().drop_guard();
    let producer = tokio::task::spawn_blocking(move || produce(&mut output));
    let broke = |_| Failure::new(Code::StorageFailed, "The output is incomplete.");
    unless_stopped(async { producer.await.map_err(broke)? }).await
}
