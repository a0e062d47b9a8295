//! A waiting worker reads contracts ahead, and a server remembers their files. No run may notice either.

use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use super::catalogs_contract;
use crate::support::{Client, World, envelope, eventually};

const SUMMARIES: &str = "Object.values(spec.paths).flatMap(Object.values).filter((it) => it.operationId === 'listThem').map((it) => it.summary)";

fn search(client: &mut Client, code: &str, mut arguments: Value) -> Value {
    (arguments["code"], arguments["skillRead"]) = (code.into(), true.into());
    let ended =
        envelope(&client.result("tools/call", json!({ "name": "scapi_search", "arguments": arguments })));
    ended.get("result").unwrap_or_else(|| panic!("it failed: {ended}")).clone()
}

#[test]
fn a_run_sees_its_own_contracts_whichever_its_worker_expected() {
    let world = World::new();
    for name in ["first", "second"] {
        world.write(format!("{name}/catalogs.json"), catalogs_contract(name).to_string());
        world.write(format!("{name}/dw.json"), json!({ "scapi-schemas": "catalogs.json" }).to_string());
    }
    let mut client = Client::serve(world.command(), &[]);
    let mut rested = |project: &str, code: &str, mut arguments: Value| {
        sleep(Duration::from_millis(150));
        arguments["projectDirectory"] = json!(world.project().join(project));
        search(&mut client, code, arguments)
    };
    // A worker is forked two runs ahead, so this order meets every pair of expected and real contracts.
    for project in ["first", "first", "first", "first", "second", "", "", "first", "second", "", ""] {
        let expected = if project.is_empty() { json!([]) } else { json!([project]) };
        assert_eq!(rested(project, SUMMARIES, json!({})), expected);
    }
    let apis = "[...new Set(Object.values(spec.paths).flatMap(Object.values).map((it) => it.api))]";
    assert_eq!(rested("", apis, json!({ "api": "site/sites" })), json!(["site/sites/v1"]));
    let response =
        "spec.paths['/product/catalogs/v1/organizations/{organizationId}/catalogs'].get.responses[200]";
    for _ in 0..2 {
        assert_eq!(
            rested("first", response, json!({ "detail": "full" })),
            json!({ "description": "The list" })
        );
        assert_eq!(rested("first", response, json!({ "detail": "outline" })), json!({}));
    }
}

#[test]
fn a_server_follows_files_that_come_change_and_go() {
    let world = World::new();
    std::fs::create_dir_all(world.project().join("contracts/deep")).unwrap();
    let mut client = Client::serve(world.command(), &["--scapi-schemas", "contracts"]);
    let mut settles_on = |expected: Value| {
        eventually("the change shows", || search(&mut client, SUMMARIES, json!({})) == expected);
    };
    settles_on(json!([]));
    let file = world.write("contracts/deep/catalogs.json", catalogs_contract("First").to_string());
    settles_on(json!(["First"]));
    std::fs::write(&file, catalogs_contract("Other").to_string()).unwrap();
    settles_on(json!(["Other"]));
    std::fs::remove_file(&file).unwrap();
    std::os::unix::fs::symlink(world.project().join("built.json"), file).unwrap();
    settles_on(json!([]));
    world.write("built.json", catalogs_contract("Linked").to_string());
    eventually("the link's target shows", || search(&mut client, SUMMARIES, json!({})) == json!(["Linked"]));
}
