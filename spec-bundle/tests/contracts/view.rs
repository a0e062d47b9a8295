//! What a program's `spec` shows.

use scapi_spec::{Catalog, Filter};
use serde_json::{Value, json};

use crate::support::{catalog_of, model, parse, taking, whole};

fn filter(api: Option<&str>, auth_type: Option<&str>) -> Filter {
    Filter { api: api.map(String::from), auth_type: auth_type.map(String::from), outline: false }
}

#[test]
fn filters_select_by_whole_segments_and_auth_type() {
    let catalog = Catalog::builtin();
    let ids = |filter| -> Vec<Value> {
        parse(&catalog.view(filter).unwrap().apis_json())
            .as_array()
            .unwrap()
            .iter()
            .map(|api| api["id"].clone())
            .collect()
    };
    assert_eq!(ids(filter(Some("Shopper/Auth/"), None)), ["shopper/auth/v1"]);
    assert_eq!(ids(filter(Some("site"), Some("admin"))), ["site/seo/v1", "site/sites/v1"]);

    let view = catalog.view(filter(Some("checkout/shopper-orders"), Some("admin"))).unwrap();
    let path = "/checkout/shopper-orders/v1/organizations/{organizationId}/orders/{orderNo}/taxes";
    let heads: Value = view.heads_json().map(|head| parse(&head)).collect();
    assert_eq!(heads, json!([[path, "get", heads[0][2], "parameters", "responses"]]));
    assert_eq!(heads[0][2]["operationId"], "getTaxesFromOrder");
    assert_eq!(parse(&view.apis_json())[0]["authTypes"], json!(["admin"]));
    assert_eq!(
        (view.find(path, "GET"), view.find(path, "put"), view.operation_json(1)),
        (Some(0), None, None)
    );

    let error = |filter| catalog.view(filter).unwrap_err().to_string();
    assert!(error(filter(Some("coupon"), None)).ends_with("Similar ids: pricing/coupons/v1."));
    assert!(error(filter(Some("cdn"), Some("shopper"))).ends_with("They have: admin."));
}

#[test]
fn the_head_and_its_lazy_members_make_the_whole_operation() {
    let prose =
        json!({"externalDocs": {"url": "u", "description": "prose"}, "x-model": model("A"), "tags": ["t"]});
    let own = catalog_of(json!({"/x": {"get": prose, "put": {}}, "/y": {"get": {}}}), json!({"A": {}}));
    for catalog in [Catalog::builtin(), own] {
        for outline in [false, true] {
            let view = catalog.view(Filter { outline, ..Filter::default() }).unwrap();
            // A worker reads the heads before it knows whether its program wants an outline.
            let ahead = whole(&catalog);
            assert_eq!(ahead.heads_json().count(), catalog.operations().len());
            for (index, head) in ahead.heads_json().enumerate() {
                let head: Vec<Value> = serde_json::from_str(&head).unwrap();
                let mut operation = head[2].clone();
                for name in head[3..].iter().map(|name| name.as_str().unwrap()) {
                    operation[name] = parse(&view.operation_member_json(index, name).unwrap());
                }
                assert_eq!(operation, parse(&view.operation_json(index).unwrap()));
            }
        }
    }
}

#[test]
fn an_operation_has_the_references_shape() {
    let get = json!({"operationId": "x", "description": "D", "summary": "S", "security": [{"ShopperTokenTsob": []}, {"Key": []}]});
    let view = whole(&catalog_of(json!({"/x": {"delete": {}, "get": get}}), json!({})));
    let expected = json!({
        "summary": "S", "description": "D", "operationId": "x", "security": get["security"], "api": "a/b/v1", "parameters": [],
        "auth": {"types": ["shopper", "unknown"], "schemes": ["ShopperTokenTsob", "Key"], "executable": true, "shopper": "trustedSystem"},
    });
    assert_eq!(view.operation_json(0).unwrap(), expected.to_string());
    assert_eq!(parse(&view.operation_json(1).unwrap())["security"], json!([{"AmOAuth2": ["c_test"]}]));
}

#[test]
fn an_outline_drops_prose_but_not_fields_named_like_it() {
    let schema = json!({
        "description": "prose", "example": {}, "default": {"description": "data"},
        "properties": {"description": {"type": "string", "description": "prose"}, "properties": {"description": "prose"}},
    });
    let response = json!({"description": "prose", "content": {"application/json": {"schema": model("A")}}});
    let catalog = catalog_of(
        json!({"/x": {"get": {"description": "own", "responses": {"default": response}}}}),
        json!({"A": schema}),
    );
    let view = catalog.view(Filter { outline: true, ..Filter::default() }).unwrap();
    let outline = json!({"default": {"description": "data"}, "properties": {"description": {"type": "string"}, "properties": {}}});
    let operation = parse(&view.operation_json(0).unwrap());
    assert_eq!(operation["description"], "own");
    assert_eq!(
        operation["responses"],
        json!({"default": {"content": {"application/json": {"schema": outline}}}})
    );
    assert_eq!(parse(&view.resolve_json(&schema.to_string(), "a/b/v1").unwrap()), outline);
    assert_eq!(parse(&whole(&catalog).resolve_json(&model("A").to_string(), "a/b/v1").unwrap()), schema);
}

#[test]
fn resolve_keeps_recursive_and_external_references() {
    let node = json!({"properties": {"next": model("a~1b"), "odd\u{1}": {"enum": ["\u{1}0\u{1}"]}}});
    let view = whole(&taking(json!({}), json!({"a/b": node, "Self": model("Self")})));
    let resolve =
        |fragment: Value| view.resolve_json(&fragment.to_string(), "a/b/v1").map(|json| parse(&json));
    let external = json!({"$ref": "other.yaml#/A"});
    assert_eq!(
        resolve(json!([model("a~1b"), model("Self"), external, 1])),
        Ok(json!([node, model("Self"), external, 1]))
    );
    assert_eq!(resolve(model("a~1b/properties/next")), Ok(node));
    assert_eq!(
        resolve(model("Nope")).unwrap_err().to_string(),
        "a/b/v1 has nothing at #/components/schemas/Nope."
    );
    assert!(view.resolve_json("{}", "x/y/v1").is_err());
}

#[test]
fn references_that_multiply_stop_at_an_even_depth() {
    let level = |n: usize| json!({"properties": {"a": model(&format!("L{}", n + 1)), "b": model(&format!("L{}", n + 1))}});
    let view = whole(&taking(model("L0"), (0..200).map(|n| (format!("L{n}"), level(n))).collect()));
    let json = view.operation_member_json(0, "requestBody").unwrap();
    assert!(json.len() < 3 << 20);
    let schema = &parse(&json)["content"]["application/json"]["schema"];
    for side in ["/properties/a", "/properties/b"] {
        assert_eq!(schema.pointer(&side.repeat(12)), Some(&model("L12")));
    }
}
