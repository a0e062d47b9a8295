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

async fn log_in_as_trusted(
    session: &mut Session,
    client: (&str, Option<&str>),
    login: &str,
    site: &str,
) -> String {
    let fields = [
        ("grant_type", "client_credentials"),
        ("hint", "ts_ext_on_behalf_of"),
        ("idp_origin", "ecom"),
        ("client_id", client.0),
        ("login_id", login),
        ("channel_id", site),
    ];
    let request = session.form(&format!("{SLAS}/trusted-system/token"), &fields);
    let answer =
        send(if client.1.is_some() { request.basic_auth(client.0, client.1) } else { request }).await;
    session.token = answer.1["access_token"].as_str().unwrap_or_default().into();
    refusal(answer)
}

#[tokio::test]
async fn a_trusted_system_acts_as_a_registered_shopper_where_a_guest_cannot() {
    const PRIVATE: (&str, Option<&str>) = ("demo-storefront", Some("demo-storefront-secret"));
    let mut options = scapi_demo::Options::default();
    options
        .clients
        .push(scapi_demo::Client::private_shopper("plain", "secret").with_scopes(&["sfcc.shopper-standard"]));
    let mut session = Session::anonymous(options);
    let at =
        |id: &str, rest: &str| format!("customer/shopper-customers/v1/customers/{id}{rest}?siteId=RefArch");
    let guest = text(&session.log_in_as_guest().await["customer_id"]);
    assert_eq!(refusal(session.get(&at(&guest, "")).await), "403 forbidden");
    assert_eq!(refusal(session.get(&at(&guest, "/addresses/home")).await), "403 forbidden");

    for (client, login, site, expected) in [
        (("demo-public", None), "shopper2@example.com", "RefArch", "401 unauthorized_client"),
        (("plain", Some("secret")), "shopper2@example.com", "RefArch", "401 unauthorized_client"),
        (PRIVATE, "nobody@example.com", "RefArch", "400 invalid_request"),
        (PRIVATE, "shopper2@example.com", "Nowhere", "400 invalid_request"),
        (PRIVATE, "shopper2@example.com", "RefArch", "200 accepted"),
    ] {
        assert_eq!(
            log_in_as_trusted(&mut session, client, login, site).await,
            expected,
            "{client:?} {login}"
        );
    }
    let own = |rest| at("customer-00000002", rest);
    assert_eq!(refusal(session.get(&at("customer-00000001", "")).await), "400 invalid-customer");
    let address = json!({"addressId": "work", "countryCode": "US", "lastName": "No. 2"});
    assert_eq!(session.send("POST", &own("/addresses"), address).await.0, 200);
    let (_, customer) = session.send("PATCH", &own(""), json!({"firstName": "Two", "customerNo": "9"})).await;
    assert_eq!(
        [&customer["firstName"], &customer["customerNo"], &customer["login"]],
        ["Two", "00000002", "shopper2@example.com"]
    );
    assert_eq!(column(&customer["addresses"], "addressId"), ["home", "work"]);
    let orders = session.get(&own("/orders")).await.1["data"].take();
    let orders = orders.as_array().unwrap();
    assert!(
        !orders.is_empty() && orders.iter().all(|order| order["customerInfo"]["customerNo"] == "00000002")
    );
}

#[tokio::test]
async fn a_shopper_pays_the_lowest_price_of_the_sites_books() {
    const SALE: &str = "product/price-books/v1/price-books/usd-sale-prices";
    let mut session = Session::admin().await;
    session.log_in_as_guest().await;
    let price = async || {
        session.get("product/shopper-products/v1/products/SKU-00001?siteId=RefArch").await.1["price"].take()
    };
    let list_price = read(&session.tenant, PRODUCT)["price"].take();
    assert_eq!(price().await, list_price);
    act(&session.tenant, &format!("PUT {SALE}/price-book-entries/SKU-00001"), crate::writes::entry(9.5));
    assert_eq!(price().await, 9.5);
    act(&session.tenant, &format!("DELETE {SALE}/site-assignments/RefArch"), json!(null));
    assert_eq!(price().await, list_price);
}
