//! Clients and checks that others wrote: the TypeScript SDKs, the Inspector and the conformance suite.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use scapi_demo::{Effect, Fault};
use serde_json::{Value, json};

use super::plans::{RAISE_PRICES, applying, dry_run};
use super::{READ, THREE_WRITES, confirming, each, mcp, skill, text, writes};
use crate::support::node::{node_command, tools_dir};
use crate::support::{
    EVERY_WAY, Era, HttpServer, TOKENS, Transport, World, envelope, eventually, execution, finish,
};

const MANUAL: &str = include_str!("../../../docs/mcp.md");

/// Runs a script of `tests/node`, with the world's folder as its home.
fn node(world: &World, script: &str) -> Command {
    let mut command = node_command();
    command.arg(tools_dir().join(script)).current_dir(world.project()).env("HOME", world.home());
    command
}

fn printed_json(command: &mut Command) -> Value {
    let ran = finish(command);
    assert_eq!(ran.code, Some(0), "{ran:?}");
    ran.json()
}

/// `command` as an entry of a host's configuration.
fn host_entry(command: &Command) -> Value {
    let variables: BTreeMap<_, _> =
        command.get_envs().filter_map(|(name, value)| Some((name.to_str()?, value?.to_str()?))).collect();
    let arguments: Vec<_> = command.get_args().map(|argument| argument.to_str()).collect();
    json!({ "command": command.get_program().to_str(), "args": arguments, "env": variables, "cwd": command.get_current_dir() })
}

/// Calls `test` with the entry for `command` over `transport`, and a server that lives as long as it is needed.
fn with_server<T>(command: Command, transport: Transport, test: impl FnOnce(Value) -> T) -> T {
    if transport == Transport::Stdio {
        return test(host_entry(&command));
    }
    let server = HttpServer::start(command);
    test(
        json!({ "type": "http", "url": server.url, "headers": { "Authorization": format!("Bearer {}", TOKENS[0]) } }),
    )
}

#[test]
fn the_official_sdks_call_approve_and_cancel() {
    let report =
        fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/sales-report.js")).unwrap();
    let stalls = r#"async () => scapi.call("product/catalogs/getCatalog", {params: {catalogId: "stalls"}})"#;
    let calls = json!([
        { "params": execution(&report) },
        { "params": execution(THREE_WRITES), "answer": { "action": "accept", "content": {} } },
        { "params": execution(THREE_WRITES), "answer": { "action": "decline" } },
        { "params": execution(stalls), "cancelOnProgress": "1 in flight" },
        { "params": execution(READ) },
    ]);
    for (transport, era) in EVERY_WAY {
        eprintln!("over {transport:?}, {era:?}");
        let world = World::new();
        world.tenant.inject(Fault::new(Effect::Stall).path("/stalls"));
        let mut command = mcp(&world);
        world.write("dw.json", r#"{"safety": {"rules": [{"method": "PATCH", "action": "confirm"}]}}"#);
        command.args(["--timeout", "10m"]);
        let seen = with_server(command, transport, |server| {
            let plan = json!({ "era": era.version(), "server": server, "calls": calls });
            let seen = printed_json(node(&world, "sdk-client.js").arg(plan.to_string()));
            eventually("the stalled request is aborted", || world.tenant.abandoned() == 1);
            seen
        });
        assert_eq!((seen["tools"].as_array().unwrap().len(), text(&seen["skill"])), (6, skill::SOURCE));
        let results = &seen["results"];
        let by_runner = printed_json(world.command().arg("-e").arg(&report));
        assert_eq!(envelope(&results[0])["result"], by_runner);
        assert_eq!(envelope(&results[1])["result"], json!([200, 200, 200]));
        assert_eq!(envelope(&results[2])["code"], "SCAPI_APPROVAL_DECLINED");
        assert_eq!(results[3], "cancelled");
        assert_eq!(envelope(&results[4])["result"], "SKU-00001");
        assert_eq!((seen["prompts"].as_array().unwrap().len(), writes(&world)), (4, 3));
    }
}

#[test]
fn the_official_sdks_raise_prices_and_put_them_back_with_a_new_server_for_each_step() {
    for (transport, era) in [(Transport::Stdio, Era::Handshake), (Transport::Http, Era::Stateless)] {
        let world = World::new();
        let prices = || {
            let entries = world.tenant.snapshot()["price-book-entry/usd-list-prices"].clone();
            entries
                .as_object()
                .unwrap()
                .values()
                .map(|entry| entry["priceTables"].clone())
                .collect::<Vec<_>>()
        };
        let step = |params: Value, questions: usize| {
            let calls = json!([{ "params": params, "answer": { "action": "accept", "content": {} } }]);
            let seen = with_server(mcp(&world), transport, |server| {
                let plan = json!({ "era": era.version(), "server": server, "calls": calls });
                printed_json(node(&world, "sdk-client.js").arg(plan.to_string()))
            });
            assert_eq!(seen["prompts"].as_array().unwrap().len(), questions, "{seen}");
            envelope(&seen["results"][0])
        };
        let look_up = |arguments: Value| step(json!({ "name": "scapi_changes", "arguments": arguments }), 0);
        let before = prices();
        let planned = step(dry_run(RAISE_PRICES, 45), 0);
        assert_eq!(step(applying(&planned["planId"]), 1)["summary"]["applied"], 45);
        assert_eq!(before.iter().zip(prices()).filter(|(old, new)| *old != new).count(), 45);
        let run = look_up(json!({ "since": "24h" }))["runs"][0].clone();
        assert_eq!((text(&run["client"]), &run["writes"]["ok"]), ("sdk-client", &json!(45)));
        let undo = look_up(json!({ "executionId": run["executionId"], "undo": true }));
        assert_eq!(step(applying(&undo["planId"]), 1)["status"], "completed");
        assert_eq!(prices(), before);
    }
}

#[test]
fn the_inspector_finds_portable_schemas_and_calls_a_tool() {
    let world = World::new();
    for (transport, era) in EVERY_WAY {
        eprintln!("over {transport:?}, {era:?}");
        with_server(confirming(&world), transport, |server| {
            let file = world.write("hosts.json", json!({ "mcpServers": { "scapi": server } }).to_string());
            let inspect = |flags: &[&str]| {
                let mut command = node(&world, "node_modules/.bin/mcp-inspector");
                command.args(["--cli", "--server", "scapi", "--config"]).arg(&file).args(flags);
                printed_json(
                    command.args(["--protocol-era", if era == Era::Handshake { "legacy" } else { "modern" }]),
                )
            };
            assert_eq!(each(&inspect(&["--method", "tools/list", "--strict"])["tools"], "name").len(), 6);
            let code = format!("code=async ({{ n }}) => [n, await ({READ})()]");
            let call = ["--method", "tools/call", "--tool-name", "scapi_execute", "--tool-arg"];
            let result = inspect(&[&call[..], &[&code, "skillRead=true", r#"input={"n":7}"#]].concat());
            assert_eq!(envelope(&result)["result"], json!([7, "SKU-00001"]));
        });
    }
}

/// How many checks of a scenario pass, and the reasons of those that fail.
fn conformance(world: &World, server: &HttpServer, era: Era, scenario: &str) -> (usize, Vec<String>) {
    let reports = tempfile::tempdir().unwrap();
    let mut command = node(world, "node_modules/.bin/conformance");
    command.args(["server", "--url", &server.url, "--spec-version", era.version(), "--scenario", scenario]);
    let ran = finish(command.arg("--output-dir").arg(reports.path()));
    let report = fs::read_dir(reports.path()).unwrap().next().unwrap_or_else(|| panic!("{ran:?}")).unwrap();
    let checks: Vec<Value> =
        serde_json::from_slice(&fs::read(report.path().join("checks.json")).unwrap()).unwrap();
    let failed = checks.iter().filter(|check| check["status"] == "FAILURE" || check["status"] == "WARNING");
    let passed = checks.iter().filter(|check| check["status"] == "SUCCESS");
    (passed.count(), failed.map(|check| check["errorMessage"].to_string()).collect())
}

#[test]
fn the_conformance_scenarios_that_the_manual_names_pass() {
    let world = World::new();
    let mut command = mcp(&world);
    command.arg("--no-auth");
    let server = HttpServer::start(command);
    for era in [Era::Handshake, Era::Stateless] {
        let row = MANUAL.lines().find(|line| line.starts_with(&format!("| {} |", era.version()))).unwrap();
        let scenarios: Vec<_> = row.split('`').skip(1).step_by(2).collect();
        assert!(scenarios.len() >= 5);
        for scenario in scenarios {
            let (passed, failed) = conformance(&world, &server, era, scenario);
            assert!(passed > 0 && failed.is_empty(), "{scenario}: {failed:?}");
        }
    }
    let (passed, failed) = conformance(&world, &server, Era::Stateless, "server-stateless");
    assert!(
        passed >= 21 && failed.iter().all(|reason| reason.contains("the diagnostic tool")),
        "{passed}: {failed:?}"
    );
}
