use std::time::{Duration, Instant};

use scapi_demo::{Options, RateLimit};
use serde_json::json;

use crate::client::*;

const HOUR: Duration = Duration::from_secs(3600);

#[tokio::test]
async fn the_load_rises_to_the_limit_and_a_refused_write_changes_nothing() {
    let rate_limit = Some(RateLimit { requests: 10, per: HOUR, retry_after: true, status: 429 });
    let session = Session::admin_with(Options { rate_limit, load_headers: true, ..Options::default() }).await;
    let mut seen = Vec::new();
    for number in 1..=11 {
        let response = session.with_body("PATCH", PRODUCT, json!({"c_number": number})).send().await.unwrap();
        let load_status = response.headers().get("sfdc_load_status").map_or("-", |it| it.to_str().unwrap());
        seen.push(format!("{} {} {load_status}", response.status().as_u16(), header(&response, "sfdc_load")));
        if number == 11 {
            assert!((3000..=3600).contains(&header(&response, "retry-after").parse::<u32>().unwrap()));
        }
    }
    assert_eq!(seen[8..], ["200 72 -", "200 81 WARN", "429 90 THROTTLE"]);
    assert_eq!(read(&session.tenant, PRODUCT)["c_number"], 10);
    assert_eq!((session.tenant.refused_count(), session.tenant.api_requests().len()), (1, 11));
}

#[tokio::test]
async fn a_limit_may_refuse_without_saying_when_to_retry() {
    let rate_limit = Some(RateLimit { requests: 0, per: HOUR, retry_after: false, status: 503 });
    let session = Session::admin_with(Options { rate_limit, ..Options::default() }).await;
    let response = session.request("GET", PRODUCT).send().await.unwrap();
    assert_eq!(response.status(), 503);
    assert!(!["retry-after", "sfdc_load"].iter().any(|name| response.headers().contains_key(*name)));
}

#[tokio::test]
async fn requests_that_latency_spreads_out_stay_within_the_limit() {
    let latency = Duration::from_millis(40);
    let rate_limit = Some(RateLimit { requests: 1, per: latency / 2, retry_after: false, status: 429 });
    let options = Options { rate_limit, latency: Some(latency..latency * 2), ..Options::default() };
    let (session, start) = (Session::admin_with(options).await, Instant::now());
    for _ in 0..3 {
        assert_eq!(session.get(PRODUCT).await.0, 200);
    }
    assert!(start.elapsed() >= latency * 3);
}
