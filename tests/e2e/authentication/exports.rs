//! Tokens that a program asks to hold.

use scapi_demo::{SHOPPER_LOGIN, SHOPPER_PASSWORD};
use serde_json::json;

use super::asked;
use crate::support::{World, assert_fails, statuses};

#[test]
fn slas_logs_in_a_new_guest_or_a_registered_shopper() {
    let world = World::new();
    let registered = |password: &str| {
        format!(
            "await auth.slas({{flow: 'registered', shopperLogin: '{SHOPPER_LOGIN}', shopperPassword: '{password}'}})"
        )
    };
    let ended = world.execute(&format!(
        "[await auth.slas(), await auth.slas({{siteId: 'RefArch'}}), {}]",
        registered(SHOPPER_PASSWORD)
    ));
    let tokens = ended["result"].as_array().unwrap();
    assert_eq!(
        tokens.iter().map(|token| token["access_token"].as_str().unwrap()).collect::<Vec<_>>(),
        world.tenant.tokens()
    );
    assert_ne!(tokens[0]["usid"], tokens[1]["usid"]);
    assert_eq!(ended["operations"][0], json!({ "kind": "auth", "status": "completed" }));

    let refused = world.execute(&registered("not-the-password"));
    assert_fails(&refused, "SCAPI_AUTH_SLAS", &[]);
    assert_eq!(statuses(&refused), ["failed"]);
    for options in
        ["{flow: 'registered'}", "{shopperLogin: 'a'}", "{site: 'RefArch'}", "{siteId: 1}", "'guest'"]
    {
        assert_fails(
            &world.execute(&format!("await auth.slas({options})")),
            "SCAPI_AUTH_INPUT",
            &["shopperLogin"],
        );
    }
}

#[test]
fn an_admin_token_needs_the_launch_flag() {
    let (world, code) = (World::new(), "await auth.accountManager({scopes: ['sfcc.orders'], scapi: true})");
    assert_fails(&world.execute(code), "SCAPI_SAFETY_BLOCKED", &["--allow-token-export"]);
    assert_eq!(world.tenant.request_count(), 0);
    let token = &world.execute_with(&["--allow-token-export"], code)["result"];
    assert_eq!(token["accessToken"], world.tenant.tokens()[0]);
    assert_eq!(asked(&world, "scope"), ["SALESFORCE_COMMERCE_API:demo_001 sfcc.orders"]);
}

#[test]
fn a_run_that_may_not_write_exports_no_token() {
    let world = World::new();
    for flag in ["--read-only", "--dry-run"] {
        for code in ["await auth.slas()", "await auth.accountManager()"] {
            assert_fails(
                &world.execute_with(&["--allow-token-export", flag], code),
                "SCAPI_SAFETY_BLOCKED",
                &[],
            );
        }
    }
    assert_fails(&world.execute_with(&["--max-calls", "0"], "await auth.slas()"), "SCAPI_CALL_LIMIT", &[]);
    assert_eq!(world.tenant.request_count(), 0);
}
