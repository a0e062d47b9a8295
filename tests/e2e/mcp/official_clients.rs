//! Clients and checks that others wrote: the TypeScript SDKs, the Inspector and the conformance suite.

use std::collections::BTreeMap;
use std::process::Command;

use scapi_demo::{Effect, Fault};
use serde_json::{Value, json};

use super::client::{EVERY_WAY, Era, Transport, envelope, execution};
use super::server::{HttpServer, TOKENS};
use super::{READ, THREE_WRITES, confirming, each, mcp, skill, text, writes};
use crate::support::World;
use crate::support::node::{node_command, tools_dir};

const MANUAL: &str = include_str!("../../../docs/mcp.md");

/// Runs a script of `tests/node`, with the world's folder as its home.
fn node(world: &World, script: &str) -> Command {
    let mut command = node_command();
    command.arg(tools_dir().join(script)).current_dir(world.project()).env("HOME", world.project());
    command
}

fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [printed, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{printed}\n{errors}");
    printed.into()
}

fn printed_json(command: &mut Command) -> Value {
    let printed = printed(command);
    serde_json::from_str(&printed).unwrap_or_else(|error| panic!("{error}: {printed}"))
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
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/sales-report.js")).unwrap();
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
        std::fs::write(
            world.project().join("dw.json"),
            r#"{"safety": {"rules": [{"method": "PATCH", "action": "confirm"}]}}"#,
        )
        .unwrap();
        command.args(["--timeout", "10m"]);
        let seen = with_server(command, transport, |server| {
            let plan = json!({ "era": era.version(), "server": server, "calls": calls });
            let seen = printed_json(node(&world, "sdk-client.js").arg(plan.to_string()));
            super::server::eventually("the stalled request is aborted", || world.tenant.abandoned() == 1);
            seen
        });
        assert_eq!((seen["tools"].as_array().unwrap().len(), text(&seen["skill"])), (4, skill::SOURCE));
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
fn the_inspector_finds_portable_schemas_and_calls_a_tool() {
    let world = World::new();
    for (transport, era) in EVERY_WAY {
        eprintln!("over {transport:?}, {era:?}");
        with_server(confirming(&world), transport, |server| {
            let file = world.project().join("hosts.json");
            std::fs::write(&file, json!({ "mcpServers": { "scapi": server } }).to_string()).unwrap();
            let inspect = |flags: &[&str]| {
                let mut command = node(&world, "node_modules/.bin/mcp-inspector");
                command.args(["--cli", "--server", "scapi", "--config"]).arg(&file).args(flags);
                printed_json(
                    command.args(["--protocol-era", if era == Era::Handshake { "legacy" } else { "modern" }]),
                )
            };
            assert_eq!(each(&inspect(&["--method", "tools/list", "--strict"])["tools"], "name").len(), 4);
            let code = format!("code=async ({{ n }}) => [n, await ({READ})()]");
            let call = ["--method", "tools/call", "--tool-name", "scapi_execute", "--tool-arg"];
            let result = inspect(&[&call[..], &[&code, "skillRead=true", r#"input={"n":7}"#]].concat());
            assert_eq!(envelope(&result)["result"], json!([7, "SKU-00001"]));
        });
    }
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
            let mut command = node(&world, "node_modules/.bin/conformance");
            command.args([
                "server",
                "--url",
                &server.url,
                "--spec-version",
                era.version(),
                "--scenario",
                scenario,
            ]);
            let printed = printed(&mut command);
            assert!(
                printed.contains(", 0 failed") && !printed.contains("Passed: 0/"),
                "{scenario}: {printed}"
            );
        }
    }
}
