//! Writes messages to standard output, one a line, and counts what the client has not read yet.

use rmcp::model::ServerJsonRpcMessage;
use tokio::io::AsyncWriteExt;
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;

use super::streams::Output;

/// Over 250 replies of the default size, so a script may write many requests before it reads one reply.
const MAX_UNSENT_BYTES: usize = 8 * 1024 * 1024;

#[derive(Clone)]
pub struct Writer {
    lines: mpsc::UnboundedSender<String>,
    unsent_bytes: watch::Sender<usize>,
}

impl Writer {
    /// Cancels `client_gone` if the output breaks.
    pub fn start(mut output: Output, client_gone: CancellationToken) -> Self {
        let (lines, mut queued) = mpsc::unbounded_channel::<String>();
        let writer = Self { lines, unsent_bytes: watch::Sender::new(0) };
        let unsent_bytes = writer.unsent_bytes.clone();
        tokio::spawn(async move {
            while let Some(line) = queued.recv().await {
                if output.write_all(line.as_bytes()).await.and(output.flush().await).is_err() {
                    client_gone.cancel();
                }
                unsent_bytes.send_modify(|unsent| *unsent -= line.len());
            }
        });
        writer
    }

    /// Never waits. Whoever causes messages waits for [`Writer::has_room`] before it causes more.
    pub fn queue(&self, message: &ServerJsonRpcMessage) {
        if let Ok(json) = serde_json::to_string(message) {
            let line = json + "\n";
            self.unsent_bytes.send_modify(|unsent| *unsent += line.len());
            let _ = self.lines.send(line);
        }
    }

    pub async fn has_room(&self) {
        let _ = self.unsent_bytes.subscribe().wait_for(|unsent| *unsent < MAX_UNSENT_BYTES).await;
    }

    pub async fn flushed(&self) {
        let _ = self.unsent_bytes.subscribe().wait_for(|unsent| *unsent == 0).await;
    }
}
