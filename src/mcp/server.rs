//! What all callers share, and how it ends.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use scapi_engine::Engine;

use super::applies::running::RunningApply;
use super::caller::CallerState;
use super::tools::changes;
use super::tools::definition::ToolDefinition;

/// How long clients get to take the replies that say what their stopped runs had sent.
const LAST_REPLIES: Duration = Duration::from_millis(200);
/// How long the reports of stopped applies may take to reach a store that is slow or down.
const LAST_REPORTS: Duration = Duration::from_secs(2);
pub const LONGEST_PATIENCE: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone)]
pub struct Server {
    pub engine: Engine,
    pub tools: Arc<[ToolDefinition]>,
    /// How long a call waits for work that can go on without it.
    pub patience: Duration,
    callers: Arc<Mutex<Vec<Arc<CallerState>>>>,
}

impl Server {
    pub fn new(engine: Engine, tools: Vec<ToolDefinition>, patience: Duration) -> Self {
        // A handle is of no use without the tool that takes it.
        let takes_handles = tools.iter().any(|tool| tool.name == changes::NAME);
        let patience = if takes_handles { patience } else { LONGEST_PATIENCE };
        Self { engine, tools: tools.into(), patience, callers: Arc::default() }
    }

    pub fn add_caller(&self, name: String) -> Arc<CallerState> {
        let caller = Arc::new(CallerState::new(name));
        self.callers.lock().push(caller.clone());
        caller
    }

    /// Waits for the applies that are running now, whether or not a call still waits for them.
    pub async fn applies_ended(&self) {
        for apply in self.applies() {
            apply.end().await;
        }
    }

    fn applies(&self) -> Vec<Arc<RunningApply>> {
        self.callers.lock().iter().flat_map(|caller| caller.applies.all()).collect()
    }

    /// Cancels every run and apply, and waits for its writes in flight unless a signal comes meanwhile.
    pub async fn shut_down(&self, replies_sent: impl Future) {
        let abort_at_signal = async {
            crate::signals::stop_requested_again().await;
            self.callers.lock().iter().for_each(|caller| caller.executions.abort_all());
            self.applies().iter().for_each(|apply| apply.monitor.abort());
            pending::<()>().await;
        };
        tokio::select! {
            () = abort_at_signal => {}
            () = self.engine.shutdown() => {}
        }
        let _ = tokio::time::timeout(LAST_REPORTS, self.applies_ended()).await;
        let _ = tokio::time::timeout(LAST_REPLIES, replies_sent).await;
    }
}
