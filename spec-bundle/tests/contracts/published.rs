//! Salesforce's 43 published contracts. Skipped where `../shared/scapi-contracts` is absent.

use scapi_spec::{Flow, Unsupported};
use serde_json::Value;

use crate::support::{parse, published, whole};

#[test]
fn every_operation_loads_and_routes_to_itself() {
    let Some(published) = published() else { return };
    let (catalog, operations) = (&published.catalog, published.catalog.operations());
    assert_eq!((catalog.api_ids().len(), operations.len()), (43, 464));
    for operation in operations {
        let route = catalog.route(&operation.method, &operation.path.replace(['{', '}'], "_")).unwrap();
        assert_eq!(route.operation, operation);
        assert_eq!(route.path_parameters.len(), operation.path.matches('{').count());
        assert!(route.path_parameters.iter().all(|(name, value)| *value == format!("_{name}_")));
        assert_eq!(catalog.operation(&operation.call_id()).unwrap(), operation);
    }
}

/// Expansion done the slow and obvious way.
fn expand<'a>(document: &'a Value, value: &'a Value, open: &mut Vec<&'a str>) -> Value {
    match (value["$ref"].as_str(), value) {
        (Some(reference), _) if open.contains(&reference) => serde_json::json!({"$ref": reference}),
        (Some(reference), _) => {
            open.push(reference);
            let expanded = expand(document, document.pointer(&reference[1..]).unwrap(), open);
            open.pop();
            expanded
        }
        (_, Value::Array(items)) => items.iter().map(|item| expand(document, item, open)).collect(),
        (_, Value::Object(members)) => {
            members.iter().map(|(key, member)| (key, expand(document, member, open))).collect()
        }
        _ => value.clone(),
    }
}

#[test]
fn every_operation_expands_as_a_plain_walk_of_its_document_does() {
    let Some(published) = published() else { return };
    let view = whole(&published.catalog);
    for operation in published.catalog.operations() {
        let document = published.contracts.iter().find(|one| one.id() == operation.api).unwrap().document();
        let item = &document["paths"][&operation.path[operation.api.len() + 1..]];
        let declared = &item[operation.method.to_lowercase()];
        let shown =
            parse(&view.operation_json(view.find(&operation.path, &operation.method).unwrap()).unwrap());
        for (name, member) in declared.as_object().unwrap().iter().filter(|(name, _)| *name != "parameters") {
            assert!(
                shown[name] == expand(document, member, &mut Vec::new()),
                "{name} of {}",
                operation.call_id()
            );
        }
        let parameters =
            [item, declared].into_iter().filter_map(|holder| holder["parameters"].as_array()).flatten();
        assert!(
            shown["parameters"]
                == parameters.map(|one| expand(document, one, &mut Vec::new())).collect::<Value>()
        );
        assert_eq!(shown["auth"]["executable"], published.catalog.is_callable(&operation));
    }
}

#[test]
fn operations_are_classified_one_by_one() {
    let Some(published) = published() else { return };
    let operation = |id| published.catalog.operation(id).unwrap();
    assert_eq!(operation("updateOrder").flow, Ok(Flow::Admin { scopes: vec!["sfcc.orders.rw".into()] }));
    assert!(matches!(operation("getTaxesFromBasket").flow, Ok(Flow::Admin { .. })));
    assert!(matches!(operation("getBasket").flow, Ok(Flow::Guest { .. })));
    assert_eq!(operation("createOrders").flow, Err(Unsupported::ShopperAuth));
    assert_eq!(operation("requestOtp").flow, Err(Unsupported::Auth));
    let upload = operation("uploadCustomSitemapAndTriggerSitemapGeneration");
    assert_eq!(upload.body.map(|body| body.json), Some(false));
    assert_eq!(
        ["getOrders", "searchProducts", "getSites"].map(|id| operation(id).max_page_size),
        [200, 200, 50].map(Some)
    );
}
