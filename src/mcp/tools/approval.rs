//! Puts a run's question to the person at the host, in the way of the client's protocol revision.

use rmcp::ServiceError;
use rmcp::model::{
    CallToolResponse, ClientResult, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationSchema, ErrorCode, InputRequest, InputRequiredResult, MetaObject, ServerRequest, object,
};
use rmcp::service::PeerRequestOptions;
use scapi_engine::{Code, Decision, Failure, Prompt};
use serde::Deserialize;
use serde_json::{Value, json};

use super::call::ToolCall;
use super::definition::ToolReply;
use crate::mcp::caller::continuation::{self, Continuation};
use crate::mcp::caller::executions::{ExecutionUpdate, TrackedExecution};

/// The form's one field, which is optional. Accepting the form is what approves.
const REST_OF_RUN: &str = "approveRestOfRun";

/// Follows an execution until there is something to reply: its result, or `input_required`.
pub async fn follow(call: &ToolCall, execution: &TrackedExecution) -> CallToolResponse {
    let context = &call.context;
    let work = async {
        loop {
            let (round, prompt) = match execution.update().await {
                ExecutionUpdate::Finished(result) => return result.into(),
                ExecutionUpdate::Question { round, prompt } => (round, prompt),
            };
            let elicitation = context.client_capabilities().and_then(|client| client.elicitation);
            let decision = if !elicitation.is_some_and(|elicitation| elicitation.supports_form()) {
                Some(Decision::Unsupported)
            } else if context.protocol_version().is_some_and(|version| !version.has_initialize()) {
                return input_required(call, execution, round, &prompt).into();
            } else {
                elicit(call, execution, &prompt).await
            };
            execution.answer(round, decision);
        }
    };
    call.supervise(&execution.monitor, work).await
}

/// Takes the answer in a repeated call, and follows the execution on from there.
pub async fn resume(call: &ToolCall, state: &str) -> ToolReply {
    let Continuation { execution_id: id, round, .. } =
        call.caller.continuations.open(state, call.arguments.fingerprint())?;
    let execution = call
        .caller
        .executions
        .find(id)
        .ok_or_else(|| continuation::invalid("That execution ended long ago."))?;
    let decision = (call.input_responses.as_ref())
        .and_then(|responses| responses.get(&question_key(round)))
        .and_then(|response| ElicitResult::deserialize(response).ok())
        .map(|answer| decide(&answer));
    if !execution.answer(round, decision) {
        return Err(Failure::new(Code::ContinuationStale, "That approval was already answered.").with_hint(
            format!("This answer was not used. `action: \"cancel\"` with executionId {id} stops the run and shows what it sent."),
        ));
    }
    Ok(follow(call, &execution).await)
}

fn input_required(
    call: &ToolCall,
    execution: &TrackedExecution,
    round: u32,
    prompt: &Prompt,
) -> InputRequiredResult {
    let (execution_id, arguments_fingerprint) = (execution.monitor.id(), call.arguments.fingerprint());
    let state = call.caller.continuations.seal(&Continuation { execution_id, round, arguments_fingerprint });
    let meta = json!({
        "executionId": execution_id,
        "status": "awaiting_confirmation",
        "operations": execution.monitor.operations(),
    });
    let requests = [(question_key(round), InputRequest::Elicitation(form(prompt)))];
    InputRequiredResult::new(Some(requests.into()), Some(state)).with_meta(MetaObject(object(meta)))
}

/// Asks while the call stays open. `None` if the run ends first, and then the question is taken back.
async fn elicit(call: &ToolCall, execution: &TrackedExecution, prompt: &Prompt) -> Option<Decision> {
    let request = ServerRequest::ElicitRequest(form(prompt));
    let Ok(mut asked) =
        call.context.peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await
    else {
        return Some(Decision::Dismiss);
    };
    let response = tokio::select! {
        response = &mut asked.rx => response,
        _ = execution.result() => {
            let _ = asked.cancel(Some("The execution has ended.".into())).await;
            return None;
        }
    };
    Some(match response {
        Ok(Ok(ClientResult::ElicitResult(answer))) => decide(&answer),
        Ok(Err(ServiceError::McpError(error))) if error.code == ErrorCode::METHOD_NOT_FOUND => {
            Decision::Unsupported
        }
        _ => Decision::Dismiss,
    })
}

fn question_key(round: u32) -> String {
    format!("approve_{round}")
}

fn form(prompt: &Prompt) -> ElicitRequest {
    let schema = ElicitationSchema::builder().optional_bool_with(REST_OF_RUN, |field| {
        field.title("Also approve this operation for the rest of this run").with_default(false)
    });
    ElicitRequest::new(ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: prompt.text(),
        requested_schema: schema.build_unchecked(),
    })
}

fn decide(answer: &ElicitResult) -> Decision {
    let rest_of_run = answer.content.as_ref().and_then(|content| content.get(REST_OF_RUN));
    match answer.action {
        ElicitationAction::Accept if rest_of_run == Some(&Value::Bool(true)) => Decision::ApproveOperation,
        ElicitationAction::Accept => Decision::Approve,
        ElicitationAction::Decline => Decision::Decline,
        _ => Decision::Dismiss,
    }
}
