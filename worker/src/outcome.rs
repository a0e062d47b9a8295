//! The frame that ends a run.

use scapi_protocol::{Code, Failure, FromWorker, preview};

use crate::host::Host;

/// With every byte escaped, a message and a hint of this size still fit in a header.
const MAX_MESSAGE_BYTES: usize = 4000;

pub fn succeed(host: &Host, json: &str) {
    let limit = host.run.borrow().max_result_bytes;
    if json.len() <= limit {
        return host.link.borrow_mut().send(&FromWorker::Returned, json.as_bytes());
    }
    let message = format!("The result takes {} bytes as JSON; the limit is {limit}.", json.len());
    let failure = Failure::new(Code::ResultTooLarge, message).with_hint(
        "Return less: pick the fields that you need, count or group in the program, or slice lists.",
    );
    fail(host, failure, &preview(json, limit));
}

pub fn fail(host: &Host, mut failure: Failure, preview: &str) {
    failure.message = shorten(failure.message, MAX_MESSAGE_BYTES);
    failure.hint = failure.hint.map(|hint| shorten(hint, MAX_MESSAGE_BYTES));
    host.link.borrow_mut().send(&FromWorker::Failed(failure), preview.as_bytes());
}

/// At most `max_bytes` of the text, ending in `…` if some is left out.
pub fn shorten(mut text: String, max_bytes: usize) -> String {
    if text.len() > max_bytes {
        text.truncate(text.floor_char_boundary(max_bytes - '…'.len_utf8()));
        text.push('…');
    }
    text
}
