//! What we know beyond a contract, and how it outlasts a larger bundle or the tenant's own copy.

use scapi_spec::{Catalog, Contract, Flow, NotFoundKind, Origin, ShopperKind, declarations};
use serde_json::{Value, json};

use crate::support::{document, parse, whole};

/// The built-in catalog with one contract laid over it.
fn with(api: &str, origin: Origin, paths: Value) -> Catalog {
    let contract = Contract::new(api, document(paths, json!({})), origin, None).unwrap();
    Catalog::merge(&[&Catalog::builtin(), &Catalog::compile(vec![contract])])
}

fn shown(catalog: &Catalog, id: &str) -> Value {
    let (operation, view) = (catalog.operation(id).unwrap(), whole(catalog));
    parse(&view.operation_json(view.find(&operation.path, &operation.method).unwrap()).unwrap())
}

#[test]
fn a_bare_id_that_several_apis_share_is_an_error_that_lists_them() {
    let custom =
        |origin, id: &str| with("custom/mine/v1", origin, json!({"/x": {"get": {"operationId": id}}}));
    for (catalog, id, apis) in [
        (Catalog::merge(&[&Catalog::builtin()]), "getStores", ["store/stores", "store/shopper-stores"]),
        (custom(Origin::Synced, "getOrders"), "getOrders", ["checkout/orders", "custom/mine"]),
        (custom(Origin::Local, "getUser"), "getUser", ["merchant/users", "custom/mine"]),
    ] {
        let error = catalog.operation(id).unwrap_err();
        assert_eq!(error.kind, NotFoundKind::Ambiguous);
        for full_id in apis.map(|api| format!("{api}/{id}")) {
            assert!(error.hint.as_ref().unwrap().contains(&full_id), "{error:?}");
            assert!(catalog.operation(&full_id).is_ok());
        }
    }
}

#[test]
fn a_built_in_id_survives_the_tenants_contract() {
    let one = "/organizations/{organizationId}/schemas/{apiFamily}/{apiName}/{apiVersion}";
    let list = "/organizations/{organizationId}/schemas";
    let path =
        |catalog: &Catalog, id: &str| catalog.operation(id).unwrap().path.replace("/dx/scapi-schemas/v1", "");
    for get in [json!({"operationId": "getSchemaDetails"}), json!({})] {
        for origin in [Origin::Synced, Origin::Live, Origin::Local] {
            let catalog = with("dx/scapi-schemas/v1", origin, json!({one: {"get": get}}));
            let own = get["operationId"].as_str();
            for id in ["getSchema", "dx/scapi-schemas/getSchema", "dx/scapi-schemas/v1/getSchema"]
                .into_iter()
                .chain(own)
            {
                assert_eq!(path(&catalog, id), one);
            }
            assert!(origin != Origin::Synced || declarations(&catalog).contains("\n  \"getSchema\": "));
        }
    }
    // Only the user's own file may give the id to another route.
    let moved = json!({one: {"get": {"operationId": "getSchemaDetails"}}, list: {"get": {"operationId": "getSchema"}}});
    assert_eq!(path(&with("dx/scapi-schemas/v1", Origin::Synced, moved.clone()), "getSchema"), one);
    assert_eq!(path(&with("dx/scapi-schemas/v1", Origin::Local, moved), "getSchema"), list);
}

#[test]
fn notes_stay_when_another_contract_replaces_the_built_in_one() {
    let note = shown(&Catalog::builtin(), "deletePriceBook")["note"].take();
    assert!(note.as_str().unwrap().contains("every entry"));
    for origin in [Origin::Synced, Origin::Local] {
        let paths =
            json!({"/organizations/{organizationId}/price-books/{id}": {"delete": {"operationId": "drop"}}});
        let catalog = with("product/price-books/v1", origin, paths);
        assert_eq!(shown(&catalog, "drop")["note"], note);
        assert!(whole(&catalog).apis_json().contains("over 60 seconds"));
    }
}

#[test]
fn each_operation_names_the_shopper_that_it_needs() {
    let catalog = Catalog::builtin();
    let need = |id| catalog.shopper_need(&catalog.operation(id).unwrap());
    for (id, kind, name, is_callable) in [
        ("getBasket", Some(ShopperKind::Guest), json!("guest"), true),
        ("getCustomer", Some(ShopperKind::Registered), json!("registered"), true),
        ("createOrders", Some(ShopperKind::TrustedSystem), json!("trustedSystem"), true),
        ("updateOrder", Some(ShopperKind::TrustedSystem), json!("trustedSystem"), true),
        ("getOrders", None, Value::Null, true),
        ("addPriceAdjustmentToBasket", None, Value::Null, false),
        ("requestOtp", None, Value::Null, false),
    ] {
        let auth = shown(&catalog, id)["auth"].take();
        assert_eq!((need(id).map(|(kind, _)| kind), &auth["shopper"]), (kind, &name), "{id}");
        assert_eq!(auth["executable"], is_callable, "{id}");
    }
    assert_eq!(need("createOrders").unwrap().1, ["sfcc.orders.rw"]);
    let mut registered = catalog.operations();
    registered.retain(|one| {
        !one.superseded && matches!(catalog.shopper_need(one), Some((ShopperKind::Registered, _)))
    });
    assert_eq!(registered.len(), 15);

    let get = json!({"get": {"security": [{"ShopperToken": ["s"]}]}});
    let paths = json!({"/organizations/{organizationId}/customers/{customerId}": get});
    let synced = with("customer/shopper-customers/v1", Origin::Synced, paths);
    assert_eq!(shown(&synced, "getCustomer")["auth"]["shopper"], "registered");
}

#[test]
fn only_headers_outside_slas_count_as_declared() {
    let header = json!({"name": "X-Key", "in": "header", "schema": {"type": "string"}});
    let declares = |api| {
        with(api, Origin::Local, json!({"/x": {"get": {"parameters": [header]}}}))
            .declares_request_header("x-KEY")
    };
    assert_eq!(["a/b/v1", "shopper/auth/v1"].map(declares), [true, false]);
    let names = ["SFDC_shopper_context", "authorization", "siteId", ""];
    assert_eq!(
        names.map(|name| Catalog::builtin().declares_request_header(name)),
        [true, false, false, false]
    );
}

#[test]
fn every_write_outside_slas_has_a_note() {
    let catalog = Catalog::builtin();
    let view = whole(&catalog);
    for operation in
        catalog.operations().iter().filter(|one| one.method != "GET" && !one.api.starts_with("shopper/auth"))
    {
        let json = view.operation_json(view.find(&operation.path, &operation.method).unwrap());
        assert!(parse(&json.unwrap())["note"].is_string(), "{}", operation.call_id());
    }
}

#[test]
fn an_admin_flow_has_only_account_managers_scopes() {
    let scopes = vec!["sfcc.inventory.availability.rw".into()];
    assert_eq!(Catalog::builtin().operation("updateSkuLocation").unwrap().flow, Ok(Flow::Admin { scopes }));
}
