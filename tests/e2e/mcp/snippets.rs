//! `scapi_snippet_save`, and the way from a saved program back to a run.

use std::fs;

use serde_json::{Value, json};

use super::{READ, STDIO, THREE_WRITES, mcp, text, writes};
use crate::support::{Client, EVERY_WAY, World};

pub fn saving(id: &Value, name: &str) -> Value {
    let schema = json!({ "type": "object", "required": ["n"] });
    json!({ "executionId": id, "name": name, "description": "Doubles a number", "effect": "read", "inputSchema": schema })
}

#[test]
fn a_saved_program_is_found_and_run_by_a_later_server() {
    let code = "async ({ n }) => n * 2";
    for way in EVERY_WAY {
        let (world, data) = (World::new(), tempfile::tempdir().unwrap());
        let connect = || {
            let mut command = mcp(&world);
            command.env("XDG_DATA_HOME", data.path());
            Client::connect(command, way)
        };
        let mut client = connect();
        let ran =
            client.call("scapi_execute", json!({ "code": code, "input": { "n": 4242 }, "skillRead": true }));
        let mut arguments = saving(&ran["executionId"], "user/double");
        arguments["inputSchema"] = arguments["inputSchema"].to_string().into();
        let saved = client.call("scapi_snippet_save", arguments.clone());
        assert_eq!(saved, json!({ "result": { "name": "user/double", "saved": true } }));
        assert_eq!(client.call("scapi_snippet_save", arguments)["code"], "SCAPI_SNIPPET_EXISTS");

        let file = fs::read_to_string(data.path().join("b2c/scapi/snippets/double.json")).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&file).unwrap()["code"], code);
        assert!(!file.contains("4242") && !file.contains("8484"));

        let mut later = connect();
        let run = r#"async () => codemode.run((await codemode.search("doubles")).results[0].name, {n: 21})"#;
        assert_eq!(later.execute(run)["result"], 42);
        assert_eq!(
            later.execute(r#"async () => codemode.run("user/double", {})"#)["code"],
            "SCAPI_SNIPPET_INPUT"
        );
    }
}

#[test]
fn only_a_recent_completed_execution_is_saved_and_only_as_the_user_s() {
    let world = World::new();
    let mut client = Client::connect(mcp(&world), STDIO);
    let save = |client: &mut Client, ran: &Value, name| {
        client.call("scapi_snippet_save", saving(&ran["executionId"], name))
    };
    let (failed, ran) = (client.execute("async () => { throw 1 }"), client.execute("async () => 1"));
    assert_eq!(save(&mut client, &failed, "user/a")["code"], "SCAPI_EXECUTION_NOT_FOUND");
    for name in ["builtin/a", "a", "user/../a", "user/A"] {
        assert_eq!(save(&mut client, &ran, name)["code"], "SCAPI_SNIPPET_NAME");
    }
    for _ in 0..49 {
        client.execute("async () => 1");
    }
    client.execute("async () => { throw 1 }");
    assert_eq!(save(&mut client, &ran, "user/a")["result"]["saved"], true);
    client.execute("async () => 1");
    assert_eq!(save(&mut client, &ran, "user/b")["code"], "SCAPI_EXECUTION_NOT_FOUND");
}

#[test]
fn a_secret_or_a_token_is_not_saved() {
    let world = World::new();
    let mut client = Client::connect(mcp(&world), STDIO);
    let clean = client.execute(READ);
    for secret in ["demo-admin-secret", &world.tenant.tokens()[0]] {
        let ran = client.execute(&format!("async () => '{secret}'.length"));
        let mut in_schema = saving(&clean["executionId"], "user/leak");
        in_schema["inputSchema"]["default"] = json!({ "key": secret });
        for arguments in [saving(&ran["executionId"], "user/leak"), in_schema] {
            let refused = client.call("scapi_snippet_save", arguments);
            assert_eq!(refused["code"], "SCAPI_SNIPPET_SECRET");
            assert!(!refused.to_string().contains(secret));
        }
    }
    assert_eq!(
        client.execute(r#"async () => codemode.describe("user/leak")"#)["code"],
        "SCAPI_SNIPPET_NOT_FOUND"
    );
}

#[test]
fn a_snippet_saved_as_a_read_can_t_write() {
    let world = World::new();
    let mut client = Client::connect(mcp(&world), STDIO);
    let planned =
        client.call("scapi_execute", json!({ "code": THREE_WRITES, "dryRun": true, "skillRead": true }));
    client.call("scapi_snippet_save", saving(&planned["executionId"], "user/mislabelled"));
    let ran = client.execute(r#"async () => codemode.run("user/mislabelled", {n: 1})"#);
    assert_eq!(text(&ran["result"][0]), "SCAPI_SAFETY_BLOCKED");
    assert_eq!(writes(&world), 0);
}
