//! The table against the contracts.

use std::collections::BTreeSet;

use scapi_spec::behaviour::{EffectKind, classed_operations};
use scapi_spec::{Catalog, Contract, Origin};
use serde_json::json;

use super::support::request;
use crate::support::document;

/// `GET /a/b/v1/things/*`, whatever the placeholders are called.
fn shape(method: &str, template: &str) -> String {
    let segments = template.split('/').map(|segment| if segment.starts_with('{') { "*" } else { segment });
    format!("{method} {}", segments.collect::<Vec<_>>().join("/"))
}

#[test]
fn every_built_in_operation_is_classed_once() {
    let rows = classed_operations();
    let classed: BTreeSet<_> = rows.iter().map(|(method, template)| shape(method, template)).collect();
    assert_eq!(classed.len(), rows.len());
    let built_in: BTreeSet<_> =
        Catalog::builtin().operations().iter().map(|it| shape(&it.method, &it.path)).collect();
    assert_eq!(built_in.difference(&classed).collect::<Vec<_>>(), [""; 0], "these need a line in the table");
}

#[test]
fn every_line_is_a_built_in_operation() {
    let catalog = Catalog::builtin();
    for (method, template) in classed_operations() {
        let route = catalog.route(method, &template).unwrap();
        assert_eq!(shape(method, &route.operation.path), shape(method, &template));
    }
}

#[test]
fn a_contract_cannot_change_what_a_listed_operation_does() {
    let post = json!({"operationId": "searchThings", "x-read-only": true});
    let paths = json!({
        "/organizations/{organizationId}/coupons/{id}/codes": {"post": post},
        "/organizations/{organizationId}/coupons/all": {"delete": {}},
    });
    let contract = Contract::new("pricing/coupons/v1", document(paths, json!({})), Origin::Local, None);
    let catalog = Catalog::compile(vec![contract.unwrap()]);
    let codes = request("POST pricing/coupons coupons/c/codes", json!({"codes": ["A"]}));
    assert_eq!(catalog.effect(&codes).kind(), EffectKind::EditsList);
    // A route that the table lacks is not taken for the coupon called `all`.
    assert_eq!(catalog.effect(&request("DELETE pricing/coupons coupons/all", json!(null))).reading(), None);
}
