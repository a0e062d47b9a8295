//! The MCP tools, on a change to every product.

use serde_json::{Value, json};

use super::trial::{REBRAND_PROGRAM, Trial, expect};
use crate::Result;
use crate::mcp::Mcp;

pub fn measure(trial: &mut Trial) -> Result<()> {
    let size = trial.size;
    let mut server = Mcp::start_with_forms(&mut trial.scapi_run(&["mcp", "--reply-within", "10m"]))?;
    let mut call = |tool: &str, what: &str, arguments: Value| {
        trial.time(&format!("{tool}: {what}"), || server.call_tool(tool, arguments))
    };
    let planned = call(
        "scapi_execute",
        "a dry run",
        json!({ "code": REBRAND_PROGRAM, "dryRun": true, "skillRead": true }),
    )?;
    expect(planned["summary"]["writes"].clone(), size)?;
    let plan = &planned["planId"];
    let last_writes =
        call("scapi_changes", "a plan's last page", json!({ "planId": plan, "offset": size - 10 }))?;
    expect(last_writes["plan"].as_array().map(Vec::len), Some(10))?;

    let applied = call("scapi_apply", "with a form", json!({ "planId": plan, "skillRead": true }))?;
    expect(applied["summary"]["applied"].clone(), size)?;
    let run = &applied["executionId"];
    let last_changes =
        call("scapi_changes", "a run's last page", json!({ "executionId": run, "offset": size - 10 }))?;
    expect(last_changes["changes"].as_array().map(Vec::len), Some(10))?;
    let history = call(
        "scapi_changes",
        "all changes as a file",
        json!({ "list": "changes", "since": "24h", "file": "all.xlsx" }),
    )?;
    expect(history["files"][0]["rows"].clone(), size)?;
    let reverse = call("scapi_changes", "planning an undo", json!({ "executionId": run, "undo": true }))?;
    expect(reverse["summary"]["writes"].clone(), size)
}
