use serde_json::json;

use crate::client::*;

#[tokio::test]
async fn a_product_is_created_patched_assigned_and_deleted() {
    const NEW: &str = "product/products/v1/products/new";
    const ASSIGNMENT: &str = "product/catalogs/v1/catalogs/storefront/categories/sale/products/new";
    let session = Session::admin().await;
    assert_eq!(
        refusal(session.send("PUT", NEW, json!({"owningCatalogId": "x"})).await),
        "404 catalog-not-found"
    );
    let product = json!({"id": "new", "owningCatalogId": "outdoor-master", "name": {"default": "New"}});
    assert_eq!(session.send("PUT", NEW, product.clone()).await.0, 201);
    assert_eq!(session.send("PUT", NEW, product).await.0, 200);
    assert_eq!(refusal(session.send("PATCH", NEW, json!({"id": "other"})).await), "400 id-conflict");
    assert_eq!(refusal(session.send("PATCH", NEW, json!({"name": "plain"})).await), "400 bad-request");
    session.send("PATCH", NEW, json!({"name": {"de": "Neu"}, "onlineFlag": {"default": true}})).await;
    assert_eq!(session.send("PUT", ASSIGNMENT, json!({})).await.0, 201);

    let (_, read) = session.get(NEW).await;
    assert_eq!((&read["name"], &read["online"]), (&json!({"default": "New", "de": "Neu"}), &json!(true)));
    assert_eq!(column(&read["assignedCategories"], "categoryId"), ["sale"]);
    assert_eq!(send(session.request("DELETE", NEW)).await.0, 204);
    assert_eq!(refusal(session.get(NEW).await), "404 product-not-found");
    assert_eq!(session.get(ASSIGNMENT).await.0, 404);
}

#[tokio::test]
async fn ids_are_decoded_twice() {
    let session = Session::admin().await;
    for (sent, id) in [
        ("SOCKS-S%252CM", "SOCKS-S,M"),
        ("TEE-100%2525WOOL", "TEE-100%WOOL"),
        ("STRAP%203%2F4", "STRAP 3/4"),
        ("M%C3%9CTZE-01", "MÜTZE-01"),
    ] {
        assert_eq!(session.get(&format!("product/products/v1/products/{sent}")).await.1["id"], id);
    }
    assert_eq!(session.get("product/products/v1/products/TEE-100%25WOOL").await.0, 400);
}

#[tokio::test]
async fn refusals_name_their_cause() {
    let session = Session::admin().await;
    for (target, expected) in [
        ("checkout/orders/v1/orders", "400 invalid-query-parameter"),
        ("checkout/orders/v1/orders?siteId=RefArch&colour=red", "400 invalid-query-parameter"),
        ("checkout/orders/v1/orders?siteId=RefArch&limit=-1", "400 invalid-query-parameter"),
        ("checkout/orders/v1/orders?siteId=RefArch&c_colour=red", "200 accepted"),
        ("checkout/orders/v1/orders?siteId=Nowhere", "404 site-not-found"),
        ("cdn/zones/v1/zones/info", "501 not-simulated"),
        ("custom/loyalty/v1/nothing", "404 resource-not-found"),
        ("custom/loyalty/v1/points?c_customer_no=00000001&c_colour=red", "400 invalid-query-parameter"),
    ] {
        assert_eq!(refusal(session.get(target).await), expected, "{target}");
    }
    assert_eq!(send(session.request("PATCH", PRODUCT).body("{}")).await.0, 415);
    assert_eq!(session.send("PATCH", PRODUCT, json!({"c_text": "x".repeat(6_000_000)})).await.0, 413);
}

#[tokio::test]
async fn answers_carry_correlation_ids_and_are_compressed_on_request() {
    use std::io::{Read, Write};
    let session = Session::admin().await;
    let response = session.request("GET", "product/products/v1/products/x").header("correlation-id", "abc");
    let response = response.send().await.unwrap();
    assert_eq!(header(&response, "content-type"), "application/problem+json");
    assert_eq!(header(&response, "correlation-id"), "abc");
    assert!(header(&response, "sfdc_correlation_id").starts_with("demo"));

    // The client library hides the encoding, so this speaks HTTP itself.
    let is_compressed = |encoding: &str| {
        let mut socket = std::net::TcpStream::connect(&session.tenant.origin()["http://".len()..]).unwrap();
        let path = "/checkout/orders/v1/organizations/f_ecom_demo_001/orders?siteId=RefArch";
        let headers = format!(
            "authorization: Bearer {}\r\naccept-encoding: {encoding}\r\nconnection: close",
            session.token
        );
        write!(socket, "GET {path} HTTP/1.1\r\n{headers}\r\n\r\n").unwrap();
        let mut answer = Vec::new();
        socket.read_to_end(&mut answer).unwrap();
        String::from_utf8_lossy(&answer).contains("content-encoding: gzip")
    };
    assert!(is_compressed("br, gzip") && !is_compressed("identity"));
}

#[tokio::test]
async fn an_order_takes_only_known_statuses() {
    const STATUS: &str = "checkout/orders/v1/orders/00001001/export-status?siteId=RefArch";
    let session = Session::admin().await;
    assert_eq!(session.send("PUT", STATUS, json!({"status": "lost"})).await.0, 400);
    assert_eq!(session.send("PUT", STATUS, json!({"status": "ready"})).await.0, 204);
    assert_eq!(
        session.get("checkout/orders/v1/orders/00001001?siteId=RefArch").await.1["exportStatus"],
        "ready"
    );
}

#[tokio::test]
async fn assignments_show_their_promotions_as_they_are_now() {
    let session = Session::admin().await;
    session
        .send("PATCH", "pricing/promotions/v1/promotions/boots-30?siteId=RefArch", json!({"enabled": false}))
        .await;
    let search = json!({"query": {"textQuery": {"fields": ["campaignId"], "searchPhrase": "trail-days"}}});
    let (_, found) = session.send("POST", "pricing/assignments/v1/assignments?siteId=RefArch", search).await;
    assert_eq!(column(&found["hits"], "promotionId"), ["boots-30"]);
    assert_eq!(found["hits"][0]["promotion"]["enabled"], false);
}

#[tokio::test]
async fn a_failed_job_shows_its_step_and_a_new_run_is_kept() {
    let session = Session::admin().await;
    let query = json!({"termQuery": {"fields": ["status"], "operator": "is", "values": ["ERROR"]}});
    let search = json!({"query": query, "sorts": [{"field": "start_time", "sortOrder": "desc"}]});
    let (_, found) = session.send("POST", "operation/jobs/v1/job-execution-search", search).await;
    assert_eq!(found["total"], 6);
    let run = |job: &str, id| format!("operation/jobs/v1/jobs/{job}/executions/{}", text(id));
    let (_, latest) = session.get(&run("ExportOrders", &found["hits"][0]["id"])).await;
    assert_eq!(column(&latest["stepExecutions"], "status"), ["OK", "ERROR"]);
    assert_eq!(session.get(&run("ImportCatalog", &latest["id"])).await.0, 404);
    let (_, started) =
        session.send("POST", "operation/jobs/v1/jobs/ExportOrders/executions", json!({})).await;
    assert_eq!(session.get(&run("ExportOrders", &started["id"])).await.1["status"], "OK");
}

#[tokio::test]
async fn activating_a_code_version_makes_the_last_one_the_rollback() {
    const NEXT: &str = "dx/scripts/v1/code-versions/release-44";
    let session = Session::admin().await;
    assert_eq!(session.send("PATCH", NEXT, json!({"active": true})).await.0, 200);
    let (_, all) = session.get("dx/scripts/v1/code-versions").await;
    let flagged = |flag| {
        all["data"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it[flag] == true)
            .map(|it| text(&it["id"]))
            .collect::<String>()
    };
    assert_eq!([flagged("active"), flagged("rollback")], ["release-44", "release-43"]);
    assert_eq!(send(session.request("DELETE", NEXT)).await.0, 409);
}

#[tokio::test]
async fn cartridges_and_cors_are_kept_per_site() {
    let session = Session::admin().await;
    session
        .send("PUT", "site/sites/v1/sites/RefArch/custom-cartridges", json!({"customCartridges": "a:b"}))
        .await;
    let paths = column(&session.get("site/sites/v1/sites").await.1["data"], "cartridges");
    assert!(paths[0].starts_with("a:b:") && paths[1].starts_with("app_outdoor_eu:"));

    let cors = json!({"corsClientPreferences": [{"clientId": "c", "origins": ["https://a.example.com"]}]});
    assert_eq!(
        session.send("PUT", "configuration/cors/v1/cors?siteId=RefArchGlobal", cors.clone()).await,
        (201, cors)
    );
    let (_, other) = session.get("configuration/cors/v1/cors?siteId=RefArch").await;
    assert_eq!(column(&other["corsClientPreferences"], "clientId"), ["demo-storefront", "demo-public"]);
}

#[tokio::test]
async fn the_custom_api_changes_a_customer_and_lists_its_endpoints() {
    let session = Session::admin().await;
    let before =
        session.get("custom/loyalty/v1/points?c_customer_no=00000007").await.1["points"].as_i64().unwrap();
    let adjust = async |points| {
        session
            .send("POST", "custom/loyalty/v1/points", json!({"customerNo": "00000007", "points": points}))
            .await
    };
    assert_eq!(adjust(-before - 1).await.0, 409);
    assert_eq!(adjust(2500).await.1["tier"], "gold");
    let search =
        json!({"query": {"textQuery": {"fields": ["credentials.login"], "searchPhrase": "shopper7@"}}});
    let (_, found) =
        session.send("POST", "customer/customers/v1/customer-lists/RefArch/customer-search", search).await;
    assert_eq!(found["hits"][0]["data"]["c_loyaltyPoints"], before + 2500);
    let (_, endpoints) = session.get("dx/custom-apis/v1/endpoints?status=active").await;
    assert_eq!(column(&endpoints["data"], "operationId"), ["getPoints", "adjustPoints", "getTiers"]);
}

#[tokio::test]
async fn the_sale_rule_assigns_only_when_executed() {
    const SALE: &str = "product/catalogs/v1/catalogs/storefront/categories/sale";
    let session = Session::admin().await;
    let rules = format!("{SALE}/rules-execution");
    assert_eq!(session.get(&rules).await.1["jobStatus"], "unavailable");
    for evaluation in [true, false] {
        assert_eq!(session.send("POST", &rules, json!({"evaluation": evaluation})).await.0, 202);
        assert_eq!(session.get(&rules).await.1["jobStatus"], "in_progress");
        let (_, job) = session.get(&format!("{rules}?limit=2")).await;
        assert_eq!(job["productIds"].as_array().unwrap().len(), 2);
        let search = format!("{SALE}/category-product-assignment-search");
        let (_, assigned) = session.send("POST", &search, json!({"query": {"matchAllQuery": {}}})).await;
        assert_eq!(assigned["total"], if evaluation { json!(0) } else { job["matchedCount"].clone() });
    }
}
