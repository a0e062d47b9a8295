//! The tenant's own contracts: live, read by a program, or synced.

use std::process::Stdio;

use nix::sys::signal::Signal;
use scapi_demo::{Effect, Fault, Options};
use serde_json::{Value, json};

use super::{CATALOGS, catalogs_contract};
use crate::support::{Client, Process, Terminal, World, assert_fails, eventually, finish};

const POINTS: &str =
    "(await scapi.request({method: 'GET', path: '/custom/loyalty/v1/organizations/{organizationId}/points',
                                            query: {c_customer_no: '00000001'}})).status";
const READ_CONTRACT: &str =
    "await scapi.call('getSchema', {params: {apiFamily: 'custom', apiName: 'loyalty', apiVersion: 'v1'}})";

fn with_catalogs(summary: &str) -> World {
    World::with(Options {
        contracts: vec![("product/catalogs/v1".into(), catalogs_contract(summary))],
        ..Options::default()
    })
}

fn search_live(client: &mut Client, code: &str, more: Value) -> Value {
    let mut arguments = json!({ "skillRead": true, "schemas": "live", "code": code });
    arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    client.call("scapi_search", arguments)
}

fn synced_file(world: &World) -> std::path::PathBuf {
    world.home().join(".local/share/scapi-run/contracts/demo_001@127.0.0.1.json")
}

#[test]
fn a_custom_api_is_discovered_and_then_called_with_its_own_scope() {
    let world = World::new();
    let mut client = Client::serve(world.command(), &[]);
    assert_fails(&client.execute(POINTS), "SCAPI_CUSTOM_SCHEMA_REQUIRED", &[]);
    let found = search_live(
        &mut client,
        "(await spec.search('loyalty points balance'))[0].path",
        json!({ "api": "custom" }),
    );
    assert_eq!(found["result"], "/custom/loyalty/v1/organizations/{organizationId}/points");
    assert_eq!(found["schemaSource"], "live");
    assert_eq!(client.execute(POINTS)["result"], 200);
    let scope = world.tenant.requests().iter().rev().find_map(|request| request.form_value("scope")).unwrap();
    assert_eq!(scope, "c_loyalty SALESFORCE_COMMERCE_API:demo_001");
}

#[test]
fn live_contracts_are_cached_until_a_refresh_and_a_failed_one_keeps_its_older_copy() {
    let world = with_catalogs("Live");
    let mut client = Client::serve(world.command(), &[]);
    for (more, requests) in [(json!({}), 2), (json!({}), 2), (json!({ "refresh": true }), 4)] {
        let mut more = more;
        more["api"] = "Product/Catalogs/".into();
        assert_eq!(search_live(&mut client, CATALOGS, more)["result"], json!(["Live", "live"]));
        assert_eq!(world.tenant.api_requests().len(), requests);
    }
    world.tenant.inject(Fault::new(Effect::status(500, "{}")).path("/schemas/product/catalogs/"));
    let found = search_live(
        &mut client,
        &format!("[{CATALOGS}, spec.apis.every((api) => api.origin === 'live')]"),
        json!({ "refresh": true }),
    );
    assert_eq!(found["result"], json!([["Live", "live"], true]));
    assert_eq!(found["schemaFailures"].as_array().unwrap().len(), 1);
    assert_eq!(found["schemaFailures"][0]["api"], "product/catalogs/v1");
}

#[test]
fn a_live_search_falls_back_on_the_bundle_except_for_custom_apis() {
    let world = World::new();
    world.tenant.inject(Fault::new(Effect::status(403, "{}")));
    let mut client = Client::serve(world.command(), &[]);
    let found = search_live(&mut client, "spec.apis.length > 30", json!({}));
    assert_eq!((&found["result"], &found["schemaSource"]), (&json!(true), &json!("bundled")));
    assert!(found["warnings"][0].as_str().unwrap().contains("sfcc.scapi-schemas"), "{found}");
    assert_fails(
        &search_live(&mut client, "1", json!({ "api": "custom/loyalty" })),
        "SCAPI_LIVE_SCHEMAS_UNAVAILABLE",
        &["403"],
    );
}

#[test]
fn only_a_successful_read_registers_a_contract_and_only_for_that_run() {
    let world = World::new();
    let mut client = Client::serve(world.command(), &[]);
    let both = format!("{READ_CONTRACT}; {POINTS}");
    assert_eq!(client.execute(&both)["result"], 200);
    assert_fails(&client.execute(POINTS), "SCAPI_CUSTOM_SCHEMA_REQUIRED", &[]);

    let contract = world.result(&format!("({READ_CONTRACT}).data")).to_string();
    world.tenant.inject(Fault::new(Effect::status(404, &contract)).times(1));
    assert_fails(&client.execute(&both), "SCAPI_CUSTOM_SCHEMA_REQUIRED", &[]);
    world.tenant.inject(Fault::new(Effect::status(200, "{}")).times(1));
    assert_fails(&client.execute(&both), "SCAPI_SCHEMA_INVALID", &["custom/loyalty/v1"]);
}

#[test]
fn sync_stores_prose_and_custom_fields_for_use_offline() {
    let world = with_catalogs("Synced");
    let mut command = world.command();
    command.args(["spec", "sync"]);
    let (exit, screen) = Terminal::start(command).finish();
    assert!(
        exit == Some(0) && screen.contains("Fetching contracts") && screen.contains("Stored"),
        "{screen}"
    );

    let requests = world.tenant.request_count();
    assert_eq!(world.result(CATALOGS), json!(["Synced", "synced"]));
    assert!(world.run(&["spec", "show", "product/products/getProduct"]).stdout.contains("c_color"));
    assert_eq!(world.tenant.request_count(), requests);
    assert_eq!(
        world.result(&format!("[{POINTS}, (await scapi.call('listThem')).status]")),
        json!([200, 200])
    );

    let elsewhere = finish(world.command().env("SFCC_TENANT_ID", "demo_002").args(["-e", CATALOGS])).json();
    assert_eq!(elsewhere[1], json!(null), "another tenant has the built-in contract");
}

#[test]
fn local_beats_live_beats_synced() {
    let world = with_catalogs("From the tenant");
    world.run(&["spec", "sync"]);
    world.write("catalogs.json", catalogs_contract("Local").to_string());
    for (flags, origins) in
        [(&[][..], ["synced", "live"]), (&["--scapi-schemas", "catalogs.json"], ["local", "local"])]
    {
        let mut client = Client::serve(world.command(), flags);
        assert_eq!(client.execute(CATALOGS)["result"][1], origins[0]);
        search_live(&mut client, "1", json!({ "api": "product/catalogs" }));
        assert_eq!(client.execute(CATALOGS)["result"][1], origins[1]);
    }
}

#[test]
fn a_sync_that_fails_or_is_interrupted_loses_nothing() {
    let world = with_catalogs("Synced");
    world.run(&["spec", "sync"]);
    let before = std::fs::read(synced_file(&world)).unwrap();

    world.tenant.inject(Fault::new(Effect::Stall).path("/schemas/product/products/"));
    let mut sync = Process(world.command().args(["spec", "sync"]).stderr(Stdio::null()).spawn().unwrap());
    let stalled = || {
        world
            .tenant
            .api_requests()
            .iter()
            .filter(|request| request.path.contains("/schemas/product/products/"))
            .count()
            == 2
    };
    eventually("the sync is half done", stalled);
    sync.signal(Signal::SIGINT);
    assert_eq!(sync.exit_status().code(), Some(130));
    assert_eq!(std::fs::read(synced_file(&world)).unwrap(), before);

    world.tenant.clear_faults();
    world.tenant.inject(Fault::new(Effect::HtmlError(502)).path("/schemas/product/catalogs/"));
    let run = world.run(&["spec", "sync"]);
    assert!(run.code == Some(1) && run.stderr.contains("product/catalogs/v1"), "{run:?}");
    assert_eq!(world.result(CATALOGS), json!(["Synced", "synced"]));
}

#[test]
fn version_1_of_the_synced_file_opens_and_a_newer_one_is_named() {
    let world = World::new();
    std::fs::create_dir_all(synced_file(&world).parent().unwrap()).unwrap();
    let store = |version: u32| {
        let contract = json!({ "id": "product/catalogs/v1", "status": "current", "document": catalogs_contract("Stored") });
        let file = json!({ "version": version, "syncedAt": "2026-12-25T00:00:00Z", "contracts": [contract] });
        std::fs::write(synced_file(&world), file.to_string()).unwrap();
        world.execute(CATALOGS)
    };
    assert_eq!(store(1)["result"], json!(["Stored", "synced"]));
    assert!(store(99)["warnings"][0].as_str().unwrap().contains("format 99"));
}

#[test]
fn a_built_in_id_and_its_note_survive_a_sync() {
    let world = with_catalogs("Synced");
    assert_eq!(world.run(&["spec", "sync"]).code, Some(0));
    let both = format!("[(await scapi.call('getCatalogs')).status, ({READ_CONTRACT}).status]");
    assert_eq!(world.result(&both), json!([200, 200]));
    let shown = world.run(&["spec", "show", "updateProduct"]).stdout;
    assert!(shown.contains("c_color") && shown.contains("It ignores price"), "{shown}");
}
