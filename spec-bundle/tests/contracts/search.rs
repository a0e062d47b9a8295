//! Ranked search. `cargo test -p scapi-spec search -- --nocapture` prints the rates.

use scapi_spec::{Catalog, Filter, Hit};
use serde_json::json;

use crate::support::{catalog_of, published, whole};

const TUNING: &str = include_str!("tasks/tuning.tsv");
const BEFORE_TUNING: &str = include_str!("tasks/before-tuning.tsv");
const AFTER_TUNING: &str = include_str!("tasks/after-tuning.tsv");

fn label(api: &str, operation_id: Option<&str>) -> String {
    format!("{}/{}", api.split('/').nth(1).unwrap(), operation_id.unwrap_or_default())
}

fn labels(hits: &[Hit]) -> Vec<String> {
    hits.iter().map(|hit| label(&hit.api, hit.operation_id.as_deref())).collect()
}

/// The share of tasks with a right operation in the top five, among those that the catalog can answer.
fn top_five_rate(name: &str, catalog: &Catalog, tasks: &str) -> f64 {
    let known: Vec<_> =
        catalog.operations().iter().map(|one| label(&one.api, one.operation_id.as_deref())).collect();
    let (view, mut ranks) = (whole(catalog), Vec::new());
    for (task, answers) in tasks.lines().filter_map(|line| line.split_once('\t')) {
        let is_right = |label: &String| answers.split(' ').any(|answer| answer == label);
        if known.iter().any(is_right) {
            let found = labels(&view.search(task, 5));
            let rank = found.iter().position(is_right);
            // Only the tuning set's misses are shown, so that nothing is fitted to the others.
            if rank.is_none() && tasks == TUNING {
                println!("  missed {task:?}: {found:?}");
            }
            ranks.push(rank);
        }
    }
    let (first, top_five) =
        (ranks.iter().filter(|rank| **rank == Some(0)).count(), ranks.iter().flatten().count());
    println!("{name}: of {} tasks, {top_five} in the top five and {first} first", ranks.len());
    top_five as f64 / ranks.len() as f64
}

#[test]
fn finds_the_tuning_tasks() {
    assert!(top_five_rate("built-in, tuning", &Catalog::builtin(), TUNING) >= 0.9);
    let Some(published) = published() else { return };
    assert!(top_five_rate("published, tuning", &published.catalog, TUNING) >= 0.9);
}

#[test]
fn finds_tasks_written_before_tuning() {
    assert!(top_five_rate("built-in, before tuning", &Catalog::builtin(), BEFORE_TUNING) >= 0.9);
    let Some(published) = published() else { return };
    assert!(top_five_rate("published, before tuning", &published.catalog, BEFORE_TUNING) >= 0.9);
}

/// The floor guards against a fall. It is not the target, which is 0.9.
#[test]
fn finds_tasks_written_after_tuning() {
    assert!(top_five_rate("built-in, after tuning", &Catalog::builtin(), AFTER_TUNING) >= 0.75);
    let Some(published) = published() else { return };
    assert!(top_five_rate("published, after tuning", &published.catalog, AFTER_TUNING) >= 0.75);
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
