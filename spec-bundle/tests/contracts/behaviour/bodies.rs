//! What a dry run says of a body that the service would refuse.

use scapi_spec::Catalog;
use serde_json::{Value, json};

use super::support::Document;
use crate::support::{model, published, taking};

fn problems(id: &str, body: Value) -> Vec<String> {
    let catalog = Catalog::builtin();
    catalog.body_problems(&catalog.operation(id).unwrap(), &body)
}

#[test]
fn names_a_wrong_enum_a_wrong_type_and_a_missing_member() {
    assert_eq!(
        problems("updateOrderStatus", json!({"status": "canceled"})),
        [
            r#"`status` can't be "canceled": it takes "created", "new", "completed", "cancelled", "failed", "failed_with_reopen"."#
        ]
    );
    assert_eq!(problems("updateOrderStatus", json!({})), ["`status` is required, and the body lacks it."]);
    assert_eq!(
        problems("updateProduct", json!({"name": "secret", "onlineFlag": {"default": "true"}, "brand": 7})),
        [
            r#"`name` must be a map, such as {"default": ...}, not a string."#,
            "`onlineFlag.default` must be true or false, not a string.",
            "`brand` must be a string, not a number.",
        ]
    );
    assert_eq!(problems("updateProduct", json!([])), ["The body must be an object, not an array."]);
    assert_eq!(
        problems("updatePriceBookEntry", json!({"priceTables": [{}, {}]})),
        [
            "`productId` is required, and the body lacks it.",
            "`priceTables.0.tiers` is required, and the body lacks it."
        ]
    );
}

#[test]
fn names_a_list_a_text_and_a_number_just_past_its_bounds() {
    let entry = |tables: usize, tiers: usize, quantity: u32| {
        let tier = json!({"type": "amount", "quantity": quantity, "amount": {"value": 5}});
        let table = json!({"tiers": vec![tier; tiers]});
        problems("updatePriceBookEntry", json!({"productId": "p", "priceTables": vec![table; tables]}))
    };
    assert_eq!(entry(10, 20, 1_000_000), [""; 0]);
    assert_eq!(entry(1, 1, 1), [""; 0]);
    assert_eq!(
        entry(11, 21, 1_000_001),
        [
            "`priceTables` has too many items: the most is 10.",
            "`priceTables.0.tiers` has too many items: the most is 20.",
            "`priceTables.0.tiers.0.quantity` is too high: the most is 1000000.",
        ]
    );
    assert_eq!(entry(1, 0, 1), ["`priceTables.0.tiers` has too few items: the least is 1."]);
    assert_eq!(entry(1, 1, 0), ["`priceTables.0.tiers.0.quantity` is too low: the least is 1."]);

    let named = |length| {
        problems(
            "updatePriceBook",
            json!({"id": "b", "currencyCode": "EUR", "displayName": "é".repeat(length)}),
        )
    };
    assert_eq!(named(256), [""; 0]);
    assert_eq!(named(257), ["`displayName` has too many characters: the most is 256."]);
}

#[test]
fn lets_pass_what_the_service_takes() {
    let slot = json!({"enabled": true, "slotContent": {"type": "content_assets"}});
    let terms =
        json!({"query": {"termQuery": {"fields": ["a"], "operator": "is", "values": [1, true, "b"]}}});
    for (id, body) in [
        (
            "updateProduct",
            json!({"brand": null, "longDescription": {"default": {"source": "<p>"}}, "c_x": [1]}),
        ),
        ("createProduct", json!({"owningCatalogId": "c", "unitQuantity": 1})),
        ("assignProductToCategory", json!({"position": 1})),
        ("updateCoupon", json!({"description": "d", "enabled": true, "type": "single_code"})),
        ("patchSlotConfiguration", slot),
        ("searchProducts", terms),
        (
            "createBasket",
            json!({"shipments": [{"shipmentId": "me"}], "productItems": [{"productId": "p", "quantity": 1}]}),
        ),
    ] {
        assert_eq!(problems(id, body), [""; 0], "{id}");
    }
}

#[test]
fn a_circular_schema_ends_and_a_long_list_is_reported_once() {
    let schemas = json!({"Loop": {"allOf": [model("Loop")], "type": "array", "items": {"type": "integer"}}});
    let catalog = taking(model("Loop"), schemas);
    let body = json!([[json!(1.0)].as_slice(), &vec![json!(0.5); 5000]].concat());
    assert_eq!(
        catalog.body_problems(&catalog.operation("send").unwrap(), &body),
        ["`1` must be a whole number, not a fraction."]
    );
}

#[test]
fn the_published_examples_raise_no_false_alarm() {
    let Some(published) = published() else { return };
    let (catalog, mut count, mut alarms) = (Catalog::builtin(), 0, Vec::new());
    let operations = catalog.operations();
    for contract in &published.contracts {
        let document = Document(contract.document().clone());
        for operation in operations.iter().filter(|it| it.api == contract.id()) {
            for example in
                document.body(operation)["examples"].as_object().into_iter().flat_map(|it| it.values())
            {
                count += 1;
                let found = catalog.body_problems(operation, &document.follow(example)["value"]);
                alarms.extend(found.into_iter().map(|problem| format!("{}: {problem}", operation.call_id())));
            }
        }
    }
    assert!(count > 100, "{count}");
    // This one example does contradict its own schema.
    assert_eq!(
        alarms,
        ["checkout/shopper-baskets/updateItemsInBasket: The body must be an array, not an object."]
    );
}
