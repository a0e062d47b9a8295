//! Keeps one MCP server busy with mixed programs, plans, applies, undos and tables while its workers are killed at
//! random. It checks every answer, then the server's processes, descriptors, files and memory. `tests/README.md`
//! has the figures.
//!
//!     [SCAPI_SOAK_EXECUTABLE=FILE] cargo test --profile bench --test soak [-- EXECUTIONS [SEED]]
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod changes;
#[expect(dead_code, reason = "shared with the end-to-end tests")]
#[path = "../e2e/support/client.rs"]
mod client;
mod disk;
mod executable;
mod family;
#[expect(dead_code, reason = "shared with the end-to-end tests")]
#[path = "../e2e/support/http.rs"]
mod http;
#[path = "../e2e/support/process.rs"]
#[expect(dead_code, reason = "shared with the end-to-end tests")]
mod process;
mod programs;
mod session;
mod tables;
mod tally;
mod traffic;
#[expect(dead_code, reason = "shared with the end-to-end tests")]
#[path = "../e2e/support/world.rs"]
mod world;
mod writes;

use std::time::Instant;

use nix::sys::signal::Signal;

use self::client::Client;
use self::family::Family;
use self::process::{eventually, is_alive};
use self::session::Session;
use self::traffic::{LANES, SAMPLES, Traffic};
use self::world::World;

/// Long enough for the server's memory to settle within the first quarter.
const FULL_RUN: usize = 600_000;
const SPARE_WORKERS: usize = 2;

fn main() {
    let mut arguments =
        std::env::args().skip(1).map(|text| text.parse().expect("EXECUTIONS and SEED are numbers"));
    let (executions, seed): (usize, usize) =
        (arguments.next().unwrap_or(FULL_RUN), arguments.next().unwrap_or(1));
    assert!(executions >= SAMPLES, "it takes at least {SAMPLES} executions");

    let world = World::new();
    programs::inject_faults(&world.tenant);
    let mut client = start_server(&world);
    assert_eq!(client.execute("1")["result"], 1);
    let family = Family::of(client.server_id());
    eventually("it is idle", || family.workers().len() == SPARE_WORKERS);
    eventually("its first run is recorded", || {
        disk::listed_runs(&world).iter().any(|run| run["status"] == "completed")
    });
    let descriptors_before = family.descriptors();

    let (session, started) = (Session::new(&world, &mut client), Instant::now());
    let footprints = Traffic::new(&session, executions, seed as u64).drive(&family);
    println!("\n{executions} executions, {LANES} at once, seed {seed}, in {:.0?}\n", started.elapsed());
    session.tally.take().check();
    let mut writes = session.writes.take();
    writes.note_arrived(world.tenant.take_requests());
    writes.check();
    eventually("every run is closed", || disk::running_runs(&world) == 0);
    disk::check_nothing_is_left(&world);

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
    family::check_memory(&footprints, executions);
}

fn start_server(world: &World) -> Client {
    for folder in ["in", "out"] {
        std::fs::create_dir(world.project().join(folder)).unwrap();
    }
    let mut command = executable::command(world);
    command.env("SFCC_SAFETY_LEVEL", "NO_DELETE");
    let grants = ["--allow-read", "in", "--allow-write", "out"];
    Client::serve(command, &[["--timeout", "5s", "--max-memory-mib", "32"], grants].concat())
}
