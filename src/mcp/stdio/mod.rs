//! MCP on the standard streams, for protocol revisions with and without `initialize` at once.

mod reader;
mod streams;
mod writer;

use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::io::BufReader;
use tokio::sync::mpsc;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use self::reader::Reader;
use self::writer::Writer;
use super::handler::Handler;
use super::open_requests::OpenRequests;
use super::server::Server;

/// Lets a script that pipes in its requests read the replies of quick ones.
const GRACE_AFTER_INPUT: Duration = Duration::from_millis(400);

struct StdioTransport {
    messages: mpsc::Receiver<ClientJsonRpcMessage>,
    writer: Writer,
    open_requests: Arc<OpenRequests>,
}

pub async fn serve(server: &Server, stop: impl Future<Output = ()>) -> io::Result<()> {
    let ending = CancellationToken::new();
    let writer = Writer::start(streams::output()?, ending.clone());
    let open_requests = Arc::new(OpenRequests::default());
    let reader = Reader {
        engine: server.engine.clone(),
        input: BufReader::new(streams::input()?),
        writer: writer.clone(),
        open_requests: open_requests.clone(),
        initialized: false,
    };
    let (sender, messages) = mpsc::channel(1);
    let reading = tokio::spawn(ending.clone().run_until_cancelled_owned(reader.run(sender)));
    let transport = StdioTransport { messages, writer, open_requests };
    // rmcp's own handshake would hold the process to the revision of its first request.
    let handler = Handler::new(server, String::new());
    let mut served = pin!(rmcp::service::serve_directly(handler, transport, None).waiting());
    let input_ended = async {
        let _ = reading.await;
        sleep(GRACE_AFTER_INPUT).await;
    };
    tokio::select! {
        _ = &mut served => {
            server.shut_down(async {}).await;
            return Ok(());
        }
        () = input_ended => {}
        () = stop => ending.cancel(),
    }
    server.shut_down(served).await;
    Ok(())
}

impl Transport<RoleServer> for StdioTransport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.writer.queue(&message);
        let writer = self.writer.clone();
        async move {
            // A run reports progress again only when this returns.
            writer.has_room().await;
            Ok(())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.messages.recv().await;
        if message.is_none() {
            // Once told that the input has ended, rmcp gives up on replies sooner than a write in flight may end.
            self.open_requests.all_answered().await;
        }
        message
    }

    async fn close(&mut self) -> io::Result<()> {
        self.writer.flushed().await;
        Ok(())
    }
}
