//! `scapi.paginate` reads a whole list, or says that it could not.

use scapi_protocol::control::Settings;
use scapi_protocol::{Call, Code, Failure};
use serde_json::{Value, json};

use crate::support::{Answer, Outcome, Program, SETTINGS, Server, arguments, ok};

const ORDERS: &str = r#"{method: "GET", path: "/checkout/orders/v1/organizations/{organizationId}/orders"}"#;
const UNKNOWN: &str = r#"{method: "GET", path: "/custom/things/v1/things", query: {limit: 50}}"#;

/// The offset and limit that a call asks for.
fn window(call: &Call, body: &str) -> (u64, u64) {
    let paging =
        if body.is_empty() { arguments(call)["query"].take() } else { serde_json::from_str(body).unwrap() };
    (paging["offset"].as_u64().unwrap(), paging["limit"].as_u64().unwrap())
}

fn numbers(offset: u64, limit: u64, total: u64) -> Vec<u64> {
    (offset..total.min(offset + limit)).collect()
}

/// Collects the items, with `page` answering each offset and limit.
fn collect(request: &str, mut page: impl FnMut(u64, u64) -> Answer) -> Outcome {
    let source = format!(
        "async () => {{\n  const all = [];\n  for await (const item of scapi.paginate({request})) all.push(item);\n  return all;\n}}"
    );
    Program::new(&source).run_with(|call, body| {
        let (offset, limit) = window(call, body);
        page(offset, limit)
    })
}

fn windows(outcome: &Outcome) -> Vec<(u64, u64)> {
    outcome.calls.iter().map(|(call, body)| window(call, body)).collect()
}

fn stopped(outcome: &Outcome) -> Failure {
    let failure = outcome.failure();
    assert_eq!(
        (failure.code, failure.location.as_ref().unwrap().line),
        (Code::PaginationFailed, 3),
        "{failure}"
    );
    failure
}

#[test]
fn a_search_pages_in_its_body_and_trusts_total() {
    for request in [
        r#"{operation: "product/products/searchProducts", body: {query: {matchAllQuery: {}}}}"#,
        r#""product/products/searchProducts", {body: {query: {matchAllQuery: {}}}}"#,
        r#"{method: "post", path: "/product/products/v1/organizations/{organizationId}/product-search", body: {query: {matchAllQuery: {}}}}"#,
    ] {
        let outcome = collect(request, |offset, limit| {
            ok(json!({"total": 400, "offset": offset, "hits": numbers(offset, limit, 400)}))
        });
        assert_eq!(outcome.value(), json!(numbers(0, 400, 400)));
        assert_eq!(windows(&outcome), [(0, 200), (200, 200)], "{request}");
        assert!(outcome.calls[1].1.contains("matchAllQuery"));
    }
}

#[test]
fn without_a_total_it_reads_clamped_pages_until_an_empty_one() {
    let outcome = collect(ORDERS, |offset, _| {
        ok(if offset < 70 { json!({"data": numbers(offset, 30, 70)}) } else { json!({}) })
    });
    assert_eq!(outcome.value(), json!(numbers(0, 70, 70)));
    assert_eq!(windows(&outcome), [(0, 200), (30, 200), (60, 200), (70, 200)]);
}

#[test]
fn it_keeps_a_given_offset_and_limit() {
    let request = r#"{method: "GET", path: "/x", query: {offset: 5, limit: 3}}"#;
    let outcome =
        collect(request, |offset, limit| ok(json!({"total": 10, "data": numbers(offset, limit, 10)})));
    assert_eq!((outcome.value(), windows(&outcome)), (json!([5, 6, 7, 8, 9]), vec![(5, 3), (8, 3)]));
    assert_eq!(collect(UNKNOWN, |_, _| ok(json!({"limit": 0, "total": 0}))).value(), json!([]));
}

#[test]
fn it_throws_rather_than_end_early() {
    let second_page = |answer: fn() -> Answer| {
        stopped(&collect(UNKNOWN, |offset, limit| match offset {
            0 => ok(json!({"total": 99, "data": numbers(offset, limit, 99)})),
            _ => answer(),
        }))
    };
    let http = second_page(|| Answer::Http(503, r#"{"detail": "Busy"}"#.into()));
    assert_eq!(http.message, "Paging stopped after 50 items: HTTP 503: Busy");
    assert!(second_page(|| ok(json!({"total": 99, "data": []}))).message.contains("empty"));
    assert!(second_page(|| ok(json!({"total": 99, "offset": 0, "data": [0]}))).message.contains("offset 0"));
    assert!(second_page(|| Answer::Http(200, "<html>".into())).message.contains("no `data`"));
    assert!(stopped(&collect(UNKNOWN, |_, _| ok(json!({"data": [1]})))).message.contains("same page"));
    assert!(stopped(&collect(UNKNOWN, |_, _| ok(json!({"id": "one"})))).message.contains("no `data`"));
}

#[test]
fn it_reads_up_to_the_offset_cap_and_then_names_it() {
    let request = r#"{operation: "checkout/orders/getOrders", query: {limit: 150}}"#;
    let capped = stopped(&collect(request, |offset, limit| match offset + limit {
        ..=10_000 => ok(json!({"data": numbers(offset, limit, u64::MAX)})),
        _ => Answer::Http(400, "{}".into()),
    }));
    assert!(capped.message.contains("after 10000 items") && capped.hint.unwrap().contains("Narrow"));
}

#[test]
fn a_refusal_keeps_its_own_code() {
    let outcome = collect(ORDERS, |_, _| Answer::Reject(Failure::new(Code::SafetyBlocked, "No.")));
    assert_eq!(outcome.failure().code, Code::SafetyBlocked);
}

#[test]
fn an_operation_without_an_offset_is_read_once() {
    let source = "async () => Array.fromAsync(scapi.paginate('dx/scripts/getCodeVersions'))";
    let read = |body: Value| Program::new(source).run_with(|_, _| ok(body.clone()));
    let whole = read(json!({"data": [1, 2]}));
    assert_eq!((whole.value(), whole.calls.len()), (json!([1, 2]), 1));
    assert_eq!(read(json!({"total": 3, "data": [1, 2]})).failure().code, Code::PaginationFailed);
}

#[test]
fn leaving_the_loop_leaves_no_call_pending() {
    let source = format!("async () => {{ for await (const item of scapi.paginate({ORDERS})) return item }}");
    let outcome = Program::new(&source).run_with(|_, _| ok(json!({"data": [4, 5]})));
    assert_eq!((outcome.value(), outcome.calls.len()), (json!(4), 1));
}

#[test]
fn a_list_several_times_the_memory_limit_passes_through() {
    let source = format!(
        "async () => {{ let bytes = 0; for await (const item of scapi.paginate({UNKNOWN})) bytes += item.length; return bytes }}"
    );
    let page = json!({"total": 15_000, "data": vec!["x".repeat(4000); 50]}).to_string();
    let mut server = Server::start(Settings { max_memory_mib: 16, ..SETTINGS });
    assert_eq!(
        server.spawn().run(&Program::new(&source), |_, _| Answer::Http(200, page.clone())).value(),
        60_000_000
    );
}
