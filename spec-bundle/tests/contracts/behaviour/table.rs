//! The table against the contracts.

use std::collections::BTreeSet;

use scapi_spec::Catalog;
use scapi_spec::behaviour::classed_operations;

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
