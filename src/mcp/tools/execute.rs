//! `scapi_execute`: starts a program, brings it an approval, or cancels it.

use rmcp::RoleServer;
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult};
use rmcp::service::RequestContext;
use scapi_engine::{Code, Execution, Failure, Limits};
use serde_json::json;
use serde_json::value::to_raw_value;

use super::arguments::Checked;
use super::{Declaration, Effect};
use crate::envelope::SKILL_URI;
use crate::mcp::executions::{REMEMBERED, Source};
use crate::mcp::server::Server;
use crate::mcp::{approval, continuation, reply};

const CANCEL_ARGUMENTS: [&str; 3] = ["action", "executionId", "skillRead"];

pub(super) fn declare(limits: &Limits) -> Declaration {
    let description = format!(
        "Run JavaScript that calls the Salesforce B2C Commerce API (SCAPI). The server signs in and applies the \
user's safety policy; a write may ask the user. Read {SKILL_URI} first.
Request: {{method,path,params?,query?,body?}}; params fills the path's {{placeholders}}; organizationId and \
siteId are filled for you
Response: {{status,ok,data,headers,diagnostic?}}; 4xx and 5xx don't throw, so check ok
scapi.request(Request), scapi.call(operationId,{{params?,query?,body?}}): Promise<Response>
scapi.paginate(Request): AsyncIterable<item>
Also spec, codemode.run(name,input), sleep(ms), console. No fetch, import or files.
Example: async () => {{ const r = await scapi.request({{method:\"GET\",\
path:\"/product/catalogs/v1/organizations/{{organizationId}}/catalogs\"}}); \
return r.ok ? r.data.data.map(c => c.id) : r }}
Limits: {} requests, {}, a result of {} bytes: filter and aggregate in code. Nothing is rolled back, so read \
`operations` before repeating a write.",
        limits.max_calls,
        humantime::format_duration(limits.timeout),
        limits.max_result_bytes
    );
    Declaration {
        title: "SCAPI Code Executor",
        effect: Effect::ChangesTenant,
        description,
        properties: json!({
            "code": { "type": "string", "description": "An async function of input. Required unless cancelling" },
            "input": { "type": "object", "description": "Data for the function" },
            "dryRun": { "type": "boolean", "description": "Send reads only, and return the writes as a plan" },
            "action": { "type": "string", "enum": ["execute", "cancel"] },
            "executionId": { "type": "string", "description": "With cancel only" },
        }),
        required: &["skillRead"],
        misuse: Code::ExecuteArgumentInvalid,
    }
}

pub async fn call(
    server: &Server,
    arguments: &Checked,
    request: &CallToolRequestParams,
    context: &RequestContext<RoleServer>,
) -> Result<CallToolResponse, Failure> {
    let responses = request.input_responses.as_ref();
    match &request.request_state {
        Some(state) => approval::resume(server, state, responses, &arguments.values, context).await,
        // To start afresh would repeat the writes that came before the question.
        None if responses.is_some() => {
            Err(continuation::invalid("`inputResponses` came without `requestState`."))
        }
        None if arguments.text("action") == Some("cancel") => cancel(server, arguments).await.map(Into::into),
        None => start(server, arguments, context).await,
    }
}

async fn start(
    server: &Server,
    arguments: &Checked,
    context: &RequestContext<RoleServer>,
) -> Result<CallToolResponse, Failure> {
    if arguments.has("executionId") {
        return Err(arguments.misuse("`executionId` goes only with `action: \"cancel\"`."));
    }
    let code = arguments.text("code").ok_or_else(|| arguments.misuse("`code` is required."))?;
    let source = Source { code: code.into(), selection: arguments.selection()? };
    let run = server.setup.engine.start(Execution {
        code: source.code.clone(),
        input: arguments.values.get("input").and_then(|input| to_raw_value(input).ok()),
        selection: source.selection.clone(),
        dry_run: arguments.flag("dryRun"),
        caller: server.caller.clone(),
        ..Execution::default()
    });
    let setup = server.setup.clone();
    let tracked = server
        .executions
        .track(run, source, move |outcome| reply::of_execution(&outcome, &setup.engine.options().limits));
    Ok(approval::follow(server, &tracked, &arguments.values, context).await)
}

async fn cancel(server: &Server, arguments: &Checked) -> Result<CallToolResult, Failure> {
    let alone = arguments.values.keys().all(|name| CANCEL_ARGUMENTS.contains(&name.as_str()));
    let id = arguments.execution_id().filter(|_| alone).ok_or_else(|| {
        let message = "`action: \"cancel\"` takes `executionId` (a UUID), `skillRead` and nothing else.";
        Failure::new(Code::CancelArgumentInvalid, message)
    })?;
    let tracked = server.executions.find(id).ok_or_else(|| {
        let message = format!("Execution {id} is not running, nor among your last {REMEMBERED}.");
        Failure::new(Code::ExecutionNotFound, message)
    })?;
    tracked.monitor.cancel();
    Ok(tracked.result().await)
}
