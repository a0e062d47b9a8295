//! What clients see of the server and of each tool, word for word.

use serde_json::{Value, json};

use super::snippets::saving;
use super::{READ, STDIO, mcp, text};
use crate::support::{Client, Era, World, envelope};

#[test]
fn the_greeting_and_the_list_of_tools() {
    let world = World::new();
    let mut client = Client::stdio(mcp(&world), Era::Handshake);
    let mut greeting = client.greet();
    greeting["serverInfo"]["version"] = "[version]".into();
    insta::assert_snapshot!("greeting", format!("{greeting:#}"));
    insta::assert_snapshot!("tools", format!("{:#}", client.result("tools/list", json!({}))));
}

#[test]
fn each_tool_s_reply() {
    let world = World::new();
    let mut client = Client::connect(mcp(&world), STDIO);
    let mut call = |snapshot: &str, tool: &str, arguments: Value| {
        let mut result = client.result("tools/call", json!({ "name": tool, "arguments": arguments }));
        let id = envelope(&result)["executionId"].clone();
        result["content"][0]["text"] = envelope(&result);
        let mut shown = format!("{result:#}").replace(world.project().to_str().unwrap(), "[project]");
        if id.is_string() {
            shown = shown.replace(text(&id), "[id]");
        }
        insta::assert_snapshot!(snapshot, shown);
        id
    };
    call("search", "scapi_search", json!({ "code": "async () => 1", "skillRead": true }));
    let id = call("execute", "scapi_execute", json!({ "code": READ, "skillRead": true }));
    call("save", "scapi_snippet_save", saving(&id, "user/read"));
    call("skill", "skills_read", json!({ "section": "snippets", "maxLength": 11 }));
    call("refusal", "scapi_execute", json!({ "code": READ, "skillRead": true, "dry_run": true }));
}
