//! A snippet and synced contracts, as the first release stored them.

use serde_json::{Value, json};

use crate::support::World;

/// A world whose data folder holds one file.
fn with_stored(path: &str, content: &str) -> (World, Value) {
    let world = World::new();
    world.write(world.home().join(".local/share").join(path), content);
    (world, serde_json::from_str(content).unwrap())
}

#[test]
fn a_snippet_opens_whole_and_runs() {
    let (world, stored) =
        with_stored("b2c/scapi/snippets/product-label.json", include_str!("fixtures/snippet-1.json"));
    let shown = world.run(&["snippet", "show", "user/product-label", "--json"]).json();
    for key in ["name", "description", "effect", "inputSchema", "code", "savedAt"] {
        assert_eq!(shown.get(key), Some(&stored[key]));
    }
    let run = |input| world.run(&["snippet", "run", "user/product-label", "--json", "--input", input]).json();
    assert_eq!(run(r#"{"id": "SKU-00001"}"#)["result"], "Größe: SKU-00001");
    assert_eq!(run("{}")["code"], "SCAPI_SNIPPET_INPUT");
}

#[test]
fn synced_contracts_open_whole_and_are_used() {
    let content = include_str!("fixtures/synced-contracts-1.json");
    let (world, stored) = with_stored("scapi-run/contracts/demo_001@127.0.0.1.json", content);
    let listed = world.run(&["spec", "list", "--json"]);
    assert_eq!(listed.stderr, "");
    let listed = listed.json();
    for contract in stored["contracts"].as_array().unwrap() {
        let api = listed.as_array().unwrap().iter().find(|api| api["id"] == contract["id"]).unwrap();
        let paths = contract["document"]["paths"].as_object().unwrap().values();
        let operations = paths.flat_map(|path| path.as_object().unwrap().values());
        let count = operations.filter(|operation| operation.get("operationId").is_some()).count();
        assert_eq!(
            json!([api["origin"], api["status"], api["operations"]]),
            json!(["synced", contract["status"], count])
        );
    }
    let custom = "(await scapi.request({method: 'GET', path: '/custom/loyalty/v1/organizations/{organizationId}/points',
                                        query: {c_customer_no: '00000001'}})).status";
    assert_eq!(world.result(custom), 200);
}
