//! `call`, `--site` and `--verbose`.

use scapi_demo::{Effect, Fault};
use serde_json::json;

use super::{assert_has, brand, exits, text, writes_sent};
use crate::support::World;

const GET: &str = "product/products/getProduct";

#[test]
fn the_body_goes_to_stdout_and_only_2xx_exits_with_0() {
    let world = World::new();
    for id in ["SKU-00001", "STRAP 3/4", "TEE-100%WOOL"] {
        assert_eq!(exits(0, world.run(&["call", GET, &format!("productId={id}")])).json()["id"], id);
    }
    let missing = exits(1, world.run(&["call", GET, "productId=a=b"]));
    assert_has(&missing.stderr, &["HTTP 404"]);
    assert_has(&text(&missing.json()["detail"]), &["a=b"]);
    assert_eq!(
        exits(1, world.run(&["call", GET, "productId=none", "--json"])).json()["operations"][0]["httpStatus"],
        404
    );
}

#[test]
fn a_slip_is_named_before_anything_is_sent() {
    let world = World::new();
    for (arguments, code, words) in [
        (&[GET][..], 2, "productId=VALUE"),
        (&[GET, "SKU-00001"], 2, "productId=SKU-00001"),
        (&[GET, "productId=a", "productId=b"], 2, "twice"),
        (&["product/products/getProdct"], 1, "getProduct"),
        (&["updateProduct", "productId=a", "--body", "{brand: 1}"], 2, "--body is not JSON"),
    ] {
        assert_has(&exits(code, world.run(&[&["call"], arguments].concat())).stderr, &[words]);
    }
    assert!(world.tenant.api_requests().is_empty());
}

#[test]
fn a_write_obeys_policy_and_dry_runs_and_can_be_undone() {
    let world = World::new();
    world.write("body.json", r#"{"brand": "Acme"}"#);
    let update =
        |flag| world.run(&["call", "updateProduct", "productId=SKU-00001", "--body", "@body.json", flag]);
    let blocked = exits(3, update("--read-only"));
    assert!(!blocked.stderr.contains("scapi.call"), "{blocked:?}");
    assert_has(&exits(0, update("--dry-run")).stderr, &["+ brand: \"Acme\""]);
    assert_eq!(writes_sent(&world), 0);
    let run = text(&exits(0, update("--json")).json()["executionId"]);
    assert_eq!(brand(&world, "SKU-00001"), "Acme");
    exits(0, world.run(&["undo", &run, "--yes"]));
    assert_eq!(brand(&world, "SKU-00001"), "Cinderpeak");
}

#[test]
fn a_long_number_in_a_body_keeps_its_digits() {
    let world = World::new();
    let body = r#"{"c_number": 9007199254740993}"#;
    let run = exits(
        0,
        world.run(&["call", "updateProduct", "productId=SKU-00001", "--body", body, "--dry-run", "--json"]),
    );
    assert_eq!(run.json()["plan"][0]["body"], json!({"c_number": 9_007_199_254_740_993_u64}));
}

#[test]
fn paginate_gives_every_item_or_fails() {
    let world = World::new();
    let orders =
        |flags: &[&str]| world.run(&[&["call", "getOrders", "limit=100", "--paginate"], flags].concat());
    assert_eq!(exits(0, orders(&[])).json().as_array().unwrap().len(), 450);
    assert_eq!(exits(0, orders(&["--site", "RefArchGlobal"])).json(), json!([]));
    assert_eq!(exits(0, orders(&["--site", "RefArchGlobal", "--demo"])).json(), json!([]));
    world.tenant.inject(Fault::new(Effect::status(400, "{}")).path("/orders").after(1));
    assert_eq!(exits(1, orders(&[])).stdout, "");
}

#[test]
fn verbose_traces_requests_without_their_secrets() {
    let world = World::new();
    assert_eq!(exits(0, world.run(&["call", GET, "productId=SKU-00001"])).stderr, "");
    let trace = exits(0, world.run(&["call", GET, "productId=SKU-00001", "--verbose"])).stderr;
    assert_has(&trace, &["GET", "/products/SKU-00001", "200"]);
    for secret in world.tenant.tokens().into_iter().chain(["demo-admin-secret".to_owned()]) {
        assert!(!trace.contains(&secret), "{trace}");
    }
}
