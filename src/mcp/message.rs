//! One incoming JSON-RPC message, on either transport.

use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use serde::Deserialize;
use serde::de::IgnoredAny;

/// Room for a program and an `input` that fills several request bodies.
pub const MAX_MESSAGE_BYTES: usize = 4 * 1024 * 1024;

#[derive(Deserialize)]
struct Outline {
    id: Option<RequestId>,
    method: Option<IgnoredAny>,
    result: Option<IgnoredAny>,
    error: Option<IgnoredAny>,
}

/// The message, or the error that answers it. No error answers a notification or a response.
pub fn parse(bytes: &[u8]) -> Result<ClientJsonRpcMessage, Option<Box<ServerJsonRpcMessage>>> {
    serde_json::from_slice(bytes).map_err(|cause| {
        let error = if cause.is_data() {
            ErrorData::invalid_request("Not a JSON-RPC 2.0 message. Batches are not supported.", None)
        } else {
            ErrorData::parse_error(format!("Unreadable JSON: {cause}."), None)
        };
        // Skipping is more lenient than reading, so half a surrogate pair or deep nesting still finds
        // its id, and the client isn't left waiting.
        let id = match serde_json::from_slice(bytes) {
            Ok(Outline { id: None, method: Some(_), .. }) if bytes.starts_with(b"{") => return None,
            Ok(Outline { method: None, result, error, .. }) if result.is_some() || error.is_some() => {
                return None;
            }
            Ok(outline) => outline.id,
            Err(_) => None,
        };
        Some(Box::new(ServerJsonRpcMessage::error(error, id)))
    })
}

/// A message over [`MAX_MESSAGE_BYTES`]. Only its ends are kept, where clients put the id.
#[derive(Default)]
pub struct Oversized {
    head: Vec<u8>,
    tail: Vec<u8>,
}

impl Oversized {
    const END_BYTES: usize = 256;

    /// Passes over the message's next part.
    pub fn skip(&mut self, part: &[u8]) {
        if self.head.is_empty() {
            self.head.extend(part.iter().take(Self::END_BYTES));
        }
        self.tail.extend(&part[part.len().saturating_sub(Self::END_BYTES)..]);
        self.tail.drain(..self.tail.len().saturating_sub(Self::END_BYTES));
    }

    pub fn error(&self) -> ServerJsonRpcMessage {
        let message = format!("A message may take {MAX_MESSAGE_BYTES} bytes. Send less `input` in one call.");
        ServerJsonRpcMessage::error(ErrorData::invalid_request(message, None), self.id())
    }

    /// Cut at a comma between the message's own members, an end is a JSON object again once it has its brace.
    fn id(&self) -> Option<RequestId> {
        let commas = |end: &[u8]| (0..end.len()).filter(|at| end[*at] == b',').collect::<Vec<_>>();
        let heads = commas(&self.head).into_iter().map(|at| [&self.head[..at], b"}"].concat());
        let tails = commas(&self.tail).into_iter().map(|at| [b"{", &self.tail[at + 1..]].concat());
        heads.chain(tails).find_map(|object| serde_json::from_slice::<Outline>(&object).ok()?.id)
    }
}
