//! JSON-RPC messages as lines. Unlike rmcp's transport, this one answers a line that it can't read.

use std::io;
use std::sync::Arc;

use futures_util::SinkExt;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, GetMeta, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use scapi_engine::Engine;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::sync::Mutex;
use tokio_util::codec::{FramedWrite, LinesCodec};
use tokio_util::sync::CancellationToken;

use super::streams::{Input, Output};
use crate::mcp::message::{self, MAX_MESSAGE_BYTES};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Lines {
    engine: Engine,
    input: BufReader<Input>,
    /// Kept here because rmcp may drop `receive` in the middle of a line.
    line: Vec<u8>,
    /// The end of a line that is too long, while the rest of it is skipped.
    oversized: Option<message::Oversized>,
    output: Arc<Mutex<FramedWrite<Output, LinesCodec>>>,
    initialized: bool,
    /// Cancelled when either stream ends. Cancelling it ends the input.
    closed: CancellationToken,
}

impl Lines {
    pub fn new(engine: Engine, input: Input, output: Output, closed: CancellationToken) -> Self {
        Self {
            engine,
            input: BufReader::new(input),
            line: Vec::new(),
            oversized: None,
            output: Arc::new(Mutex::new(FramedWrite::new(output, LinesCodec::new()))),
            initialized: false,
            closed,
        }
    }

    async fn next_message(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let room = MAX_MESSAGE_BYTES + 1 - self.line.len();
            (&mut self.input).take(room as u64).read_until(b'\n', &mut self.line).await.ok()?;
            let line = std::mem::take(&mut self.line);
            if line.is_empty() {
                return None;
            }
            let unfinished = line.len() > MAX_MESSAGE_BYTES && !line.ends_with(b"\n");
            if unfinished || self.oversized.is_some() {
                self.oversized.get_or_insert_default().skip(&line);
                if let Some(oversized) = self.oversized.take_if(|_| !unfinished) {
                    self.refuse(oversized.error());
                }
                continue;
            }
            let text = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&line).trim_ascii();
            if text.is_empty() {
                continue;
            }
            self.engine.rouse();
            match message::parse(text).and_then(|message| self.admit(message)) {
                Ok(message) => return Some(message),
                Err(Some(error)) => self.refuse(*error),
                Err(None) => {}
            }
        }
    }

    /// A request names its protocol version itself, or follows `initialize`.
    fn admit(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> Result<ClientJsonRpcMessage, Option<Box<ServerJsonRpcMessage>>> {
        let ClientJsonRpcMessage::Request(request) = &message else { return Ok(message) };
        match &request.request {
            ClientRequest::InitializeRequest(_) => self.initialized = true,
            ClientRequest::PingRequest(_) | ClientRequest::DiscoverRequest(_) => {}
            // The server says what is wrong with it.
            ClientRequest::CustomRequest(malformed) if malformed.method == "initialize" => {}
            _ if self.initialized => {}
            other if other.get_meta().protocol_version().is_some_and(|version| !version.has_initialize()) => {
            }
            _ => {
                let advice = "Send `initialize` first, or name protocol version 2026-07-28 in `_meta`.";
                let error = ErrorData::invalid_params(advice, None);
                return Err(Some(Box::new(ServerJsonRpcMessage::error(error, Some(request.id.clone())))));
            }
        }
        Ok(message)
    }

    fn refuse(&mut self, error: ServerJsonRpcMessage) {
        tokio::spawn(self.write(&error));
    }

    /// The whole line is buffered in one step, so a dropped future leaves no half of it behind.
    fn write(&self, message: &ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + use<> {
        let (line, output, closed) =
            (serde_json::to_string(message), self.output.clone(), self.closed.clone());
        async move {
            output.lock().await.send(line?).await.map_err(io::Error::other).inspect_err(|_| closed.cancel())
        }
    }
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.write(&message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let closed = self.closed.clone();
        let message = closed.run_until_cancelled(self.next_message()).await.flatten();
        if message.is_none() {
            closed.cancel();
        }
        message
    }

    async fn close(&mut self) -> io::Result<()> {
        // The refusals that were spawned get their turn first.
        tokio::task::yield_now().await;
        SinkExt::<String>::flush(&mut *self.output.lock().await).await.map_err(io::Error::other)
    }
}
