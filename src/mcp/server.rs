//! What all callers share, and how it ends.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use scapi_engine::Engine;

use super::caller::CallerState;
use super::tools::definition::ToolDefinition;

/// How long clients get to take the replies that say what their stopped runs had sent.
const LAST_REPLIES: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub struct Server {
    pub engine: Engine,
    pub tools: Arc<[ToolDefinition]>,
    callers: Arc<Mutex<Vec<Arc<CallerState>>>>,
}

impl Server {
    pub fn new(engine: Engine, tools: Vec<ToolDefinition>) -> Self {
        Self { engine, tools: tools.into(), callers: Arc::default() }
    }

    pub fn add_caller(&self, name: String) -> Arc<CallerState> {
        let caller = Arc::new(CallerState::new(name));
        self.callers.lock().push(caller.clone());
        caller
    }

    /// Cancels every run, and waits for its writes in flight unless a signal comes meanwhile.
    pub async fn shut_down(&self, replies_sent: impl Future) {
        let abort_at_signal = async {
            crate::signals::stop_requested_again().await;
            self.callers.lock().iter().for_each(|caller| caller.executions.abort_all());
            pending::<()>().await;
        };
        tokio::select! {
            () = abort_at_signal => {}
            () = self.engine.shutdown() => {}
        }
        let _ = tokio::time::timeout(LAST_REPLIES, replies_sent).await;
    }
}
