//! Ranked search. `cargo test --test contracts search -- --nocapture` prints the rates.

use std::fs;

use scapi_spec::{Catalog, Filter, Hit};
use serde_json::json;

use crate::support::{catalog_of, in_crate, published, whole};

fn label(api: &str, operation_id: Option<&str>) -> String {
    format!("{}/{}", api.split('/').nth(1).unwrap(), operation_id.unwrap_or_default())
}

fn labels(hits: &[Hit]) -> Vec<String> {
    hits.iter().map(|hit| label(&hit.api, hit.operation_id.as_deref())).collect()
}

/// Each file of `tasks/`, with the percentage of its tasks that have a right operation in the top five, and first.
fn rates(catalog: &Catalog) -> Vec<(String, usize, usize)> {
    let known: Vec<_> = Catalog::builtin()
        .operations()
        .iter()
        .map(|one| label(&one.api, one.operation_id.as_deref()))
        .collect();
    let view = whole(catalog);
    let mut files: Vec<_> =
        fs::read_dir(in_crate("tests/contracts/tasks")).unwrap().map(|file| file.unwrap().path()).collect();
    files.sort();
    let rates = files.iter().filter(|file| file.extension().is_some_and(|extension| extension == "tsv")).map(
        |file| {
            let (name, mut ranks) = (file.file_name().unwrap().display().to_string(), Vec::new());
            for line in fs::read_to_string(file)
                .unwrap()
                .lines()
                .filter(|line| !line.is_empty() && !line.starts_with('#'))
            {
                let (task, answers) =
                    line.split_once('\t').unwrap_or_else(|| panic!("{name} has no tab in: {line}"));
                let answers: Vec<_> = answers.split_whitespace().map(String::from).collect();
                assert!(
                    answers.iter().all(|answer| known.contains(answer)),
                    "{name} names an unknown operation: {line}"
                );
                let found = labels(&view.search(task, 5));
                let rank = found.iter().position(|label| answers.contains(label));
                // Only the misses of tuning sets are shown, so that nothing is fitted to the others.
                if rank.is_none() && name.starts_with("tuning") {
                    println!("  missed {task:?}: {found:?}");
                }
                ranks.push(rank);
            }
            let first = ranks.iter().filter(|rank| **rank == Some(0)).count();
            let (all, top_five) = (ranks.len(), ranks.iter().flatten().count());
            println!("{name}: of {all} tasks, {top_five} in the top five and {first} first");
            (name, 100 * top_five / all, 100 * first / all)
        },
    );
    rates.collect()
}

/// The target is 90 and 70. `validation.tsv` is short of it, and its floor guards against a fall.
fn assert_rates(catalog: &Catalog) {
    let rates = rates(catalog);
    assert!(rates.len() >= 4);
    for (name, top_five, first) in rates {
        let floor = if name == "validation.tsv" { (80, 55) } else { (90, 70) };
        assert!(top_five >= floor.0 && first >= floor.1, "{name}: {top_five}% and {first}%");
    }
}

#[test]
fn finds_the_tasks_in_the_bundle() {
    assert_rates(&Catalog::builtin());
}

#[test]
fn finds_the_tasks_with_the_published_contracts_loaded() {
    let Some(published) = published() else { return };
    assert_rates(&Catalog::merge(&[&Catalog::builtin(), &published.catalog]));
}

#[test]
fn finds_nothing_where_nothing_fits() {
    let view = whole(&Catalog::builtin());
    for task in [
        "undo revert change",
        "undo my last change",
        "what is the weather today",
        "delete everything",
        "schedule a meeting with Bob",
        "book a flight",
        "order a pizza",
    ] {
        assert_eq!(labels(&view.search(task, 5)), [""; 0], "{task}");
    }
    for rare in ["upc", "show the upc", "purge", "roll back"] {
        assert!(!view.search(rare, 5).is_empty(), "{rare}");
    }
}

#[test]
fn every_operation_is_found_by_its_id() {
    let catalog = Catalog::builtin();
    let view = whole(&catalog);
    for operation in catalog.operations() {
        let id = operation.operation_id.as_deref().unwrap();
        assert_eq!(view.search(id, 1)[0].operation_id.as_deref(), Some(id));
    }
}

#[test]
fn a_later_word_settles_what_an_unknown_verb_does() {
    let view = whole(&Catalog::builtin());
    assert_eq!(labels(&view.search("take a product offline", 1)), ["products/updateProduct"]);
}

#[test]
fn admin_comes_first_unless_the_task_speaks_of_a_shopper() {
    let view = whole(&Catalog::builtin());
    assert_eq!(
        labels(&view.search("create a customer address", 1)),
        ["customers/createAddressForCustomerInCustomerList"]
    );
    assert_eq!(
        labels(&view.search("create an address in my account", 1)),
        ["shopper-customers/createCustomerAddress"]
    );
}

#[test]
fn survives_typos_and_unfinished_words() {
    let view = whole(&Catalog::builtin());
    for query in ["delete campain", "delete cmapaign", "delete campa", "DELETE campaigns"] {
        assert_eq!(labels(&view.search(query, 1)), ["campaigns/deleteCampaign"], "{query}");
    }
}

#[test]
fn versions_collapse_to_the_latest_in_the_view() {
    let catalog = Catalog::builtin();
    let hits = whole(&catalog).search("createBasket", 50);
    assert_eq!(hits[0].api, "checkout/shopper-baskets/v2");
    assert_eq!(hits[0].other_versions, ["checkout/shopper-baskets/v1"]);
    assert!(hits.iter().all(|hit| hit.api != "checkout/shopper-baskets/v1"));

    let old = catalog
        .view(Filter { api: Some("checkout/shopper-baskets/v1".into()), ..Filter::default() })
        .unwrap();
    let hit = &old.search("createBasket", 1)[0];
    assert_eq!((hit.api.as_str(), hit.other_versions.len()), ("checkout/shopper-baskets/v1", 0));
}

#[test]
fn the_filter_and_the_limit_apply() {
    let catalog = Catalog::builtin();
    let shopper = catalog.view(Filter { auth_type: Some("shopper".into()), ..Filter::default() }).unwrap();
    assert_eq!(labels(&shopper.search("get product", 1)), ["shopper-products/getProduct"]);
    let view = whole(&catalog);
    assert_eq!([0, 7, 999].map(|limit| view.search("product", limit).len()), [1, 7, 50]);
    for nothing in ["", "  \n", "/", "zzzzqq", "日本語のテキスト", &"é".repeat(100_000)] {
        assert_eq!(view.search(nothing, 5), []);
    }
}

#[test]
fn a_hit_has_the_documented_shape() {
    let summary = format!("Loyalty\n  points {}", "é".repeat(300));
    let pdf = json!({"200": {"content": {"application/pdf": {}}}});
    let catalog = catalog_of(json!({"/points": {"get": {"summary": summary, "responses": pdf}}}), json!({}));
    let hit = json!(whole(&catalog).search("points", 5)[0]);
    let names: Vec<_> = hit.as_object().unwrap().keys().collect();
    assert_eq!(names, ["api", "method", "path", "summary", "score", "unsupported"]);
    assert_eq!(hit["summary"], format!("Loyalty points {}…", "é".repeat(184)));
    assert_eq!((&hit["method"], &hit["path"]), (&json!("get"), &json!("/a/b/v1/points")));
}
