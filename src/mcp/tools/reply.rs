//! Tool results. Each is one text item of compact JSON.

use rmcp::model::{CallToolResponse, CallToolResult, ContentBlock};
use scapi_engine::{Failure, Limits, Outcome};
use serde_json::{Value, json};

use crate::envelope::{Envelope, OVERHEAD_BYTES};

pub fn success(result: &Value) -> CallToolResponse {
    CallToolResult::success(vec![ContentBlock::text(json!({ "result": result }).to_string())]).into()
}

/// For a call that ran no program.
pub fn refusal(failure: &Failure) -> CallToolResponse {
    let text = Envelope::of_failure(failure).into_json_within(OVERHEAD_BYTES);
    CallToolResult::error(vec![ContentBlock::text(text)]).into()
}

pub fn of_search(outcome: &Outcome, limits: &Limits) -> CallToolResult {
    bounded(Envelope::of_search(outcome), outcome, limits)
}

pub fn of_execution(outcome: &Outcome, limits: &Limits) -> CallToolResult {
    bounded(Envelope::of_execution(outcome), outcome, limits)
}

fn bounded(envelope: Envelope, outcome: &Outcome, limits: &Limits) -> CallToolResult {
    let text = envelope.into_json_within(limits.max_result_bytes.saturating_add(OVERHEAD_BYTES));
    let content = vec![ContentBlock::text(text)];
    if outcome.result.is_ok() { CallToolResult::success(content) } else { CallToolResult::error(content) }
}
