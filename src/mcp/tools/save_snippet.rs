//! `scapi_snippet_save`: keeps the source of an execution that returned.

use rmcp::model::CallToolResult;
use scapi_engine::snippets::Snippet;
use scapi_engine::{Code, Failure};
use serde_json::{Value, json};

use super::arguments::Checked;
use super::{Declaration, Effect};
use crate::envelope::SKILL_URI;
use crate::mcp::executions::REMEMBERED;
use crate::mcp::reply;
use crate::mcp::server::Server;

pub(super) fn declare() -> Declaration {
    let description = format!(
        "Save the code of a completed scapi_execute for codemode.run(name,input), when the user wants to keep it. \
Its input and result are not saved, and nothing is overwritten. See {SKILL_URI}, section snippets."
    );
    Declaration {
        title: "Save SCAPI Workflow",
        effect: Effect::AddsLocally,
        description,
        properties: json!({
            "executionId": { "type": "string" },
            "name": { "type": "string", "description": "user/ and then a-z, 0-9 or -" },
            "description": { "type": "string", "description": "Up to 500 characters" },
            "effect": { "type": "string", "enum": ["read", "write", "destructive"] },
            "inputSchema": { "type": "object", "description": "JSON Schema of input" },
        }),
        required: &["executionId", "name", "description", "effect", "inputSchema"],
        misuse: Code::ArgumentInvalid,
    }
}

pub fn call(server: &Server, arguments: &Checked) -> Result<CallToolResult, Failure> {
    let id = arguments.execution_id().ok_or_else(|| arguments.misuse("`executionId` must be a UUID."))?;
    let source = server.executions.source(id).ok_or_else(|| {
        let message = format!("Execution {id} is not among your last {REMEMBERED} that completed.");
        Failure::new(Code::ExecutionNotFound, message)
            .with_hint("Run the program again, with dryRun: true if it writes, and save that execution.")
    })?;
    let mut fields = arguments.values.clone();
    fields.remove("executionId");
    let engine = &server.setup.engine;
    // A description or a schema's default would keep a secret as well as the code would.
    engine.refuse_secrets(&format!("{}\n{}", source.code, json!(fields)), &source.selection)?;
    fields.insert("code".into(), source.code.into());
    let snippet: Snippet =
        serde_json::from_value(Value::Object(fields)).map_err(|error| arguments.misuse(error.to_string()))?;
    engine.snippets().save(snippet)?;
    Ok(reply::success(&json!({ "name": arguments.text("name"), "saved": true })))
}
