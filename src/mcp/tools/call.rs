//! One call of a tool: who calls, with what, and the request that waits for the reply.

use std::convert::Infallible;
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{InputResponses, ProgressNotificationParam};
use rmcp::service::RequestContext;
use scapi_engine::{Caller, Engine, Monitor};
use serde_json::value::RawValue;

use super::arguments::ToolArguments;
use crate::mcp::caller::CallerState;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);

pub struct ToolCall {
    pub engine: Engine,
    pub caller: Arc<CallerState>,
    /// Who asks, with their rights at the time of this call.
    pub identity: Caller,
    pub arguments: ToolArguments,
    /// The text of the `input` argument. `arguments` has only a stand-in for it.
    pub input: Option<Box<RawValue>>,
    /// With `input_responses`, present when the call is repeated to bring a person's answer.
    pub request_state: Option<String>,
    pub input_responses: Option<InputResponses>,
    pub context: RequestContext<RoleServer>,
}

impl ToolCall {
    /// Awaits `work` and reports the run's progress. A client that cancels its request cancels the run.
    pub async fn supervise<T>(&self, monitor: &Monitor, work: impl Future<Output = T>) -> T {
        let cancel = async {
            self.context.ct.cancelled().await;
            monitor.cancel();
            pending::<Infallible>().await
        };
        tokio::select! {
            biased;
            never = cancel => match never {},
            done = work => done,
            never = self.report_progress(monitor) => match never {},
        }
    }

    async fn report_progress(&self, monitor: &Monitor) -> Infallible {
        let Some(token) = self.context.meta.get_progress_token() else { return pending().await };
        loop {
            tokio::time::sleep(PROGRESS_INTERVAL).await;
            let progress = monitor.progress();
            // The value must grow with each notification, and a count of requests need not.
            let seconds = progress.elapsed.as_millis() as f64 / 1000.0;
            let message = format!("{} requests done, {} in flight", progress.done, progress.in_flight);
            let notification = ProgressNotificationParam::new(token.clone(), seconds).with_message(message);
            // A client that is gone shows as a cancellation.
            let _ = self.context.peer.notify_progress(notification).await;
        }
    }
}
