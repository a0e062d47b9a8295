use std::time::Duration;

use futures_util::future::join_all;
use scapi_demo::{Effect, Fault, Options};
use serde_json::{Value, json};

use crate::client::*;

async fn until(condition: impl Fn() -> bool) {
    let wait = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait).await.expect("the condition never held");
}

#[tokio::test]
async fn a_fault_takes_the_requests_that_it_selects() {
    let mut session = Session::admin().await;
    session.tenant.inject(Fault::new(Effect::status(500, "")).method("post"));
    session.tenant.inject(Fault::new(Effect::status(502, "")).path("/orders"));
    session.tenant.inject(Fault::new(Effect::retry_after(429, "3")).after(1).one_in(2).times(2));
    session.log_in(&format!("{TENANT_SCOPE} sfcc.products")).await;
    for _ in 0..8 {
        let response = session.request("GET", PRODUCT).send().await.unwrap();
        assert!(response.status() == 200 || header(&response, "retry-after") == "3");
    }
    let statuses: Vec<_> =
        session.tenant.api_requests().iter().filter_map(|request| request.status).collect();
    assert_eq!(statuses, [200, 200, 429, 200, 429, 200, 200, 200]);

    session.tenant.inject(Fault::new(Effect::EchoCredentials(400)).path("/oauth2/"));
    assert_eq!(send(session.grant("").basic_auth("id", Some("secret"))).await.1["basic"], "id:secret");
    session.tenant.clear_faults();
    assert_eq!(send(session.grant("")).await.0, 401);
}

#[tokio::test]
async fn a_broken_delivery_applies_the_write_and_a_replaced_answer_does_not() {
    let session = Session::admin().await;
    for (number, (effect, applied)) in
        [(Effect::Reset, true), (Effect::ResetMidBody, true), (Effect::HtmlError(504), false)]
            .into_iter()
            .enumerate()
    {
        session.tenant.inject(Fault::new(effect.clone()).times(1));
        let response = session.with_body("PATCH", PRODUCT, json!({"c_number": number})).send().await;
        match effect {
            Effect::Reset => assert!(response.is_err()),
            Effect::ResetMidBody => assert!(response.unwrap().bytes().await.is_err()),
            _ => assert!(response.unwrap().text().await.unwrap().starts_with("<!DOCTYPE")),
        }
        assert_eq!(session.get(PRODUCT).await.1["c_number"] == number, applied, "{effect:?}");
    }
    assert_eq!(session.tenant.abandoned(), 0);
}

#[tokio::test]
async fn stalled_requests_are_recorded_overlap_and_count_as_abandoned() {
    let session = Session::admin().await;
    session.tenant.inject(Fault::new(Effect::Stall));
    let requests =
        (0..3).map(|_| session.with_body("PATCH", &format!("{PRODUCT}?c_a=%2C"), json!({"c_b": 1})).send());
    tokio::select! {
        _ = join_all(requests) => panic!("a stalled request ended"),
        () = until(|| session.tenant.in_flight() == 3) => {}
    }
    until(|| session.tenant.abandoned() == 3).await;
    assert_eq!((session.tenant.peak_concurrency(), session.tenant.in_flight()), (3, 0));
    let seen = &session.tenant.api_requests()[2];
    assert_eq!((seen.query.as_str(), seen.json(), seen.status), ("c_a=%2C", json!({"c_b": 1}), None));
}

#[tokio::test]
async fn bodies_drip_inflate_or_never_end() {
    let session = Session::admin().await;
    let answer = async |effect| {
        session.tenant.inject(Fault::new(effect).times(1));
        session.request("GET", "site/sites/v1/sites/RefArch/custom-cartridges").send().await.unwrap()
    };
    for effect in [Effect::Drip(Duration::from_millis(1)), Effect::Delay(Duration::from_millis(1))] {
        let body: Value = serde_json::from_slice(&answer(effect).await.bytes().await.unwrap()).unwrap();
        assert!(body["customCartridges"].is_string());
    }
    assert_eq!(answer(Effect::BodyOfSize(70_001)).await.bytes().await.unwrap().len(), 70_001);
    let inflated = answer(Effect::GzipBomb(1 << 20)).await.text().await.unwrap();
    assert_eq!((inflated.len(), inflated.trim()), ((1 << 20) + 1, "0"));
    assert_eq!(header(&answer(Effect::Redirect("/moved".into())).await, "location"), "/moved");
    assert_eq!(session.tenant.abandoned(), 0);

    let (mut endless, mut read) = (answer(Effect::EndlessBody).await, 0);
    while read < 8 << 20 {
        read += endless.chunk().await.unwrap().unwrap().len();
    }
    drop(endless);
    until(|| session.tenant.abandoned() == 1).await;
}

#[tokio::test]
async fn without_recording_only_counts_are_kept() {
    let session = Session::admin_with(Options { record: false, ..Options::default() }).await;
    assert_eq!(session.get(PRODUCT).await.0, 200);
    assert_eq!((session.tenant.request_count(), session.tenant.tokens_issued()), (2, 1));
    assert!(session.tenant.requests().is_empty() && session.tenant.tokens().is_empty());
}

#[tokio::test]
async fn dropping_the_tenant_ends_its_connections() {
    let session = Session::admin().await;
    session.tenant.inject(Fault::new(Effect::Stall));
    let stalled = tokio::spawn(session.request("GET", PRODUCT).send());
    until(|| session.tenant.in_flight() == 1).await;
    drop(session);
    assert!(stalled.await.unwrap().is_err());
}
