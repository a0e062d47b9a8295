//! Ties a run to the request that waits for it: cancellation goes in, and progress comes out.

use std::convert::Infallible;
use std::future::pending;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use scapi_engine::Monitor;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);

/// Awaits `work`. If the client cancels its request meanwhile, the run is cancelled, which ends `work`.
pub async fn attend<T>(
    context: &RequestContext<RoleServer>,
    monitor: &Monitor,
    work: impl Future<Output = T>,
) -> T {
    let cancel = async {
        context.ct.cancelled().await;
        monitor.cancel();
        pending::<Infallible>().await
    };
    tokio::select! {
        biased;
        never = cancel => match never {},
        done = work => done,
        never = report_progress(context, monitor) => match never {},
    }
}

async fn report_progress(context: &RequestContext<RoleServer>, monitor: &Monitor) -> Infallible {
    let Some(token) = context.meta.get_progress_token() else { return pending().await };
    loop {
        tokio::time::sleep(PROGRESS_INTERVAL).await;
        let progress = monitor.progress();
        // The value must grow with each notification, and a count of requests need not.
        let seconds = progress.elapsed.as_millis() as f64 / 1000.0;
        let message = format!("{} requests done, {} in flight", progress.done, progress.in_flight);
        let notification = ProgressNotificationParam::new(token.clone(), seconds).with_message(message);
        // A client that is gone shows as a cancellation.
        let _ = context.peer.notify_progress(notification).await;
    }
}
