//! A server that misbehaves gives a clear code, in bounded time and memory, and gets no write twice.

use std::time::Duration;

use scapi_demo::{Effect, Fault, Options, Tenant};
use serde_json::{Value, json};

use super::{assert_has, columns, program, text, transcript, writes_received};
use crate::support::{Client, World, eventually, memory_kib};

const READ: &str = r#"return (await read("SKU-00001")).status"#;
const WRITE: &str = r#"return (await update("SKU-00001", {brand: "Acme"})).status"#;
const GUEST_READ: &str =
    r#"await scapi.call("product/shopper-products/getProduct", {params: {id: "SKU-00001"}})"#;
const BOMB_BYTES: usize = 1 << 30;
/// Far above what the server needs, and far below what a fault offers it.
const MAX_PEAK_KIB: usize = 200 * 1024;

fn assert_bounded_and_well(world: &World, client: &mut Client) {
    eventually("the request is let go", || world.tenant.in_flight() == 0);
    if cfg!(target_os = "linux") {
        let peak = memory_kib(client.server_id(), "VmHWM");
        assert!(peak < MAX_PEAK_KIB, "{peak} KiB");
    }
    world.tenant.clear_faults();
    assert_eq!(client.execute(&program(READ))["result"], 200);
}

/// Meets the fault with a read and with a write. `status` is how far each is known to have got.
fn check(effect: Effect, code: &str, status: &str) {
    let world = World::new();
    let timeout = if code == "SCAPI_EXECUTION_TIMEOUT" {
        "4s"
    } else if code == "SCAPI_NETWORK_ERROR" {
        "3s"
    } else {
        "30s"
    };
    let mut client = Client::serve(world.command(), &["--timeout", timeout, "--no-undo"]);
    let is_redirect = code == "SCAPI_REDIRECT_REFUSED";
    world.tenant.inject(Fault::new(effect));
    let [read, write] = [READ, WRITE].map(|body| client.execute(&program(body)));
    for envelope in [&read, &write] {
        assert_eq!(envelope["code"], code, "{envelope}");
        assert_eq!(columns(&envelope["operations"], ["status"]), json!([[status]]));
    }
    assert_has(
        text(&write["hint"]),
        if is_redirect { "refused the 1 write" } else { "This run sent 1 write: do not repeat it." },
    );
    let reads = world.tenant.api_requests().len() - 1;
    assert_eq!(
        (reads > 1, writes_received(&world).len()),
        (code == "SCAPI_NETWORK_ERROR", 1),
        "only a broken read is repeated"
    );
    assert_bounded_and_well(&world, &mut client);

    let recorded = || transcript(&world, &write["executionId"]);
    eventually("the journal is closed", || recorded()["status"] == "failed");
    assert_eq!(columns(&recorded()["calls"], ["status", "attempts"]), json!([[status, 1]]));
}

#[test]
fn a_stall() {
    check(Effect::Stall, "SCAPI_EXECUTION_TIMEOUT", "unknown");
}

#[test]
fn a_slow_drip() {
    check(Effect::Drip(Duration::from_millis(100)), "SCAPI_EXECUTION_TIMEOUT", "completed");
}

#[test]
fn a_reset_before_the_answer() {
    check(Effect::Reset, "SCAPI_NETWORK_ERROR", "unknown");
}

#[test]
fn a_reset_in_the_middle_of_the_body() {
    check(Effect::ResetMidBody, "SCAPI_NETWORK_ERROR", "completed");
}

#[test]
fn an_endless_body() {
    check(Effect::EndlessBody, "SCAPI_RESPONSE_TOO_LARGE", "completed");
}

#[test]
fn a_gzip_bomb() {
    check(Effect::GzipBomb(BOMB_BYTES), "SCAPI_RESPONSE_TOO_LARGE", "completed");
}

#[test]
fn a_body_that_only_claims_to_be_gzip() {
    let headers = vec![("content-encoding".into(), "gzip".into())];
    check(
        Effect::Status { status: 200, headers, body: "plain text, after all".into() },
        "SCAPI_NETWORK_ERROR",
        "completed",
    );
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Tenant::start(Options::default()).unwrap();
    check(Effect::Redirect(elsewhere.origin()), "SCAPI_REDIRECT_REFUSED", "completed");
    let headers = vec![("location".into(), elsewhere.origin())];
    check(
        Effect::Status { status: 307, headers, body: String::new() },
        "SCAPI_REDIRECT_REFUSED",
        "completed",
    );
    assert_eq!(elsewhere.request_count(), 0);
}

#[test]
fn a_write_is_not_repeated_when_a_reused_connection_breaks() {
    let world = World::new();
    world.tenant.inject(Fault::new(Effect::Reset).method("DELETE"));
    let envelope = world.execute(&program(r#"await read("SKU-00001"); await remove("SKU-00001")"#));
    assert_eq!(envelope["code"], "SCAPI_NETWORK_ERROR");
    assert_eq!(writes_received(&world).len(), 1);
}

#[test]
fn an_html_error_page_reaches_the_program_as_a_failed_response() {
    for status in [500, 502, 503, 504] {
        let world = World::new();
        world.tenant.inject(Fault::new(Effect::HtmlError(status)).method("PATCH"));
        let response = world.result(&program(r#"return update("SKU-00001", {brand: "Acme"})"#));
        assert_eq!((&response["status"], &response["ok"]), (&status.into(), &Value::Bool(false)));
        assert_has(text(&response["data"]), "<h1>Gateway error</h1>");
        assert_eq!(writes_received(&world).len(), 1);
    }
}

#[test]
fn a_failing_token_endpoint_sends_nothing_and_is_not_remembered() {
    let elsewhere = Tenant::start(Options::default()).unwrap();
    for effect in [
        Effect::HtmlError(502),
        Effect::HtmlError(200),
        Effect::status(200, r#"{"access_token": "two\r\nlines"}"#),
        Effect::Reset,
        Effect::ResetMidBody,
        Effect::EndlessBody,
        Effect::GzipBomb(BOMB_BYTES),
        Effect::Redirect(elsewhere.origin()),
    ] {
        let world = World::new();
        let mut client = Client::serve(world.command(), &["--timeout", "2500ms"]);
        world.tenant.inject(Fault::new(effect).path("/oauth2/"));
        for (body, code) in [(WRITE, "SCAPI_ADMIN_AUTH_FAILED"), (GUEST_READ, "SCAPI_SHOPPER_AUTH_FAILED")] {
            let envelope = client.execute(&program(body));
            assert_eq!(envelope["code"], code, "{envelope}");
            assert_eq!(envelope["operations"][0]["status"], "not_sent");
        }
        assert_eq!(world.tenant.api_requests().len(), 0);
        assert_bounded_and_well(&world, &mut client);
    }
    assert_eq!(elsewhere.request_count(), 0);
}

#[test]
fn a_silent_token_endpoint_is_named_before_the_run_times_out() {
    let world = World::new();
    world.tenant.inject(Fault::new(Effect::Stall).path("/oauth2/"));
    let envelope = Client::serve(world.command(), &[]).execute(&program(WRITE));
    assert_eq!(envelope["code"], "SCAPI_ADMIN_AUTH_FAILED");
    assert_has(text(&envelope["error"]), "did not answer in time");
    assert_eq!(world.tenant.api_requests().len(), 0);
}
