//! The executable against a tenant that refuses requests. These count, and leave the rates to the simulation.

use std::time::Duration;

use scapi_demo::{Effect, Fault, Options, RateLimit};
use serde_json::{Value, json};

use crate::support::{Client, World, envelope, execution};

const WRITES: usize = 120;
const LIMIT: RateLimit =
    RateLimit { requests: 50, per: Duration::from_secs(1), retry_after: false, status: 429 };

/// Starts the updates of `count` products at once, and gives how many were taken.
pub(super) fn updating(first: usize, count: usize) -> String {
    format!(
        "const update = (_, index) => scapi.call('updateProduct', {{
           params: {{productId: 'SKU-' + String({first} + index).padStart(5, '0')}}, body: {{brand: 'Paced'}} }});
         (await Promise.all(Array.from({{length: {count}}}, update))).filter((response) => response.ok).length"
    )
}

/// Every product has its new brand, and each write was taken once.
#[track_caller]
fn assert_all_landed_once(world: &World) {
    let (store, requests) = (world.tenant.snapshot(), world.tenant.api_requests());
    let products = store["product"].as_object().unwrap().values();
    assert_eq!(products.filter(|product| product["brand"] == "Paced").count(), WRITES);
    assert_eq!(requests.iter().filter(|it| it.method == "PATCH" && it.status == Some(200)).count(), WRITES);
}

/// Unpaced, each of these jobs draws several refusals for each write.
#[track_caller]
fn assert_paced(world: &World) {
    assert_all_landed_once(world);
    let refused = world.tenant.refused_count();
    assert!(refused < WRITES, "{refused} were refused");
}

fn plan_and_apply(world: &World, before_applying: impl FnOnce()) -> Value {
    let planned = world.run(&["plan", "--json", "-e", &updating(1, WRITES)]).json();
    before_applying();
    let plan = planned["planId"].as_str().unwrap();
    world.run(&["apply", plan, "--yes", "--json", "--max-concurrency", "128"]).json()
}

#[test]
fn a_plain_run_at_the_highest_concurrency_loses_no_write() {
    for retry_after in [false, true] {
        let world = World::with(Options {
            rate_limit: Some(RateLimit { retry_after, ..LIMIT }),
            ..Options::default()
        });
        let ended = world.execute_with(&["--max-concurrency", "1024"], &updating(1, WRITES));
        assert_eq!(ended["result"], WRITES, "{}", ended["error"]);
        assert_paced(&world);
    }
}

#[test]
fn an_apply_loses_no_write_to_a_limit_or_to_shed_load() {
    for status in [429, 503] {
        let world = World::with(Options { load_headers: status == 503, ..Options::default() });
        let applied =
            plan_and_apply(&world, || world.tenant.set_rate_limit(Some(RateLimit { status, ..LIMIT })));
        assert_eq!(applied["summary"]["applied"], WRITES, "{applied}");
        assert_paced(&world);
    }
}

/// Dozens of writes wait when the quota ends. If each used up a probe and then proved too stale to send, the apply would
/// never learn that the tenant is back.
#[test]
fn an_apply_outlasts_a_quota_that_ends_between_its_reads_and_its_writes() {
    let world = World::new();
    let planned = world.run(&["plan", "--json", "-e", &updating(1, 280)]).json();
    world.tenant.set_latency(Some(Duration::from_millis(300)..Duration::from_millis(301)));
    world.tenant.set_rate_limit(Some(RateLimit { requests: 400, per: Duration::from_secs(12), ..LIMIT }));
    let plan = planned["planId"].as_str().unwrap();
    let applied = world.run(&["apply", plan, "--yes", "--json", "--max-concurrency", "128"]).json();
    assert_eq!(applied["summary"]["applied"], 280, "{}", applied["stoppedBy"]);
}

#[test]
fn the_runs_of_one_server_share_a_pace() {
    let world = World::with(Options { rate_limit: Some(LIMIT), ..Options::default() });
    let mut client = Client::serve(world.command(), &["--max-calls", "40", "--max-concurrency", "40"]);
    let calls = [1, 41, 81].map(|first| client.begin("tools/call", execution(&updating(first, 40))));
    for call in calls {
        let ended = envelope(&client.reply(call)["result"]);
        assert_eq!(ended["result"], 40, "{ended}");
    }
    assert_paced(&world);
}

#[test]
fn one_stray_refusal_costs_one_request() {
    let world = World::new();
    world.tenant.inject(Fault::new(Effect::status(429, "")).method("PATCH").after(10).times(1));
    assert_eq!(world.result(&updating(1, WRITES)), json!(WRITES));
    assert_all_landed_once(&world);
    assert_eq!(world.tenant.api_requests().len(), 2 * WRITES + 1);
}

#[test]
fn an_apply_goes_on_after_an_outage() {
    let world = World::new();
    let outage = Fault::new(Effect::HtmlError(503)).after(100).times(8);
    let applied = plan_and_apply(&world, || world.tenant.inject(outage));
    assert_eq!(applied["summary"]["applied"], WRITES, "{applied}");
    assert_all_landed_once(&world);
    assert_eq!(world.tenant.api_requests().iter().filter(|it| it.status == Some(503)).count(), 8);
}
