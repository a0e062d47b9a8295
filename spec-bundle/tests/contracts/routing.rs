//! Finding an operation by path or by id, and what is said when there is none.

use scapi_spec::{Catalog, Contract, Flow, NotFound, NotFoundKind, Origin, Unsupported};
use serde_json::json;

use crate::support::{catalog_of, document};

const PRODUCTS: &str = "/product/products/v1/organizations/f_ecom_abcd_001";

fn miss(method: &str, path: &str) -> (NotFoundKind, String) {
    explain(Catalog::builtin().route(method, path).unwrap_err())
}

fn explain(error: NotFound) -> (NotFoundKind, String) {
    (error.kind, error.hint.unwrap())
}

#[test]
fn the_most_specific_template_wins_in_any_order() {
    let mut templates =
        ["/{a}/{b}", "/{a}/x", "/f/{name}", "/f/{name}.json", "/f/{from}-{to}.json", "/f/all.json"];
    for _ in 0..2 {
        templates.reverse();
        let catalog =
            catalog_of(templates.iter().map(|template| (*template, json!({"get": {}}))).collect(), json!({}));
        let route = |path: &str| {
            let route = catalog.route("GET", &format!("/a/b/v1{path}")).ok()?;
            let values: Vec<_> =
                route.path_parameters.iter().map(|(name, value)| format!("{name}={value}")).collect();
            Some(format!("{} {}", &route.operation.path[7..], values.join(" ")))
        };
        assert_eq!(route("/f/all.json").unwrap(), "/f/all.json ");
        assert_eq!(route("/f/é-2-3.json").unwrap(), "/f/{from}-{to}.json from=é to=2-3");
        assert_eq!(route("/f/a.json.json").unwrap(), "/f/{name}.json name=a.json");
        assert_eq!(route("/f/.json").unwrap(), "/f/{name} name=.json");
        assert_eq!(route("/f/x").unwrap(), "/f/{name} name=x");
        assert_eq!(route("/a%2Fb/x").unwrap(), "/{a}/x a=a%2Fb");
        assert_eq!(["/f/", "//x", "/f/x/", ""].map(route), [None, None, None, None]);
    }
}

#[test]
fn a_literal_without_the_method_does_not_hide_a_placeholder() {
    let catalog = Catalog::builtin();
    let id = |method| {
        catalog
            .route(method, "/pricing/coupons/v1/organizations/o/coupons/redemptions")
            .unwrap()
            .operation
            .call_id()
    };
    assert_eq!(id("POST"), "pricing/coupons/couponRedemptionsSearch");
    assert_eq!(id("GET"), "pricing/coupons/getCoupon");
}

#[test]
fn a_wrong_method_is_told_the_right_ones() {
    let hint = "This path has GET, PUT, PATCH, DELETE.";
    assert_eq!(miss("POST", &format!("{PRODUCTS}/products/1")), (NotFoundKind::Path, hint.into()));
}

#[test]
fn a_wrong_path_is_told_the_nearest() {
    let expected = "The nearest paths are: /product/products/v1/organizations/{organizationId}/products/{productId} (GET, PUT";
    for path in [
        &format!("{PRODUCTS}/product/1"),
        &format!("{PRODUCTS}/products/1/"),
        &format!("{PRODUCTS}/Products/1"),
        "/product/products/v1/products/1",
        "/products/1",
    ] {
        let (kind, hint) = miss("PATCH", path);
        assert!(kind == NotFoundKind::Path && hint.starts_with(expected), "{path}: {hint}");
    }
    assert!(miss("GET", &format!("{PRODUCTS}/products")).1.contains("/product-search (POST)"));
    assert!(miss("GET", "/zzz").1.contains("spec.search()"));
}

#[test]
fn an_api_that_is_not_loaded_points_to_sync() {
    let (kind, hint) = miss("GET", "/loyalty/rewards/v1/organizations/o/points");
    assert!(kind == NotFoundKind::ApiNotLoaded && hint.contains("scapi-run spec sync"));
    assert!(miss("GET", "/products/products/v2/x").1.starts_with("Did you mean product/products/v1?"));
    let (kind, hint) = miss("GET", "/custom/loyalty/v1/organizations/o/points");
    assert!(kind == NotFoundKind::CustomApiNotLoaded && hint.contains("/schemas/custom/loyalty/v1"));
    assert_eq!(
        Catalog::builtin().operation("custom/loyalty/getPoints").unwrap_err().kind,
        NotFoundKind::CustomApiNotLoaded
    );
}

#[test]
fn a_huge_or_odd_request_gets_a_short_plain_answer() {
    for text in
        ["", "/", "\u{1b}[2J/é/v1", &"/é".repeat(200_000), &format!("{PRODUCTS}/{}", "é".repeat(200_000))]
    {
        for error in [
            Catalog::builtin().route("GET", text).unwrap_err(),
            Catalog::builtin().operation(text).unwrap_err(),
        ] {
            assert!(error.message.len() < 1000 && !error.message.contains('\u{1b}'));
        }
    }
}

#[test]
fn ids_are_found_with_or_without_api_and_version() {
    let catalog = Catalog::builtin();
    let api = |id| catalog.operation(id).unwrap().api.clone();
    assert_eq!(api("product/products/getProduct"), "product/products/v1");
    assert_eq!(api("getOrders"), "checkout/orders/v1");
    assert_eq!(api("createBasket"), "checkout/shopper-baskets/v2");
    assert_eq!(api("checkout/shopper-baskets/createBasket"), "checkout/shopper-baskets/v2");
    assert_eq!(api("checkout/shopper-baskets/v1/createBasket"), "checkout/shopper-baskets/v1");
    assert!(catalog.operations().iter().all(|one| catalog.operation(&one.call_id()).as_ref() == Ok(one)));

    let hint = "Name one of them: product/products/getProduct, product/shopper-products/getProduct.";
    assert_eq!(explain(catalog.operation("getProduct").unwrap_err()), (NotFoundKind::Ambiguous, hint.into()));
    for (wrong, right) in
        [("getOrdrs", "checkout/orders/getOrders"), ("searchCoupons", "pricing/coupons/couponsSearch")]
    {
        let hint = explain(catalog.operation(wrong).unwrap_err()).1;
        assert!(hint.contains(right), "{hint}");
    }
}

#[test]
fn a_custom_api_gets_the_organization_once() {
    for template in ["/points", "/organizations/{organizationId}/points"] {
        let document = document(json!({template: {"get": {}}}), json!({}));
        let catalog =
            Catalog::compile(vec![Contract::new("custom/loyalty/v1", document, Origin::Live, None).unwrap()]);
        let route = catalog.route("GET", "/custom/loyalty/v1/organizations/o/points").unwrap();
        assert_eq!(route.path_parameters, [("organizationId".into(), "o".into())]);
        assert_eq!(route.operation.flow, Ok(Flow::Admin { scopes: vec!["c_test".into()] }));
        assert_eq!(catalog.operation(&route.operation.call_id()).unwrap(), route.operation);
    }
}

#[test]
fn the_first_usable_requirement_selects_the_flow() {
    let flow = |security| {
        catalog_of(json!({"/x": {"get": {"security": security}}}), json!({})).operations()[0].flow.clone()
    };
    let guest = Ok(Flow::Guest { scopes: vec!["s".into()] });
    assert_eq!(flow(json!([{"Other": []}, {"ShopperToken": ["s"]}, {"AmOAuth2": []}])), guest);
    assert_eq!(flow(json!([{"AmOAuth2": [], "Other": []}])), Err(Unsupported::Auth));
    assert_eq!(
        flow(json!([{"ShopperTokenTsob": []}, {"RegisteredShopperToken": []}])),
        Err(Unsupported::RegisteredShopper)
    );
    assert_eq!(flow(json!([{"ShopperTokenTaob": []}])), Err(Unsupported::ShopperAuth));
    assert_eq!(flow(json!([])), Err(Unsupported::Auth));
}

#[test]
fn an_operations_parameter_replaces_its_paths() {
    let parameter = |required| json!({"name": "ids", "in": "query", "required": required, "schema": {"allOf": [{"type": "array"}]}});
    let catalog = catalog_of(
        json!({"/x": {"parameters": [parameter(true)], "get": {"parameters": [parameter(false)]}}}),
        json!({}),
    );
    let operation = &catalog.operations()[0];
    let facts: Vec<_> =
        operation.parameters.iter().map(|one| (one.required, one.is_array, one.explode)).collect();
    assert_eq!(facts, [(false, true, true)]);
}
