//! `scapi.paginate`, up to a catalog of real size.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use scapi_demo::{Effect, Fault, Options};
use serde_json::{Value, json};

use crate::support::{Process, World, assert_fails, memory_kib};

const ALL_PRODUCTS: &str = "{operation: 'searchProducts', body: {query: {matchAllQuery: {}}}}";
const ALL_ORDERS: &str = "{method: 'GET', path: '/checkout/orders/v1/organizations/{organizationId}/orders'}";

/// How many items a request gives, and how many of them differ.
fn counting(request: &str) -> String {
    format!(
        "const ids = []; for await (const item of scapi.paginate({request})) ids.push(item.id ?? item.orderNo); [ids.length, new Set(ids).size]"
    )
}

#[test]
fn every_item_comes_once_however_the_service_pages() {
    for options in
        [Options::default(), Options { page_cap: 37, omit_empty_pages: true, ..Options::default() }]
    {
        let world = World::with(options);
        assert_eq!(world.result(&counting(ALL_PRODUCTS)), json!([300, 300]));
        assert_eq!(world.result(&counting(ALL_ORDERS)), json!([450, 450]));
    }
}

#[test]
fn a_total_saves_the_last_request_and_a_break_saves_the_rest() {
    let world = World::new();
    world.result(&counting(ALL_PRODUCTS));
    assert_eq!(world.tenant.api_requests().len(), 2);
    world.result(&format!("for await (const item of scapi.paginate({ALL_ORDERS})) break"));
    assert_eq!(world.tenant.api_requests().len(), 3);
}

#[test]
fn paging_never_ends_early_in_silence() {
    let world = World::new();
    let limited = world.execute_with(&["--max-calls", "2"], &counting(ALL_ORDERS));
    assert_fails(&limited, "SCAPI_CALL_LIMIT", &["399 items", "--max-calls"]);
    world.tenant.inject(Fault::new(Effect::status(500, "{}")).after(1));
    assert_fails(&world.execute(&counting(ALL_PRODUCTS)), "SCAPI_PAGINATION_FAILED", &["200 items", "500"]);
}

#[test]
fn orders_are_read_past_the_cap_of_ten_thousand() {
    let world = World::with(Options { orders: 10_250, record: false, gzip: false, ..Options::default() });
    assert_eq!(world.result(&counting(ALL_ORDERS)), json!([10_250, 10_250]));
}

#[test]
fn pages_shrink_to_fit_the_response_limit() {
    let envelope = World::new().execute_with(&["--max-response-bytes", "100000"], &counting(ALL_ORDERS));
    assert_eq!(envelope["result"], json!([450, 450]), "{envelope}");
}

#[test]
fn a_write_is_not_paged() {
    let world = World::new();
    let write = "'product/catalogs/runCategoryRules', {params: {catalogId: 'storefront', categoryId: 'sale'}, body: {evaluation: true}}";
    assert_fails(&world.execute(&counting(write)), "SCAPI_ARGUMENT_INVALID", &["only reads"]);
    assert_eq!(world.tenant.api_requests().len(), 0);
}

/// The worker's resident memory is no measure: it jumps as V8 collects garbage and enlarges the table of ids.
#[test]
fn fifty_thousand_products_pass_through_a_heap_that_can_not_hold_them() {
    let world = World::with(Options { products: 50_000, gzip: false, ..Options::default() });
    let small_heap = ["--max-memory-mib", "24"];
    let kept =
        world.execute_with(&small_heap, &format!("await Array.fromAsync(scapi.paginate({ALL_PRODUCTS})); 1"));
    assert_fails(&kept, "SCAPI_MEMORY_LIMIT", &["24 MiB"]);
    let passed_on = world.execute_with(&small_heap, &counting(ALL_PRODUCTS));
    assert_eq!(passed_on["result"], json!([50_000, 50_000]), "{passed_on}");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
fn the_parent_keeps_no_page_of_a_long_list_while_one_request_in_ten_is_throttled() {
    let world = World::with(Options { products: 100_000, gzip: false, ..Options::default() });
    world.tenant.inject(Fault::new(Effect::retry_after(429, "0")).one_in(10));
    // The pause before a mark lets the pages that are read ahead arrive. The one after it is for measuring.
    let code = format!(
        "let count = 0, bytesBetweenMarks = 0;
         for await (const product of scapi.paginate({ALL_PRODUCTS})) {{
           if (++count > 20000) bytesBetweenMarks += JSON.stringify(product).length;
           if (count === 20000 || count === 100000) {{ await sleep(500); console.log('mark'); await sleep(1500); }}
         }}
         ({{count, bytesBetweenMarks}})"
    );
    let mut command = world.command();
    command.args(["-e", &code]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut runner = Process(command.spawn().unwrap());
    let marks = BufReader::new(runner.0.stderr.take().unwrap())
        .lines()
        .map(Result::unwrap)
        .filter(|line| line == "mark");
    let peaks: Vec<_> = marks.map(|_| memory_kib(runner.0.id(), "VmHWM")).collect();
    let result: Value = serde_json::from_reader(runner.0.stdout.take().unwrap()).unwrap();
    assert_eq!(result["count"], 100_000);
    let passed_kib = result["bytesBetweenMarks"].as_u64().unwrap() as usize / 1024;
    eprintln!("peak memory at the marks: {peaks:?} KiB; the products between them: {passed_kib} KiB");
    assert!(peaks[1].saturating_sub(peaks[0]) < passed_kib / 2, "{peaks:?}");
    assert_eq!(world.tenant.api_requests().iter().filter(|request| request.status == Some(429)).count(), 55);
}
