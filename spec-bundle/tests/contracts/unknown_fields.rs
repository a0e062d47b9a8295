//! Fields of a body that its schema doesn't know.

use scapi_spec::Catalog;
use serde_json::{Value, json};

use crate::support::{model, published, taking};

fn unknown(catalog: &Catalog, id: &str, body: Value) -> Vec<String> {
    catalog.unknown_body_fields(&catalog.operation(id).unwrap(), &body)
}

#[test]
fn finds_typos_in_real_bodies() {
    for catalog in
        [Some(&Catalog::builtin()), published().map(|published| &published.catalog)].into_iter().flatten()
    {
        let product = json!({
            "onlineFlg": {}, "c_mine": {"x": 1}, "name": {"default": "A", "de-DE": "B"},
            "longDescription": {"default": {"source": "", "sauce": ""}},
        });
        assert_eq!(
            unknown(catalog, "updateProduct", product),
            ["onlineFlg", "longDescription.default.sauce"]
        );
        let items = json!([{"productId": "a"}, {"quantiy": 1, "c_x": 1}, {"quantiy": 2}]);
        assert_eq!(unknown(catalog, "addItemToBasket", items), ["1.quantiy"]);
        let search = json!({"limit": 1, "query": {"boolQuery": {"must": [{"matchAllQuery": {}}, {"textQuery": {"phrase": ""}}]}}});
        assert_eq!(unknown(catalog, "searchProducts", search), ["query.boolQuery.must.1.textQuery.phrase"]);
    }
}

#[test]
fn any_part_of_a_combined_schema_may_know_a_field() {
    let either = json!([{"properties": {"a": {"properties": {"x": {}}}}}, {"properties": {"a": {"properties": {"y": {}}}}}]);
    let schemas = json!({"Loop": {"allOf": [model("Loop"), {"oneOf": either}], "properties": {
        "free": {"type": "object"},
        "open": {"properties": {"a": {}}, "additionalProperties": true},
        "elsewhere": {"allOf": [{"$ref": "other.yaml#/A"}], "properties": {"a": {}}},
    }}});
    let body = json!({"a": {"x": 1, "y": 1, "z": 1}, "free": {"q": {"r": 1}}, "open": {"q": 1}, "elsewhere": {"q": 1}, "b": 1});
    assert_eq!(unknown(&taking(model("Loop"), schemas), "send", body), ["a.z", "b"]);
}
