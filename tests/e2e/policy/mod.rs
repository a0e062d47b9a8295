//! What a project or a program supplies never loosens the user's policy.

mod names;

use scapi_demo::Options;
use serde_json::{Value, json};

use crate::support::{World, assert_fails, finish};

const WRITE: &str =
    r#"(await scapi.call("updateProduct", {params: {productId: "SKU-00001"}, body: {brand: "A"}})).status"#;

fn users_policy(world: &World, policy: Value) {
    world.write(world.home().join(".config/b2c/safety.json"), policy.to_string());
}

/// The requests that reached the tenant and aren't GETs.
fn writes_received(world: &World) -> usize {
    world.tenant.api_requests().iter().filter(|request| request.method != "GET").count()
}

#[test]
fn only_the_users_allow_removes_the_production_prompt_and_doctor_agrees() {
    let world = World::with(Options { tenant_id: "demo_prd".into(), ..Options::default() });
    let allow = json!({"rules": [{"method": "PATCH", "action": "allow"}]});
    let exceptions = || {
        let findings = finish(world.command().args(["doctor", "--json"])).json();
        let default = findings["policy"].as_array().unwrap().last().unwrap().clone();
        assert_eq!(default["name"], "production default");
        (default["rules"].clone(), findings["warnings"].to_string().contains("makes no exception"))
    };
    world.write("dw.json", json!({"safety": allow}).to_string());
    assert_fails(&world.execute(WRITE), "SCAPI_CONFIRMATION_UNSUPPORTED", &[]);
    assert_eq!((writes_received(&world), exceptions()), (0, (json!(["allow readOnlySearch=true"]), true)));

    world.write("dw.json", "{}");
    users_policy(&world, allow);
    assert_eq!(world.result(WRITE), 200);
    assert_eq!(exceptions(), (json!(["allow readOnlySearch=true", "allow method=PATCH"]), false));
}
