//! A second tenant is read under its own configuration, and never written.

use scapi_demo::{Effect, Fault};
use serde_json::{Value, json};

use crate::support::{World, assert_fails};

/// The process's hosts apply to both tenants, so one server answers for both.
fn with_staging(safety: Value) -> World {
    let world = World::new();
    let staging = json!({ "name": "staging", "tenant-id": "demo_stg", "client-id": "staging-client", "client-secret": "staging-secret", "safety": safety });
    world.write("dw.json", json!({ "configs": [staging] }).to_string());
    world.tenant.inject(
        Fault::new(Effect::status(200, r#"{"access_token": "a-token-of-staging"}"#)).path("/oauth2/"),
    );
    world.tenant.inject(Fault::new(Effect::status(200, "{}")));
    world
}

const GRANT: [&str; 2] = ["--with-instance", "staging"];
const READ: &str = "(await scapi.call('getCatalogs', {instance: 'staging'})).status";

#[test]
fn its_tenant_and_credentials_come_only_from_its_entry() {
    let world = with_staging(json!({}));
    assert_eq!(world.execute_with(&GRANT, READ)["result"], 200);
    let [grant, read] = &world.tenant.requests()[..] else { panic!("{:?}", world.tenant.requests()) };
    assert!(grant.form_value("scope").unwrap().contains("SALESFORCE_COMMERCE_API:demo_stg"));
    assert!(
        read.path.contains("/f_ecom_demo_stg/") && read.header("x-dw-client-id") == Some("staging-client")
    );
}

#[test]
fn it_needs_the_grant_obeys_its_own_policy_and_takes_no_write() {
    let world = with_staging(json!({ "rules": [{ "operationId": "getCatalogs", "action": "block" }] }));
    assert_fails(&world.execute(READ), "SCAPI_SAFETY_BLOCKED", &["--with-instance"]);
    assert_fails(&world.execute_with(&GRANT, READ), "SCAPI_SAFETY_BLOCKED", &["operationId=getCatalogs"]);
    let write = "await scapi.call('deleteProduct', {instance: 'staging', params: {productId: 'A'}})";
    for flags in [&GRANT[..], &["--dry-run", "--with-instance", "staging"]] {
        assert_fails(&world.execute_with(flags, write), "SCAPI_SAFETY_BLOCKED", &["only reads"]);
    }
    assert_eq!(world.tenant.request_count(), 0);
}
