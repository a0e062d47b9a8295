//! Headers in both directions, and the other small parts of a request.

use scapi_demo::{Effect, Fault};
use serde_json::json;

use super::last;
use crate::support::{World, assert_fails};

fn with_headers(headers: &str) -> String {
    format!("await scapi.call('getCatalogs', {{headers: {headers}}})")
}

#[test]
fn allowed_headers_are_sent() {
    let world = World::new();
    world.result(&with_headers("{C_Channel: 'web', sfdc_verbose: true, 'Accept-Language': 'de', sfdc_shopper_context: 'x', c_none: null}"));
    let sent = last(&world);
    let names = ["c_channel", "sfdc_verbose", "accept-language", "sfdc_shopper_context", "c_none"];
    assert_eq!(names.map(|name| sent.header(name)), [Some("web"), Some("true"), Some("de"), Some("x"), None]);
}

#[test]
fn no_header_changes_the_identity_the_host_or_the_method() {
    let world = World::new();
    for name in [
        "Authorization",
        "cookie",
        "Host",
        "x-http-method-override",
        "x-dw-client-id",
        "x-slas-client-auth",
        "sfdc_dwsid",
        "content-length",
        "c_a b",
    ] {
        assert_fails(
            &world.execute(&with_headers(&format!("{{'{name}': 'x'}}"))),
            "SCAPI_ARGUMENT_INVALID",
            &["can't be set"],
        );
    }
    assert_fails(
        &world.execute(&with_headers(r"{c_a: 'x\r\nHost: y'}")),
        "SCAPI_ARGUMENT_INVALID",
        &["`c_a`", "printable"],
    );
    assert_eq!(world.tenant.request_count(), 0);
}

#[test]
fn a_response_gives_its_location_and_custom_headers_but_no_cookie() {
    let world = World::new();
    let headers = [
        ("location", "/baskets/1"),
        ("c_points", "7"),
        ("sfdc_cache_status", "HIT"),
        ("set-cookie", "dwsid=1"),
    ];
    let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    world.tenant.inject(Fault::new(Effect::Status { status: 200, headers, body: "{}".into() }));
    let code = "const {location, c_points, sfdc_cache_status, 'set-cookie': cookie} = (await scapi.call('getCatalogs')).headers; [location, c_points, sfdc_cache_status, cookie]";
    assert_eq!(world.result(code), json!(["/baskets/1", "7", "HIT", null]));
}

#[test]
fn an_optional_site_can_be_left_out_and_a_required_one_cannot() {
    let world = World::new();
    world.result("await scapi.call('product/products/getProduct', {params: {productId: 'SKU-00001'}, query: {siteId: false}})");
    assert_eq!(last(&world).query, "");
    assert_fails(
        &world.execute("await scapi.call('checkout/orders/getOrders', {query: {siteId: false}})"),
        "SCAPI_ARGUMENT_INVALID",
        &["`siteId`"],
    );
}

#[test]
fn a_plus_in_a_custom_object_s_key_reaches_that_object() {
    let world = World::new();
    let path = "/custom-object/custom-objects/v1/organizations/{organizationId}/custom-objects/{type}/{key}";
    let code = format!(
        "(await scapi.request({{method: 'GET', path: '{path}', params: {{type: 'NewsletterSubscription', key: 'shopper3+news@example.com'}}}})).status"
    );
    assert_eq!(world.result(&code), 200);
    assert!(last(&world).path.ends_with("/shopper3%252Bnews%40example.com"));
}
