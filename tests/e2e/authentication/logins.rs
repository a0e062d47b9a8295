//! `scapi.shopper`: a program acts as a customer, and the token stays in the parent.

use scapi_demo::{SHOPPER_LOGIN, SHOPPER_PASSWORD};
use serde_json::json;

use super::asked;
use crate::support::{World, assert_fails, statuses};

const OWN_PROFILE: &str =
    "await me.call('customer/shopper-customers/getCustomer', {params: {customerId: me.customerId}})";

fn as_shopper(options: &str, code: &str) -> String {
    format!("const me = await scapi.shopper({{login: '{SHOPPER_LOGIN}', {options}}}); {code}")
}

#[test]
fn a_shopper_reads_their_own_profile_and_no_secret_shows() {
    let world = World::new();
    let code =
        as_shopper(&format!("password: '{SHOPPER_PASSWORD}'"), &format!("[me, ({OWN_PROFILE}).data.login]"));
    let ended = world.execute(&code);
    assert_eq!(
        (&ended["result"][1], statuses(&ended)),
        (&json!(SHOPPER_LOGIN), vec!["completed"; 2]),
        "{ended}"
    );
    let shown = format!("{ended}{}", world.run(&["log", ended["executionId"].as_str().unwrap()]).stdout);
    for secret in world.tenant.tokens().iter().map(String::as_str).chain([SHOPPER_PASSWORD]) {
        assert!(!shown.contains(secret), "{shown}");
    }
}

#[test]
fn a_guest_is_told_that_the_operation_needs_a_login() {
    let code = "(await scapi.call('customer/shopper-customers/getCustomer', {params: {customerId: 'x'}})).diagnostic.message";
    assert!(World::new().result(code).as_str().unwrap().contains("scapi.shopper"));
}

#[test]
fn a_wrong_password_and_an_admin_operation_are_refused() {
    let world = World::new();
    assert_fails(
        &world.execute(&as_shopper("password: 'not-the-password'", "1")),
        "SCAPI_SHOPPER_AUTH_FAILED",
        &["password"],
    );
    assert_fails(&world.execute(&as_shopper("", "1")), "SCAPI_AUTH_INPUT", &["trusted"]);
    let code = as_shopper(&format!("password: '{SHOPPER_PASSWORD}'"), "await me.call('getCatalogs')");
    assert_fails(&world.execute(&code), "SCAPI_ARGUMENT_INVALID", &["no shopper's token"]);
    assert_fails(
        &world.execute("await scapi.call('getCatalogs', {shopper: 0})"),
        "SCAPI_ARGUMENT_INVALID",
        &["No such shopper"],
    );
    assert!(world.tenant.api_requests().is_empty());
}

#[test]
fn a_trusted_login_needs_the_launch_flag() {
    let (world, code) = (World::new(), as_shopper("trusted: true", &format!("({OWN_PROFILE}).data.login")));
    assert_fails(&world.execute(&code), "SCAPI_SAFETY_BLOCKED", &["--allow-trusted-shopper"]);
    assert_eq!(world.tenant.request_count(), 0);
    assert_eq!(world.execute_with(&["--allow-trusted-shopper"], &code)["result"], SHOPPER_LOGIN);
    assert_eq!(asked(&world, "hint"), ["ts_ext_on_behalf_of"]);
}
