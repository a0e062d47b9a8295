//! How many requests the executable has under way, and what one endpoint's trouble costs the others.

use std::time::Duration;

use scapi_demo::{Effect, Fault, Options};

use super::limited_tenant::updating;
use crate::support::{Client, World, envelope, execution};

const READS: &str = "await Promise.all(Array.from({length: 150}, () => scapi.call('getPriceBooks'))); 1";

/// Its answers take so long that a busy machine adds little to them.
fn distant(tenant_id: &str) -> World {
    let latency = Some(Duration::from_millis(300)..Duration::from_millis(301));
    World::with(Options { tenant_id: tenant_id.into(), latency, ..Options::default() })
}

#[test]
fn a_program_goes_up_to_64_or_on_production_16_unless_a_ceiling_is_given() {
    for (tenant_id, flags, expected) in [
        ("demo_001", &[][..], 17..=64),
        ("demo_prd", &[], 16..=16),
        ("demo_prd", &["--max-concurrency", "20"], 20..=20),
    ] {
        let world = distant(tenant_id);
        assert_eq!(world.execute_with(flags, READS)["result"], 1);
        let peak = world.tenant.peak_concurrency();
        assert!(expected.contains(&peak), "{peak} on {tenant_id} with {flags:?}");
    }
}

#[test]
fn the_programs_of_one_server_share_the_ceiling_of_production() {
    let world = distant("demo_prd");
    let mut client = Client::serve(world.command(), &[]);
    let calls = [(); 4].map(|()| client.begin("tools/call", execution(&READS.replace("150", "30"))));
    for call in calls {
        assert_eq!(envelope(&client.reply(call)["result"])["result"], 1);
    }
    assert_eq!(world.tenant.peak_concurrency(), 16);
}

#[test]
fn an_apply_on_production_goes_up_to_16() {
    let world = distant("demo_prd");
    let planned = world.run(&["plan", "--json", "--max-concurrency", "12", "-e", &updating(1, 60)]).json();
    assert_eq!(world.tenant.peak_concurrency(), 12);
    let applied = world.run(&["apply", planned["planId"].as_str().unwrap(), "--yes", "--json"]).json();
    assert_eq!(applied["summary"]["applied"], 60, "{applied}");
    assert_eq!(world.tenant.peak_concurrency(), 16);
}

#[test]
fn a_tenant_that_warns_of_load_gets_eight_at_once() {
    let world = World::with(Options {
        latency: Some(Duration::from_millis(500)..Duration::from_millis(501)),
        ..Options::default()
    });
    let headers = vec![("sfdc_load_status".into(), "WARN".into())];
    world.tenant.inject(Fault::new(Effect::Status { status: 200, headers, body: "{}".into() }).method("GET"));
    assert_eq!(world.result(&READS.replace("150", "32")), 1);
    assert_eq!(world.tenant.peak_concurrency(), 8);
}

/// With one pace for the tenant, the refusals would close it for a minute, and the run would time out.
#[test]
fn a_family_that_refuses_everything_holds_no_other_back() {
    let world = World::new();
    world.tenant.inject(Fault::new(Effect::retry_after(503, "30")).path("/checkout/"));
    let code = "for (let count = 0; count < 20; count++) scapi.call('getOrders');
                await new Promise((resolve) => setTimeout(resolve, 500));
                for (let count = 0; count < 30; count++) await scapi.call('getCatalogs');
                throw new Error('All were ' + 'read.')";
    let ended = world.execute_with(&["--timeout", "50s"], code);
    assert!(ended.to_string().contains("All were read."), "{ended}");
    let refused = world.tenant.api_requests().iter().filter(|request| request.status == Some(503)).count();
    assert!((5..=8).contains(&refused), "{refused}");
}

#[test]
fn one_break_that_fails_all_writes_under_way_does_not_stop_an_apply() {
    let world = World::new();
    let planned = world.run(&["plan", "--json", "-e", &updating(1, 200)]).json();
    world.tenant.set_latency(Some(Duration::from_millis(300)..Duration::from_millis(301)));
    world.tenant.inject(Fault::new(Effect::Reset).method("PATCH").after(100).times(25));
    let applied = world.run(&["apply", planned["planId"].as_str().unwrap(), "--yes", "--json"]).json();
    assert_eq!(applied["summary"]["applied"], 200, "{applied}");
}
