//! A stateless MCP client that takes a broken connection in its stride.

use serde_json::{Value, json};

use crate::support::{Era, PATIENCE, RUNTIME, envelope, eventually, execution};

pub struct Caller {
    pub http: reqwest::Client,
    pub url: String,
    pub token: &'static str,
}

impl Caller {
    /// `None` if no answer came.
    fn call(&self, mut params: Value) -> Option<Value> {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": Era::Stateless.version(),
            "io.modelcontextprotocol/clientInfo": { "name": "tests", "version": "1" },
            "io.modelcontextprotocol/clientCapabilities": { "elicitation": { "form": {} } },
        });
        let request = self
            .http
            .post(&self.url)
            .bearer_auth(self.token)
            .timeout(PATIENCE)
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", Era::Stateless.version())
            .header("mcp-method", "tools/call")
            .header("mcp-name", params["name"].as_str().unwrap())
            .body(json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }).to_string());
        let body = RUNTIME.block_on(async { request.send().await?.text().await }).ok()?;
        let mut messages =
            body.lines().filter_map(|line| serde_json::from_str(line.trim_start_matches("data:")).ok());
        messages.find_map(|message: Value| message.get("result").cloned())
    }

    pub fn execute(&self, code: &str) -> Option<Value> {
        self.call(execution(code)).as_ref().map(envelope)
    }

    /// Gives the plan's id.
    pub fn plan(&self, code: &str) -> Value {
        let mut params = execution(code);
        params["arguments"]["dryRun"] = true.into();
        let planned = envelope(&self.call(params).unwrap());
        assert!(planned["planId"].is_string(), "{planned}");
        planned["planId"].clone()
    }

    /// Approves once, and repeats that call for as long as it gets no report.
    pub fn apply(&self, plan_id: &Value) -> Value {
        let mut params =
            json!({ "name": "scapi_apply", "arguments": { "planId": plan_id, "skillRead": true } });
        let question = self.call(params.clone()).unwrap();
        assert!(question["requestState"].is_string(), "{question}");
        params["requestState"] = question["requestState"].clone();
        params["inputResponses"] = json!({ "apply": { "action": "accept" } });
        let mut report = None;
        eventually("the apply has a report", || {
            report =
                self.call(params.clone()).as_ref().map(envelope).filter(|reply| reply["status"] != "running");
            report.is_some()
        });
        report.unwrap()
    }
}
