//! The request pipeline, judged by what the tenant receives.

mod altered;
mod bulk;
mod headers;
mod hiccups;
mod instances;
mod prism;
mod retries;
mod tunnel;

use scapi_demo::{Effect, Fault, Request};
use serde_json::json;

use crate::support::{World, assert_fails, statuses};

const PRODUCTS: &str = "/product/products/v1/organizations/{organizationId}/products";

fn last(world: &World) -> Request {
    world.tenant.api_requests().pop().unwrap()
}

#[test]
fn a_request_carries_its_token_its_body_and_the_runs_id() {
    let world = World::new();
    let ended = world.execute(&format!(
        "await scapi.request({{method: 'patch', path: '{PRODUCTS}/SKU-00001', body: {{c_color: 'rød'}}}})"
    ));
    let (response, sent) = (&ended["result"], last(&world));
    assert_eq!(
        (&response["status"], &response["ok"], &response["data"]["c_color"]),
        (&json!(200), &json!(true), &json!("rød"))
    );
    assert_eq!((sent.method.as_str(), sent.body.as_str()), ("PATCH", r#"{"c_color":"rød"}"#));
    assert_eq!(sent.path, "/product/products/v1/organizations/f_ecom_demo_001/products/SKU-00001");
    assert_eq!(sent.header("authorization").unwrap(), format!("Bearer {}", world.tenant.tokens()[0]));
    assert_eq!(sent.header("content-type"), Some("application/json"));
    assert_eq!(sent.header("correlation-id"), ended["executionId"].as_str());
}

#[test]
fn any_id_stays_one_segment() {
    let world = World::new();
    for (id, sent) in [
        ("SOCKS-S,M", "SOCKS-S%252CM"),
        ("TEE-100%WOOL", "TEE-100%2525WOOL"),
        ("STRAP 3/4", "STRAP%203%2F4"),
        ("MÜTZE-01", "M%C3%9CTZE-01"),
    ] {
        for request in [
            format!("scapi.call('product/products/getProduct', {{params: {{productId: '{id}'}}}})"),
            format!(
                "scapi.request({{method: 'GET', path: '{PRODUCTS}/{{productId}}', params: {{productId: '{id}'}}}})"
            ),
            format!("scapi.request({{method: 'GET', path: '{PRODUCTS}/{sent}'}})"),
        ] {
            assert_eq!(world.result(&format!("(await {request}).data.id")), id);
            assert!(
                last(&world).path.ends_with(&format!("/products/{sent}")),
                "{request}: {}",
                last(&world).path
            );
        }
    }
}

#[test]
fn a_query_is_written_as_the_service_reads_it() {
    let world = World::new();
    for (operation, query, sent) in [
        (
            "product/shopper-products/getProducts",
            "{ids: ['SOCKS-S,M', 'A B'], allImages: false}",
            "ids=SOCKS-S%252CM,A%20B&allImages=false&siteId=RefArch",
        ),
        (
            "product/shopper-products/getProducts",
            "{siteId: 'RefArchGlobal', ids: 'A,B'}",
            "siteId=RefArchGlobal&ids=A,B",
        ),
        (
            "productSearch",
            "{q: 'a&b=c#d', refine: ['cgid=tents', 'price=(0..9)']}",
            "q=a%26b%3Dc%23d&refine=cgid%3Dtents&refine=price%3D(0..9)&siteId=RefArch",
        ),
        (
            "getCatalogs",
            "{limit: 1, offset: null, c_none: [], c_gone: undefined, 'c_a b': ''}",
            "limit=1&c_a%20b=",
        ),
        ("getCatalogs", "{}", ""),
    ] {
        world.result(&format!("await scapi.call('{operation}', {{query: {query}}})"));
        assert_eq!(last(&world).query, sent);
    }
}

#[test]
fn a_malformed_request_is_explained_and_fetches_no_token() {
    let world = World::new();
    let get = |path: &str| format!("scapi.request({{method: 'GET', path: {}}})", json!(path));
    let invalid = "SCAPI_ARGUMENT_INVALID";
    for (call, code, words) in [
        ("scapi.request({path: '/x'})".into(), invalid, &["`method`"][..]),
        ("scapi.request({method: 'FETCH', path: '/x'})".into(), invalid, &["FETCH", "GET"]),
        ("scapi.call('getCatalogs', {header: {}})".into(), invalid, &["`header`"]),
        ("scapi.call('getCatalogs', {query: 'limit=1'})".into(), invalid, &["`query`"]),
        ("scapi.call('getCatalogs', {query: {c_a: [[1]]}})".into(), invalid, &["`query.c_a`"]),
        ("scapi.call('getCatalogs', {params: {limit: 1}})".into(), invalid, &["`params.limit`", "`query`"]),
        ("scapi.call('getCatalogs', {body: {}})".into(), invalid, &["no JSON body"]),
        ("scapi.call('deleteProduct')".into(), invalid, &["`productId`"]),
        ("scapi.call('deleteProduct', {params: {productId: ''}})".into(), invalid, &["`params.productId`"]),
        ("scapi.call('deleteProduct', {params: {productId: '..'}})".into(), invalid, &["`..`"]),
        ("scapi.call('searchProducts')".into(), invalid, &["`body`"]),
        ("scapi.call('searchProducts', {body: '{}'})".into(), invalid, &["JSON.stringify"]),
        ("scapi.call('product/shopper-products/getProducts')".into(), invalid, &["`ids`"]),
        (get("product/products"), invalid, &["single `/`"]),
        (get(&format!("{PRODUCTS}/a?expand=all")), invalid, &["`query`"]),
        (get(&format!("{PRODUCTS}/100%")), invalid, &["`params`"]),
        (get(&format!("{PRODUCTS}/a\tb")), invalid, &["control"]),
        (get("/product/products/v1/organizations/f_ecom_zzzz_prd/products/a"), invalid, &["f_ecom_demo_001"]),
        (
            get("/product/products/v1/organizations/{organizationId}/product/a"),
            "SCAPI_OPERATION_NOT_FOUND",
            &["/products/{productId}"],
        ),
        (
            get("/product/products/v1/organizations/{organizationId}/product-search"),
            "SCAPI_OPERATION_NOT_FOUND",
            &["POST"],
        ),
        (
            get("/loyalty/rewards/v1/organizations/{organizationId}/rewards"),
            "SCAPI_OPERATION_NOT_FOUND",
            &["spec sync"],
        ),
        (
            get("/custom/loyalty/v1/organizations/{organizationId}/points"),
            "SCAPI_CUSTOM_SCHEMA_REQUIRED",
            &[],
        ),
        ("scapi.call('getCatalgs')".into(), "SCAPI_OPERATION_NOT_FOUND", &["getCatalogs"]),
        (
            "scapi.call('getProduct')".into(),
            "SCAPI_OPERATION_NOT_FOUND",
            &["product/products/getProduct", "shopper-products"],
        ),
    ] {
        let ended = world.execute(&format!("await {call}"));
        assert_fails(&ended, code, words);
        assert_eq!(statuses(&ended), ["not_sent"], "{call}");
    }
    assert_eq!(world.tenant.request_count(), 0);
}

#[test]
fn data_is_json_text_or_null_and_only_listed_headers_pass() {
    let answer = |status: u16, headers: &[(&str, &str)], body: &str| {
        let world = World::new();
        let headers = headers.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        world.tenant.inject(Fault::new(Effect::Status { status, headers, body: body.into() }));
        world.execute("await scapi.call('getCatalogs')")
    };
    assert_eq!(answer(204, &[], "")["result"]["data"], json!(null));
    assert_eq!(answer(200, &[("content-type", "text/plain")], "{oops")["result"]["data"], "{oops");
    assert_fails(
        &answer(200, &[("content-type", "image/png")], "PNG"),
        "SCAPI_TRANSFER_UNSUPPORTED",
        &["image/png"],
    );

    let headers = [("etag", "\"7\""), ("x-ratelimit-remaining", "3"), ("set-cookie", "session=1")];
    let response = &answer(404, &headers, r#"{"title":"No"}"#)["result"];
    assert_eq!((&response["ok"], &response["data"]), (&json!(false), &json!({ "title": "No" })));
    assert_eq!(
        (&response["headers"]["etag"], &response["headers"]["x-ratelimit-remaining"]),
        (&json!("\"7\""), &json!("3"))
    );
    assert_eq!(response["headers"].get("set-cookie"), None);
}

#[test]
fn a_request_that_could_not_connect_is_not_sent() {
    let world = World::new();
    // Bound and never listening, so that no other process can take the port meanwhile.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let mut command = world.command();
    command.env("SFCC_SCAPI_BASE_URL", format!("http://{}", socket.local_addr().unwrap()));
    let ended = crate::support::finish(command.args([
        "--json",
        "-e",
        "await scapi.call('deleteProduct', {params: {productId: 'a'}})",
    ]))
    .json();
    assert_fails(&ended, "SCAPI_NETWORK_ERROR", &["not sent"]);
    assert_eq!(statuses(&ended), ["not_sent"]);
}
