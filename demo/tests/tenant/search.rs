use serde_json::{Value, json};

use crate::client::*;

const CAMPAIGNS: &str = "pricing/campaigns/v1/campaigns?siteId=RefArch";

fn term(field: &str, operator: &str, values: Value) -> Value {
    json!({"termQuery": {"fields": [field], "operator": operator, "values": values}})
}

fn filtered(filter: Value) -> Value {
    json!({"filteredQuery": {"query": {"matchAllQuery": {}}, "filter": filter}})
}

#[tokio::test]
async fn each_query_and_filter_selects_its_own() {
    let session = Session::admin().await;
    let now = jiff::Timestamp::now();
    let later = now + jiff::SignedDuration::from_hours(40 * 24);
    let running = |mode| {
        let range = json!({"fromField": "startDate", "toField": "endDate", "fromValue": now, "toValue": later, "filterMode": mode});
        filtered(json!({"range2Filter": range}))
    };
    let enabled = term("enabled", "is", json!([true]));
    let welcome = term("campaignId", "is", json!(["welcome"]));
    let enabled_filter = json!({"termFilter": {"field": "enabled", "operator": "is", "values": [true]}});
    for (query, expected) in [
        (json!({"matchAllQuery": {}}), "members new-arrivals season-sale trail-days welcome"),
        (
            json!({"textQuery": {"fields": ["campaignId", "description"], "searchPhrase": "OFFERS"}}),
            "members welcome",
        ),
        (term("enabled", "is", json!(["false"])), "new-arrivals"),
        (term("couponId", "one_of", json!(["EXTRA15", "TRAIL30"])), "season-sale trail-days"),
        (term("couponId", "is_null", json!([])), "new-arrivals"),
        (term("customerGroup", "neq", json!(["Everyone"])), "members"),
        (term("endDate", "less", json!([now])), "trail-days"),
        (json!({"boolQuery": {"must": [enabled], "mustNot": [welcome]}}), "members season-sale trail-days"),
        (
            json!({"boolQuery": {"should": [welcome, term("startDate", "greater", json!([now]))]}}),
            "new-arrivals welcome",
        ),
        (json!({"nestedQuery": {"path": "", "query": welcome}}), "welcome"),
        (
            filtered(json!({"rangeFilter": {"field": "campaignId", "from": "trail-days"}})),
            "trail-days welcome",
        ),
        (
            filtered(
                json!({"rangeFilter": {"field": "campaignId", "from": "trail-days", "fromInclusive": false}}),
            ),
            "welcome",
        ),
        (filtered(json!({"boolFilter": {"operator": "not", "filters": [enabled_filter]}})), "new-arrivals"),
        (filtered(json!({"queryFilter": {"query": welcome}})), "welcome"),
        (running("overlap"), "members new-arrivals season-sale welcome"),
        (running("containing"), "members welcome"),
        (running("contained"), "new-arrivals"),
    ] {
        let (_, found) = session.send("POST", CAMPAIGNS, json!({"query": query})).await;
        assert_eq!(column(&found["hits"], "campaignId").join(" "), expected, "{query}");
    }
}

#[tokio::test]
async fn a_bad_search_is_refused() {
    let session = Session::admin().await;
    let all = json!({"matchAllQuery": {}});
    for (search, expected) in [
        (json!({}), "400 bad-request"),
        (json!({"query": {"matchAllQuery": {}, "boolQuery": {}}}), "400 bad-request"),
        (json!({"query": term("id", "is", json!(["a", "b"]))}), "400 bad-request"),
        (json!({"query": all, "limit": 0}), "400 bad-request"),
        (json!({"query": term("price", "less", json!([5]))}), "400 unqueryable-field"),
        (json!({"query": all, "sorts": [{"field": "price"}]}), "400 unqueryable-field"),
    ] {
        assert_eq!(refusal(session.send("POST", PRODUCT_SEARCH, search.clone()).await), expected, "{search}");
    }
}

#[tokio::test]
async fn a_repeated_search_sees_a_write() {
    let session = Session::admin().await;
    let query = json!({"boolQuery": {"must": [term("catalogId", "is", json!(["storefront"])), term("categoryId", "is", json!(["tents"]))]}});
    let search = json!({"query": query, "sorts": [{"field": "name", "sortOrder": "desc"}], "limit": 1});
    let first =
        async || session.send("POST", PRODUCT_SEARCH, search.clone()).await.1["hits"][0]["name"].clone();
    assert_eq!(first().await, json!({"default": "Tarn Two-Person Tent"}));
    session
        .send("PATCH", "product/products/v1/products/SKU-00005", json!({"name": {"default": "Zenith"}}))
        .await;
    assert_eq!(first().await, json!({"default": "Zenith"}));
}

#[tokio::test]
async fn a_product_has_only_the_types_whose_flags_are_set() {
    let session = Session::admin().await;
    for (kind, total) in [("item", 299), ("master", 1), ("variant", 3), ("set", 0)] {
        let search = json!({"query": term("type", "is", json!([kind]))});
        assert_eq!(session.send("POST", PRODUCT_SEARCH, search).await.1["total"], total, "{kind}");
    }
}
