//! Tool results. Each is one text item of compact JSON.

use rmcp::model::{CallToolResponse, CallToolResult, ContentBlock, JsonObject, object};
use scapi_engine::{Failure, Limits, Outcome, preview};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::envelope::{Envelope, OVERHEAD_BYTES};
use crate::mcp::applies::progress::{WHILE_RUNNING, failure_keys};

/// Enough to show the shape of a result that was too large, which is all that the next program needs.
const PREVIEW_BYTES: usize = 2000;
/// A plan with more writes gets a reply of under 10 kB, of which the program's result may take this much.
const SMALL_PLAN_WRITES: usize = 20;
const RESULT_BYTES_BESIDE_LARGE_PLAN: usize = 3000;

pub fn success(result: &Value) -> CallToolResponse {
    CallToolResult::success(vec![ContentBlock::text(json!({ "result": result }).to_string())]).into()
}

/// For a call that ran no program.
pub fn refusal(failure: &Failure) -> CallToolResponse {
    let text = Envelope::of_failure(failure).into_json_within(OVERHEAD_BYTES);
    CallToolResult::error(vec![ContentBlock::text(text)]).into()
}

/// The same, with the keys of `more`.
pub fn refusal_with(failure: &Failure, more: Value) -> CallToolResponse {
    of_object(failure_keys(failure).into_iter().chain(object(more)).collect())
}

/// It is an error result if it has the key `error`.
pub fn of_object(keys: JsonObject) -> CallToolResponse {
    let result = if keys.contains_key("error") { CallToolResult::error } else { CallToolResult::success };
    result(vec![ContentBlock::text(Value::Object(keys).to_string())]).into()
}

pub fn dry_run_handle(id: Uuid) -> CallToolResponse {
    of_object(object(
        json!({ "executionId": id, "status": "running", "dryRun": true, "next": WHILE_RUNNING }),
    ))
}

pub fn of_search(mut outcome: Outcome, limits: &Limits) -> CallToolResult {
    outcome.preview.iter_mut().for_each(|preview| shorten(preview, PREVIEW_BYTES));
    bounded(Envelope::of_search(&outcome), &outcome, limits)
}

pub fn of_execution(mut outcome: Outcome, limits: &Limits) -> CallToolResult {
    outcome.preview.iter_mut().for_each(|preview| shorten(preview, PREVIEW_BYTES));
    if outcome.saved_plan.as_ref().is_some_and(|plan| plan.summary.writes > SMALL_PLAN_WRITES)
        && let Ok(result) = &mut outcome.result
        && result.get().len() > RESULT_BYTES_BESIDE_LARGE_PLAN
    {
        shorten(result, RESULT_BYTES_BESIDE_LARGE_PLAN);
        outcome.warnings.insert(0, "`result` is shortened beside so large a plan. The plan is whole.".into());
    }
    bounded(Envelope::of_execution(&outcome), &outcome, limits)
}

fn shorten(json: &mut Box<RawValue>, max_bytes: usize) {
    if let Ok(shorter) = RawValue::from_string(preview(json.get(), max_bytes)) {
        *json = shorter;
    }
}

fn bounded(envelope: Envelope, outcome: &Outcome, limits: &Limits) -> CallToolResult {
    let text = envelope.into_json_within(limits.max_result_bytes.saturating_add(OVERHEAD_BYTES));
    let content = vec![ContentBlock::text(text)];
    if outcome.result.is_ok() { CallToolResult::success(content) } else { CallToolResult::error(content) }
}
