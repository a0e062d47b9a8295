//! `scapi-run spec list`, `search` and `show`, with no configuration.

use crate::support::{Finished, World, finish};

fn spec(arguments: &[&str]) -> Finished {
    finish(World::new().bare_command().arg("spec").args(arguments))
}

#[test]
fn list_shows_apis_or_the_operations_of_some() {
    assert!(
        spec(&["list"])
            .stdout
            .lines()
            .any(|line| line.starts_with("product/catalogs/v1 ") && line.ends_with("built-in"))
    );
    let operations = spec(&["list", "operation/jobs", "--json"]).json();
    assert!(operations.as_array().unwrap().iter().all(|operation| operation["api"] == "operation/jobs/v1"));
    assert_eq!(
        spec(&["list", "operation/jobs"]).stdout.lines().count(),
        operations.as_array().unwrap().len()
    );
    let unknown = spec(&["list", "catalog"]);
    assert!(unknown.code == Some(2) && unknown.stderr.contains("product/catalogs/v1"), "{unknown:?}");
}

#[test]
fn search_takes_a_merchants_words() {
    assert!(
        spec(&["search", "-n", "5", "take", "a", "product", "offline"])
            .stdout
            .contains("product/products/updateProduct ")
    );
    let hits = spec(&["search", "get a product", "--auth-type", "shopper", "--json"]).json();
    assert_eq!(hits[0]["api"], "product/shopper-products/v1");
    assert_eq!(spec(&["search", "zzzzqqqq"]).code, Some(1));
}

#[test]
fn show_gives_what_a_call_needs() {
    let shown = spec(&["show", "updateProduct"]).stdout;
    for part in [
        "PATCH /product/products/v1/",
        "sfcc.products.rw",
        "params.productId",
        "onlineFlag",
        "{ params: { productId }, body }",
    ] {
        assert!(shown.contains(part), "no {part} in {shown}");
    }
    assert_eq!(spec(&["show", "updateProduct", "--json"]).json()["auth"]["executable"], true);
    assert!(spec(&["show", "updateProdcut"]).stderr.contains("updateProduct"));
}

#[test]
fn the_list_as_json_counts_operations() {
    let apis = spec(&["list", "--json"]).json();
    let jobs = apis.as_array().unwrap().iter().find(|api| api["id"] == "operation/jobs/v1").unwrap();
    assert_eq!(jobs["operations"], spec(&["list", "operation/jobs"]).stdout.lines().count());
}

#[test]
fn demo_runs_use_no_synced_contracts() {
    let world = World::new();
    let list = || world.run(&["--demo", "spec", "list"]).stdout;
    let fresh = list();
    assert_eq!(world.run(&["spec", "sync"]).code, Some(0));
    assert_ne!(world.run(&["spec", "list"]).stdout, fresh);
    assert_eq!((list(), world.run(&["--demo", "spec", "sync"]).code), (fresh, Some(2)));
}
