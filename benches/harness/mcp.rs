//! An MCP server, ours or a peer, as a host on its standard streams sees it.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::Result;
use crate::contender::Contender;
use crate::dialogue::Dialogue;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Execute,
    Search,
    OfPeer,
}

pub struct Mcp {
    dialogue: Dialogue,
    /// The one that runs programs.
    tool: Tool,
    last_id: u64,
    /// As the server gives it.
    pub version: String,
}

impl Mcp {
    pub fn start(mut scapi_run: Command, tool: Tool) -> Result<Self> {
        Self::connect(scapi_run.arg("mcp"), tool, json!({}))
    }

    pub fn start_peer(mut node: Command) -> Result<Self> {
        Self::connect(&mut node, Tool::OfPeer, json!({}))
    }

    /// As a host that shows forms, and whose user accepts each as it stands.
    pub fn start_with_forms(scapi_run: &mut Command) -> Result<Self> {
        Self::connect(scapi_run, Tool::Execute, json!({ "elicitation": {} }))
    }

    fn connect(server: &mut Command, tool: Tool, capabilities: Value) -> Result<Self> {
        let mut mcp = Self { dialogue: Dialogue::start(server)?, tool, last_id: 0, version: String::new() };
        let client = json!({ "name": "benchmark", "version": "1" });
        let greeting = mcp.request(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": client }),
        )?;
        mcp.version = greeting["serverInfo"]["version"].as_str().ok_or("it named no version")?.to_owned();
        mcp.dialogue.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
        Ok(mcp)
    }

    pub fn process_id(&self) -> u32 {
        self.dialogue.process_id()
    }

    /// The JSON in the tool's reply.
    pub fn call_tool(&mut self, name: &str, arguments: Value) -> Result<Value> {
        let reply = self.request("tools/call", json!({ "name": name, "arguments": arguments }))?;
        let text = reply["content"][0]["text"].as_str().unwrap_or_default();
        serde_json::from_str(text).ok().filter(|_| reply["isError"] != true).ok_or_else(|| text.into())
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        self.dialogue
            .send(&json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }))?;
        let mut reply = self.dialogue.receive()?;
        while reply["method"] == "elicitation/create" {
            let accepted = json!({ "action": "accept", "content": {} });
            self.dialogue.send(&json!({ "jsonrpc": "2.0", "id": reply["id"], "result": accepted }))?;
            reply = self.dialogue.receive()?;
        }
        match reply["id"] == self.last_id && reply["result"].is_object() {
            true => Ok(reply["result"].take()),
            false => Err(format!("{method} got {reply}").into()),
        }
    }

    fn run_program(&mut self, code: &str) -> Result<Value> {
        let mut envelope = match self.tool {
            Tool::Execute | Tool::OfPeer => {
                self.call_tool("scapi_execute", json!({ "code": code, "skillRead": true }))?
            }
            // With descriptions and examples, as the Node child has them.
            Tool::Search => {
                self.call_tool("scapi_search", json!({ "code": code, "skillRead": true, "detail": "full" }))?
            }
        };
        envelope.get_mut("result").map(Value::take).ok_or_else(|| envelope.to_string().into())
    }
}

impl Contender for Mcp {
    fn takes_any_shape(&self) -> bool {
        self.tool != Tool::OfPeer
    }

    fn run(&mut self, code: &str, times: usize) -> Result<(Duration, Vec<Value>)> {
        let began = Instant::now();
        let results = (0..times).map(|_| self.run_program(code)).collect::<Result<_>>()?;
        Ok((began.elapsed(), results))
    }
}
