//! `scapi-run mcp`, as a host on its standard streams sees it.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::Result;
use crate::contender::Contender;
use crate::dialogue::Dialogue;

#[derive(Clone, Copy)]
pub enum Tool {
    Execute,
    Search,
}

pub struct Mcp {
    dialogue: Dialogue,
    tool: Tool,
    last_id: u64,
}

impl Mcp {
    pub fn start(mut scapi_run: Command, tool: Tool) -> Result<Self> {
        let mut mcp = Self { dialogue: Dialogue::start(scapi_run.arg("mcp"))?, tool, last_id: 0 };
        let client = json!({ "name": "benchmark", "version": "1" });
        mcp.request(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }),
        )?;
        mcp.dialogue.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
        Ok(mcp)
    }

    pub fn process_id(&self) -> u32 {
        self.dialogue.process_id()
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        self.dialogue
            .send(&json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }))?;
        let mut reply = self.dialogue.receive()?;
        match reply["id"] == self.last_id && reply["result"].is_object() {
            true => Ok(reply["result"].take()),
            false => Err(format!("{method} got {reply}").into()),
        }
    }

    fn call(&mut self, code: &str) -> Result<Value> {
        let params = match self.tool {
            Tool::Execute => {
                json!({ "name": "scapi_execute", "arguments": { "code": code, "skillRead": true } })
            }
            // With descriptions and examples, as the Node child has them.
            Tool::Search => {
                json!({ "name": "scapi_search", "arguments": { "code": code, "skillRead": true, "detail": "full" } })
            }
        };
        let reply = self.request("tools/call", params)?;
        let text = reply["content"][0]["text"].as_str().unwrap_or_default();
        let mut envelope: Value = serde_json::from_str(text)?;
        Ok(envelope.get_mut("result").ok_or(text)?.take())
    }
}

impl Contender for Mcp {
    fn run(&mut self, code: &str, times: usize) -> Result<(Duration, Vec<Value>)> {
        let began = Instant::now();
        let results = (0..times).map(|_| self.call(code)).collect::<Result<_>>()?;
        Ok((began.elapsed(), results))
    }
}
