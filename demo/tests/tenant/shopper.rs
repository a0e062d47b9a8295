use serde_json::json;

use crate::client::*;

const BASKETS: &str = "checkout/shopper-baskets/v2/baskets";

#[tokio::test]
async fn a_guest_fills_one_basket_that_no_other_sees() {
    let mut session = Session::admin().await;
    session.log_in_as_guest().await;
    let (_, basket) = session.send("POST", &format!("{BASKETS}?siteId=RefArch"), json!({})).await;
    let second = session.send("POST", &format!("{BASKETS}?siteId=RefArch"), json!({})).await;
    assert_eq!(refusal(second), "400 customer-baskets-quota-exceeded");
    let at = |rest: &str| format!("{BASKETS}/{}{rest}?siteId=RefArch", text(&basket["basketId"]));
    let add = async |id, quantity| {
        session.send("POST", &at("/items"), json!([{"productId": id, "quantity": quantity}])).await
    };

    assert_eq!(refusal(add("nothing", 1).await), "400 invalid-product-item");
    assert_eq!(refusal(add("SKU-00001", 999).await), "400 product-item-not-available");
    add("SKU-00001", 1).await;
    let (_, filled) = add("SKU-00001", 1).await;
    let line = &filled["productItems"][0];
    assert_eq!(filled["productTotal"], line["basePrice"].as_f64().unwrap() * 2.0);
    let (_, emptied) =
        send(session.request("DELETE", &at(&format!("/items/{}", text(&line["itemId"]))))).await;
    assert_eq!((&emptied["productItems"], &emptied["productTotal"]), (&json!([]), &json!(0.0)));

    session.log_in_as_guest().await;
    assert_eq!(refusal(session.get(&at("")).await), "404 basket-not-found");
}

#[tokio::test]
async fn shoppers_see_only_online_products_of_their_site() {
    let mut session = Session::admin().await;
    session.send("PATCH", PRODUCT, json!({"onlineFlag": {"default": false}})).await;
    session
        .send("PATCH", "product/products/v1/products/SOCKS-S%252CM", json!({"onlineFlag": {"default": true}}))
        .await;
    session.log_in_as_guest().await;
    let products = "product/shopper-products/v1/products?ids=SKU-00001,SKU-00002%2CSOCKS-S%252CM";
    let (_, found) = session.get(&format!("{products}&siteId=RefArch")).await;
    assert_eq!(column(&found["data"], "id"), ["SKU-00002", "SOCKS-S,M"]);
    assert_eq!(found["data"][0]["name"], "Basalt Base Layer");
    assert_eq!(session.get(&format!("{products}&siteId=RefArchGlobal")).await.0, 403);
    let (_, gear) = session.get("product/shopper-products/v1/categories/gear?siteId=RefArch").await;
    assert_eq!(column(&gear["categories"], "id"), ["cooking", "packs", "sleeping", "tents"]);
}

#[tokio::test]
async fn the_storefront_search_refines_and_sorts() {
    let mut session = Session::admin().await;
    session.log_in_as_guest().await;
    let query =
        "siteId=RefArch&q=trekking&refine=cgid=clothing&refine=price=(80..100)&sort=price-high-to-low";
    let (_, found) = session.get(&format!("search/shopper-search/v1/product-search?{query}")).await;
    let prices: Vec<_> =
        found["hits"].as_array().unwrap().iter().map(|hit| hit["price"].as_f64().unwrap()).collect();
    assert!(prices.len() > 1 && prices.is_sorted_by(|a, b| a >= b), "{prices:?}");
    assert!(prices.iter().all(|price| (80.0..=100.0).contains(price)));
    assert!(column(&found["hits"], "productName").iter().all(|name| name.ends_with("Trekking Trousers")));
}
