//! Guests, through SLAS.

use scapi_demo::{Effect, Fault};
use serde_json::json;

use super::{asked, execute, server};
use crate::support::{World, assert_fails};

const PUBLIC: [(&str, &str); 2] = [("SFCC_SLAS_CLIENT_ID", "demo-public"), ("SFCC_SLAS_CLIENT_SECRET", "")];
const BROWSE: &str = "(await scapi.call('productSearch', {query: {q: 'tent'}})).status";

fn add_to(basket: &serde_json::Value, product: &str) -> String {
    format!(
        "const {{data}} = await scapi.call('checkout/shopper-baskets/v2/addItemToBasket',
           {{params: {{basketId: {basket}}}, body: [{{productId: '{product}', quantity: 1}}]}});
         data.productItems?.map((item) => item.productId) ?? data"
    )
}

#[test]
fn a_guest_fills_a_basket_over_several_calls_and_keeps_it_through_renewals() {
    for (variables, login) in [(&[][..], "client_credentials"), (&PUBLIC, "authorization_code_pkce")] {
        let world = World::new();
        let mut client = server(&world, variables);
        let basket = &client.execute(
            "(await scapi.call('checkout/shopper-baskets/v2/createBasket', {body: {}})).data.basketId",
        )["result"];
        assert_eq!(client.execute(&add_to(basket, "SKU-00001"))["result"], json!(["SKU-00001"]));
        for (count, product) in [(2, "SKU-00002"), (3, "SKU-00003")] {
            world.tenant.revoke_tokens();
            assert_eq!(client.execute(&add_to(basket, product))["result"].as_array().unwrap().len(), count);
        }
        assert_eq!(asked(&world, "grant_type"), [login, "refresh_token", "refresh_token"]);
    }
}

#[test]
fn a_guest_outlives_a_renewal_that_fails_for_a_moment() {
    for status in [408, 409, 503] {
        let world = World::new();
        let mut client = server(&world, &[]);
        let basket = &client.execute(
            "(await scapi.call('checkout/shopper-baskets/v2/createBasket', {body: {}})).data.basketId",
        )["result"];
        world.tenant.revoke_tokens();
        world.tenant.inject(Fault::new(Effect::status(status, "{}")).path("/oauth2/").times(1));
        assert_eq!(client.execute(&add_to(basket, "SKU-00001"))["result"], json!(["SKU-00001"]));
    }
}

#[test]
fn each_site_has_one_guest() {
    let world = World::new();
    let code = "await Promise.all(['RefArch', 'RefArchGlobal', 'RefArch', undefined].map(async (siteId) =>
                  (await scapi.call('productSearch', {query: {q: 'tent', siteId}})).status))";
    assert_eq!(world.result(code), json!(vec![200; 4]));
    let mut sites = asked(&world, "channel_id");
    sites.sort();
    assert_eq!(sites, ["RefArch", "RefArchGlobal"]);
}

#[test]
fn failures_stay_distinct() {
    let world = World::new();
    let unset = [("SFCC_SLAS_CLIENT_ID", ""), ("SFCC_SLAS_CLIENT_SECRET", "")];
    assert_fails(
        &execute(&world, &unset, BROWSE),
        "SCAPI_SHOPPER_CONFIG_MISSING",
        &["productSearch", "sfcc.shopper-"],
    );
    assert_fails(
        &execute(&world, &[("SFCC_SLAS_CLIENT_SECRET", "not-the-secret")], BROWSE),
        "SCAPI_SHOPPER_AUTH_FAILED",
        &["RefArch"],
    );
    assert_fails(&execute(&world, &[("SFCC_SITE_ID", "")], BROWSE), "SCAPI_ARGUMENT_INVALID", &["`siteId`"]);
    assert!(world.tenant.api_requests().is_empty());
}

#[test]
fn an_operation_is_executable_exactly_when_its_flow_is_supported() {
    let world = World::new();
    // With no client configured, a request that passes every check ends for want of one.
    let code = "const seen = {};
      for (const [path, methods] of Object.entries(spec.paths)) for (const [method, {auth}] of Object.entries(methods)) {
        const filled = path.replaceAll(/{(?!organizationId)[^}]+}/g, 'x');
        if (auth.shopper === 'trustedSystem') continue;
        const code = await scapi.request({method, path: filled}).then(() => 'sent', (error) => error.code);
        (seen[auth.executable] ??= new Set()).add(code);
      }
      ({executable: [...seen.true].sort(), not: [...seen.false].sort()})";
    let unset = ["SFCC_CLIENT_ID", "SFCC_CLIENT_SECRET", "SFCC_SLAS_CLIENT_ID", "SFCC_SLAS_CLIENT_SECRET"]
        .map(|name| (name, ""));
    let seen = &execute(&world, &unset, code)["result"];
    assert_eq!(
        seen["executable"],
        json!(["SCAPI_ADMIN_CONFIG_MISSING", "SCAPI_ARGUMENT_INVALID", "SCAPI_SHOPPER_CONFIG_MISSING"])
    );
    assert_eq!(
        seen["not"],
        json!(["SCAPI_AUTH_UNSUPPORTED", "SCAPI_SHOPPER_AUTH_UNSUPPORTED", "SCAPI_TRANSFER_UNSUPPORTED"])
    );
}

#[test]
fn a_registered_shoppers_operation_is_refused_by_name() {
    let world = World::new();
    let operation = json!({ "operationId": "getWishes", "security": [{ "RegisteredShopperToken": [] }], "responses": {} });
    let contract = json!({
        "openapi": "3.0.3",
        "info": { "title": "Wishes", "version": "1.0.0" },
        "servers": [{ "url": "/custom/wishes/v1" }],
        "paths": { "/wishes": { "get": operation } },
    });
    world.write("wishes.json", contract.to_string());
    let ended = world.execute_with(&["--scapi-schemas", "wishes.json"], "await scapi.call('getWishes')");
    assert_fails(&ended, "SCAPI_REGISTERED_SHOPPER_UNSUPPORTED", &["getWishes"]);
}
