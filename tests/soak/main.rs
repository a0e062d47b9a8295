//! Keeps one MCP server busy with mixed programs while its workers are killed at random, and checks
//! every answer, then its processes, descriptors and memory. `docs/security.md` has the figures.
//!
//!     cargo test --release --test soak [-- EXECUTIONS [SEED]]
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

#[expect(dead_code, reason = "shared with the end-to-end tests")]
#[path = "../e2e/support/client.rs"]
mod client;
mod family;
#[expect(dead_code, reason = "shared with the end-to-end tests")]
#[path = "../e2e/support/http.rs"]
mod http;
#[path = "../e2e/support/process.rs"]
#[expect(dead_code, reason = "shared with the end-to-end tests")]
mod process;
mod programs;
mod tally;
#[expect(dead_code, reason = "shared with the end-to-end tests")]
#[path = "../e2e/support/world.rs"]
mod world;

use std::collections::HashMap;
use std::time::Instant;

use nix::sys::signal::Signal;

use self::client::{Client, envelope};
use self::family::{Family, Footprint};
use self::process::{eventually, is_alive};
use self::programs::Program;
use self::tally::Tally;
use self::world::World;

/// Calls that are open at once. The server runs eight of them and queues the rest.
const AT_ONCE: usize = 32;
const EXECUTIONS_PER_KILL: usize = 50;
const SAMPLES: usize = 200;
const SPARE_WORKERS: usize = 2;

fn main() {
    let mut arguments =
        std::env::args().skip(1).map(|text| text.parse().expect("EXECUTIONS and SEED are numbers"));
    let (executions, seed): (usize, usize) =
        (arguments.next().unwrap_or(20_000), arguments.next().unwrap_or(1));
    assert!(executions >= SAMPLES, "it takes at least {SAMPLES} executions");

    let world = World::new();
    programs::inject_faults(&world.tenant);
    let mut command = world.command();
    command.env("SFCC_SAFETY_LEVEL", "NO_DELETE");
    let mut client = Client::serve(command, &["--timeout", "5s", "--max-memory-mib", "32"]);
    assert_eq!(client.execute("1")["result"], 1);
    let family = Family::of(client.server_id());
    eventually("it is idle", || family.workers().len() == SPARE_WORKERS && !family.has_open_journal());
    let descriptors_before = family.descriptors();

    let started = Instant::now();
    let (tally, footprints) = drive(&mut client, &family, executions, fastrand::Rng::with_seed(seed as u64));
    println!("\n{executions} executions, {AT_ONCE} at once, seed {seed}, in {:.0?}\n", started.elapsed());
    tally.check_answers();
    tally.check_writes(&world.tenant.api_requests());
    family::check_memory(&footprints);

    // Pooled connections close with the tenant; a leaked one would stay. This run replaces killed spares.
    drop(world.tenant);
    assert_eq!(client.execute("1")["result"], 1);
    eventually("only the spare workers are left", || family.workers().len() == SPARE_WORKERS);
    eventually("no descriptor is left over", || family.descriptors() == descriptors_before);
    println!("Descriptors of the server and the fork server, before and after: {descriptors_before:?}");

    let children = [family.workers(), vec![family.fork_server]].concat();
    client.process().signal(Signal::SIGTERM);
    client.process().exit_status();
    eventually("no process outlives the server", || !children.iter().copied().any(is_alive));
    println!(
        "Processes left: the fork server and {SPARE_WORKERS} spares when idle, none after the server's end"
    );
}

fn drive(
    client: &mut Client,
    family: &Family,
    executions: usize,
    mut random: fastrand::Rng,
) -> (Tally, Vec<Footprint>) {
    let (mut tally, mut footprints, mut open) = (Tally::default(), Vec::new(), HashMap::new());
    // Apart from `random`, whose use depends on timing, so that a seed fixes the programs.
    let mut mix = random.fork();
    let mut programs = (0..executions).map(|number| Program::choose(number, &mut mix));
    for answered in 1..=executions {
        for program in programs.by_ref().take(AT_ONCE - open.len()) {
            open.insert(client.begin("tools/call", program.call.clone()), program);
        }
        if random.usize(..EXECUTIONS_PER_KILL) == 0 {
            tally.kills += usize::from(family.kill_a_worker(&mut random));
        }
        let reply = client.receive(|_| true);
        let program = reply["id"].as_u64().and_then(|id| open.remove(&id));
        tally.record(
            &program.unwrap_or_else(|| panic!("it answers no open call: {reply}")),
            &envelope(&reply["result"]),
        );
        if answered % (executions / SAMPLES) == 0 {
            footprints.push(family.footprint());
        }
        if answered % (executions / 10) == 0 {
            eprintln!("{answered} of {executions}");
        }
    }
    (tally, footprints)
}
