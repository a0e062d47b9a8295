//! MCP on the standard streams, for both protocol eras at once.

mod lines;
mod streams;

use std::io;
use std::pin::pin;
use std::time::Duration;

use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use self::lines::Lines;
use super::handler::Server;

/// Lets a script that pipes in its requests read the replies of quick ones.
const GRACE_AFTER_INPUT: Duration = Duration::from_millis(400);
/// For the replies that say what stopped runs had sent.
const LAST_REPLIES: Duration = Duration::from_millis(200);

pub async fn serve(server: &Server, stop: impl Future<Output = ()>) -> io::Result<()> {
    let engine = server.engine.clone();
    let closed = CancellationToken::new();
    let lines = Lines::new(engine.clone(), streams::input()?, streams::output()?, closed.clone());
    // rmcp's own handshake would hold the process to the era of its first request.
    let mut served =
        pin!(rmcp::service::serve_directly(server.handler_for(String::new()), lines, None).waiting());
    let input_ended = async {
        closed.cancelled().await;
        sleep(GRACE_AFTER_INPUT).await;
    };
    tokio::select! {
        _ = &mut served => return Ok(()),
        () = input_ended => {}
        () = stop => closed.cancel(),
    }
    engine.shutdown().await;
    let _ = timeout(LAST_REPLIES, served).await;
    Ok(())
}
