//! The programs in `examples/`.

use std::path::Path;

use serde_json::Value;

use crate::support::{World, finish, shared_contracts};

fn run(world: &World, flags: &[&str], name: &str) -> Value {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name);
    let run = finish(world.command().args(flags).arg(example));
    assert_eq!(run.code, Some(0), "{run:?}");
    run.json()
}

#[test]
fn the_sales_report_joins_pages_of_orders_with_products() {
    let world = World::new();
    let report = run(&world, &[], "sales-report.js");
    let paths: Vec<_> = world.tenant.api_requests().into_iter().map(|request| request.path).collect();
    assert!(paths.iter().filter(|path| path.ends_with("/orders")).count() > 2, "{paths:?}");
    assert!(paths.iter().any(|path| path.ends_with("/product-search")), "{paths:?}");

    // Counted another way, from single requests.
    let orders = world.result(
        "const to = new Date().setUTCHours(0, 0, 0, 0), all = [];
         for (const offset of [0, 200, 400]) all.push(...(await scapi.call('checkout/orders/getOrders', {query: {offset, limit: 200}})).data.data);
         all.filter((order) => ['new', 'completed'].includes(order.status) && Date.parse(order.creationDate) >= to - 30 * 864e5).length",
    );
    assert_eq!(report["USD"]["orders"], orders);
    assert!(
        !report["USD"]["bestSellers"][0].as_str().unwrap().starts_with("SKU-"),
        "products are not joined: {report}"
    );
    assert_eq!(run(&world, &["--demo"], "sales-report.js"), report);
    if let Some(contracts) = shared_contracts() {
        assert_eq!(run(&world, &["--scapi-schemas", contracts.to_str().unwrap()], "sales-report.js"), report);
    }
}

#[test]
fn the_other_examples_do_what_they_say() {
    let world = World::new();
    assert!(run(&world, &[], "failed-jobs.ts").to_string().contains("Import"));
    assert_eq!(run(&world, &[], "guest-basket.js")["items"].as_array().unwrap().len(), 2);
    assert!(run(&world, &[], "custom-api.js")["balance"]["points"].is_number());

    let updates = || world.tenant.api_requests().iter().filter(|request| request.method == "PATCH").count();
    let planned = run(&world, &["--dry-run", "--json"], "hide-sold-out.js")["plan"].as_array().unwrap().len();
    assert!(planned > 0 && updates() == 0);
    run(&world, &[], "hide-sold-out.js");
    assert_eq!(updates(), planned);
}
