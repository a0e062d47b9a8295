//! One incoming JSON-RPC message, on either transport.

use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::sync::Semaphore;

use super::input::RawInput;

/// Room for a program and an `input` that fills several request bodies.
pub const MAX_MESSAGE_BYTES: usize = 4 * 1024 * 1024;
/// A message up to this size is parsed in about the time that handing it to a thread would take.
pub const SMALL_MESSAGE_BYTES: usize = 16 * 1024;

/// Parsing takes memory of its own, so large messages take turns.
static LARGE_PARSE_TURN: Semaphore = Semaphore::const_new(1);

pub struct ParsedMessage {
    pub message: ClientJsonRpcMessage,
    /// The text of `message`. Both have a stand-in for `input`.
    pub text: Vec<u8>,
    pub input: Option<RawInput>,
}

/// A message that does not reach the handler.
pub enum Rejection {
    Reply(Box<ServerJsonRpcMessage>),
    /// JSON-RPC never answers a notification or a response, even a malformed one.
    NoReply,
}

impl Rejection {
    pub fn reply(error: ErrorData, id: Option<RequestId>) -> Self {
        Self::Reply(Box::new(ServerJsonRpcMessage::error(error, id)))
    }
}

#[derive(Deserialize)]
struct Outline {
    id: Option<RequestId>,
    method: Option<IgnoredAny>,
    result: Option<IgnoredAny>,
    error: Option<IgnoredAny>,
}

/// Parses a large message on another thread, so that deadlines and other callers don't wait for it.
pub async fn parse(text: Vec<u8>) -> Result<ParsedMessage, Rejection> {
    if text.len() <= SMALL_MESSAGE_BYTES {
        return parse_now(text);
    }
    let turn = LARGE_PARSE_TURN.acquire().await;
    let parsing = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        parse_now(text)
    });
    parsing
        .await
        .map_err(|error| Rejection::reply(ErrorData::internal_error(error.to_string(), None), None))?
}

fn parse_now(text: Vec<u8>) -> Result<ParsedMessage, Rejection> {
    let (input, text) = match RawInput::cut_from(&text) {
        Some((input, rest)) => (Some(input), rest),
        None => (None, text),
    };
    match serde_json::from_slice(&text) {
        Ok(message) => Ok(ParsedMessage { message, text, input }),
        Err(cause) => Err(reject_unreadable(&text, &cause)),
    }
}

fn reject_unreadable(text: &[u8], cause: &serde_json::Error) -> Rejection {
    let error = if cause.is_data() {
        ErrorData::invalid_request("Not a JSON-RPC 2.0 message. Batches are not supported.", None)
    } else {
        ErrorData::parse_error(format!("Unreadable JSON: {cause}."), None)
    };
    // Skipping a value is more lenient than reading it, so a message with half a surrogate pair or deep
    // nesting still gives its id, and the client isn't left waiting.
    match serde_json::from_slice(text) {
        Ok(Outline { id: None, method: Some(_), .. }) if text.trim_ascii_start().starts_with(b"{") => {
            Rejection::NoReply
        }
        Ok(Outline { method: None, result, error, .. }) if result.is_some() || error.is_some() => {
            Rejection::NoReply
        }
        Ok(outline) => Rejection::reply(error, outline.id),
        Err(_) => Rejection::reply(error, None),
    }
}

/// A message over [`MAX_MESSAGE_BYTES`]. Only its ends are kept, where clients put the id.
#[derive(Default)]
pub struct OversizedMessage {
    head: Vec<u8>,
    tail: Vec<u8>,
}

impl OversizedMessage {
    const END_BYTES: usize = 256;

    /// Passes over the message's next part.
    pub fn skip(&mut self, part: &[u8]) {
        if self.head.is_empty() {
            self.head.extend(part.iter().take(Self::END_BYTES));
        }
        self.tail.extend(&part[part.len().saturating_sub(Self::END_BYTES)..]);
        self.tail.drain(..self.tail.len().saturating_sub(Self::END_BYTES));
    }

    pub fn rejection(&self) -> Rejection {
        let message = format!("A message may take {MAX_MESSAGE_BYTES} bytes. Send less `input` in one call.");
        Rejection::reply(ErrorData::invalid_request(message, None), self.id())
    }

    /// Tries each comma as a cut: `{"id":7,"params":{"na` gives `{"id":7}`, and so does `…"},"id":7}`.
    fn id(&self) -> Option<RequestId> {
        let commas = |end: &[u8]| (0..end.len()).filter(|at| end[*at] == b',').collect::<Vec<_>>();
        let heads = commas(&self.head).into_iter().map(|at| [&self.head[..at], b"}"].concat());
        let tails = commas(&self.tail).into_iter().map(|at| [b"{", &self.tail[at + 1..]].concat());
        heads.chain(tails).find_map(|object| serde_json::from_slice::<Outline>(&object).ok()?.id)
    }
}
