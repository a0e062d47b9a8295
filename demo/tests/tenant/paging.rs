use std::collections::HashSet;

use scapi_demo::Options;
use serde_json::json;

use crate::client::*;

#[tokio::test]
async fn orders_come_newest_first_without_a_total_and_stop_at_the_offset_cap() {
    let session = Session::admin_with(Options { orders: 12_000, ..Options::default() }).await;
    let (_, page) = session.get(ORDERS).await;
    assert_eq!(page.as_object().unwrap().keys().collect::<Vec<_>>(), ["data"]);
    let dates = column(&page["data"], "creationDate");
    assert_eq!(dates.len(), 100);
    assert!(dates.is_sorted_by(|a, b| a > b));
    assert_eq!(session.get(&format!("{ORDERS}&offset=9800&limit=200")).await.0, 200);
    let beyond = session.get(&format!("{ORDERS}&offset=9801&limit=200")).await;
    assert_eq!(refusal(beyond), "400 invalid-query-parameter");
}

#[tokio::test]
async fn order_filters_hold_and_amounts_add_up() {
    let session = Session::admin().await;
    let (_, all) = session.get(&format!("{ORDERS}&limit=200&sortOrder=asc")).await;
    let dates = column(&all["data"], "creationDate");
    let (_, span) =
        session.get(&format!("{ORDERS}&creationDateFrom={}&creationDateTo={}", dates[5], dates[8])).await;
    assert_eq!(column(&span["data"], "orderNo"), ["00001008", "00001007", "00001006"]);
    let (_, lost) = session.get(&format!("{ORDERS}&status=cancelled,failed")).await;
    assert_eq!(
        HashSet::from_iter(column(&lost["data"], "status")),
        HashSet::from(["cancelled".into(), "failed".into()])
    );

    for order in all["data"].as_array().unwrap() {
        let cents = |amount: &serde_json::Value| (amount.as_f64().unwrap() * 100.0).round() as i64;
        let lines = order["productItems"]
            .as_array()
            .unwrap()
            .iter()
            .map(|line| cents(&line["priceAfterOrderDiscount"]));
        assert_eq!(
            lines.sum::<i64>() + cents(&order["shippingTotal"]) + cents(&order["taxTotal"]),
            cents(&order["orderTotal"])
        );
    }
}

#[tokio::test]
async fn a_large_catalog_pages_to_its_end() {
    let session = Session::admin_with(Options { products: 50_000, ..Options::default() }).await;
    let search = json!({"query": {"matchAllQuery": {}}, "offset": 49_900, "limit": 500});
    let (_, page) = session.send("POST", PRODUCT_SEARCH, search).await;
    assert_eq!((&page["total"], &page["limit"]), (&json!(50_000), &json!(200)));
    assert_eq!(column(&page["hits"], "id").into_iter().collect::<HashSet<_>>().len(), 100);
}

#[tokio::test]
async fn options_vary_what_is_unknown_of_the_service() {
    const CATEGORIES: &str = "product/catalogs/v1/catalogs/storefront/categories";
    let clamping = Session::admin_with(Options { page_cap: 5, ..Options::default() }).await;
    assert_eq!(column(&clamping.get(&format!("{CATEGORIES}?limit=6")).await.1["data"], "id").len(), 5);
    assert_eq!(clamping.get(&format!("{CATEGORIES}?offset=99")).await.1["data"], json!([]));

    let options = Options { refuse_large_limits: true, omit_empty_pages: true, ..Options::default() };
    let strict = Session::admin_with(options).await;
    assert_eq!(strict.get(&format!("{CATEGORIES}?limit=201")).await.0, 400);
    let (_, beyond) = strict.get(&format!("{CATEGORIES}?offset={}", usize::MAX)).await;
    assert_eq!(beyond, json!({"limit": 25, "offset": usize::MAX, "total": 13}));
}
