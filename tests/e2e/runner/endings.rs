//! Programs that never return, and processes that die.

use std::collections::HashSet;
use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use scapi_demo::{Effect, Fault};
use serde_json::{Value, json};

use super::WRITE;
use crate::support::{
    Client, Process, World, assert_fails, descendants, envelope, eventually, execution, is_alive, statuses,
};

const READ: &str = "await scapi.call('getCatalogs')";
const DOOMED: [(&str, &str); 4] = [
    ("await new Promise(() => {})", "SCAPI_PROGRAM_STALLED"),
    ("const all = []; for (;;) all.push({text: 'x'.repeat(100) + all.length})", "SCAPI_MEMORY_LIMIT"),
    ("const all = []; for (;;) all.push(new Uint8Array(1 << 24).fill(1))", "SCAPI_MEMORY_LIMIT"),
    ("'x'.repeat(2 ** 28).split('')", "SCAPI_WORKER_CRASHED"),
];

fn processes(parent: u32) -> HashSet<u32> {
    descendants(parent).into_iter().map(|(id, _)| id).collect()
}

fn kill_now(id: u32) {
    kill(Pid::from_raw(id as i32), Signal::SIGKILL).unwrap();
}

fn writes_received(world: &World) -> usize {
    world.tenant.api_requests().iter().filter(|request| request.method == "PATCH").count()
}

/// A runner whose write has reached the tenant, which will never answer it.
fn stalled_runner(world: &World) -> Process {
    world.tenant.inject(Fault::new(Effect::Stall).method("PATCH"));
    let runner = world
        .command()
        .args(["--json", "-e", &format!("{READ}; {WRITE}")])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("the write arrives", || writes_received(world) == 1);
    Process(runner)
}

fn output(runner: &mut Process) -> (Option<i32>, Value) {
    let envelope = serde_json::from_reader(runner.0.stdout.take().unwrap()).unwrap();
    (runner.exit_status().code(), envelope)
}

#[test]
fn each_bad_ending_has_its_code_lists_its_requests_and_spares_the_run_beside_it() {
    let world = World::new();
    let mut client = Client::serve(world.command(), &["--timeout", "5m", "--max-calls", "100000"]);
    // It goes on until the test writes the brand, so it is running through every ending.
    let neighbour =
        "const read = () => scapi.call('product/products/getProduct', {params: {productId: 'SKU-00001'}});
                     while ((await read()).data.brand !== 'Acme') await sleep(100); 'undisturbed'";
    let neighbour = client.begin("tools/call", execution(neighbour));
    eventually("the neighbour runs", || !world.tenant.api_requests().is_empty());
    for (code, expected) in DOOMED {
        let ended = client.execute(&format!("{READ}; {code}"));
        assert_fails(&ended, expected, &[]);
        assert_eq!(statuses(&ended), ["completed"], "{code}");
    }
    client.execute(WRITE);
    assert_eq!(envelope(&client.reply(neighbour)["result"])["result"], "undisturbed");
    let spares =
        scapi_engine::Options::new(Default::default(), scapi_engine::Limits::ASSISTANT).spare_workers;
    eventually("only the fork server and its spares are left", || {
        processes(client.server_id()).len() <= 1 + spares
    });
}

#[test]
fn an_endless_loop_is_killed_while_other_runs_go_on() {
    let world = World::new();
    let mut client = Client::serve(world.command(), &["--timeout", "4s"]);
    let endless = client.begin("tools/call", execution(&format!("{READ}; for (;;) {{}}")));
    eventually("the loop starts", || world.tenant.api_requests().len() == 1);
    let before = processes(client.server_id());
    assert_eq!(client.execute("1 + 1")["result"], 2);
    let ended = envelope(&client.reply(endless)["result"]);
    assert_fails(&ended, "SCAPI_EXECUTION_TIMEOUT", &["4s"]);
    assert_eq!(statuses(&ended), ["completed"]);
    eventually("both used workers are gone", || before.iter().filter(|id| !is_alive(**id)).count() >= 2);
}

#[test]
fn a_killed_worker_ends_only_its_own_run() {
    let world = World::new();
    let mut runner = stalled_runner(&world);
    let family = descendants(runner.0.id());
    let [_fork_server, (worker, _)] = family[..] else { panic!("{family:?}") };
    kill_now(worker);
    let (exit, ended) = output(&mut runner);
    assert_fails(&ended, "SCAPI_EXECUTION_EXITED", &["SIGKILL", "do not repeat"]);
    assert_eq!((exit, statuses(&ended)), (Some(1), vec!["completed", "unknown"]));
    eventually("no process is left", || family.iter().all(|(id, _)| !is_alive(*id)));
}

#[test]
fn a_server_outlives_its_spare_workers_and_its_fork_server() {
    let world = World::new();
    let mut client = Client::serve(world.command(), &[]);
    for victims in [1.., 0..] {
        assert_eq!(client.execute("'before'")["result"], "before");
        eventually("spares are waiting", || descendants(client.server_id()).len() > 1);
        let family = descendants(client.server_id());
        // The last used worker may be gone by now.
        for (id, _) in &family[victims.clone()] {
            let _ = kill(Pid::from_raw(*id as i32), Signal::SIGKILL);
        }
        // A process shows as dead while its other threads still hold its socket open.
        let threads = |id: &u32| std::fs::read_dir(format!("/proc/{id}/task")).map_or(0, Iterator::count);
        eventually("they are gone", || {
            family[victims.clone()].iter().all(|(id, _)| !is_alive(*id) && threads(id) < 2)
        });
        assert_eq!(client.execute("'after'")["result"], "after");
    }
}

#[test]
fn a_first_interrupt_lets_the_writes_in_flight_finish_and_sends_no_more() {
    let world = World::new();
    world.tenant.inject(Fault::new(Effect::Delay(Duration::from_secs(2))).method("PATCH"));
    let mut command = world.command();
    command.args(["-e", &format!("{WRITE}; {WRITE}")]).stderr(Stdio::piped());
    let mut runner = Process(command.spawn().unwrap());
    eventually("the write arrives", || writes_received(&world) == 1);
    runner.signal(Signal::SIGTERM);
    let told = std::io::read_to_string(runner.0.stderr.take().unwrap()).unwrap();
    assert!(told.contains("for 1 write in flight") && told.ends_with("1 write: 1 ok.\n"), "{told}");
    assert_eq!((runner.exit_status().code(), writes_received(&world)), (Some(130), 1));
}

#[test]
fn a_second_interrupt_aborts_the_requests_and_still_reports_them() {
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        let world = World::new();
        let mut runner = stalled_runner(&world);
        let family = processes(runner.0.id());
        eventually("the runner ends", || {
            runner.signal(signal);
            !is_alive(runner.0.id())
        });
        let (exit, ended) = output(&mut runner);
        assert_fails(&ended, "SCAPI_EXECUTION_CANCELLED", &[]);
        assert_eq!(
            (exit, &ended["status"], statuses(&ended)),
            (Some(130), &json!("cancelled"), vec!["completed", "unknown"])
        );
        eventually("the request is abandoned", || world.tenant.abandoned() == 1);
        eventually("no process is left", || family.iter().all(|id| !is_alive(*id)));
    }
}

#[test]
fn a_timeout_aborts_the_requests_in_flight() {
    let world = World::new();
    world.tenant.inject(Fault::new(Effect::Delay(Duration::from_secs(3600))));
    let ended = world.execute_with(
        &["--timeout", "4s", "--max-concurrency", "2"],
        "await Promise.all([1, 2, 3].map(() => scapi.call('getCatalogs')))",
    );
    assert_fails(&ended, "SCAPI_EXECUTION_TIMEOUT", &[]);
    assert_eq!(statuses(&ended), ["unknown", "unknown", "not_sent"]);
    eventually("both are abandoned", || world.tenant.abandoned() == 2);
}

#[test]
fn no_worker_outlives_a_parent_that_is_killed() {
    let world = World::new();
    let runner = Process(world.command().args(["-e", &format!("{READ}; for (;;) {{}}")]).spawn().unwrap());
    eventually("the program runs", || world.tenant.api_requests().len() == 1);
    let family = processes(runner.0.id());
    assert_eq!(family.len(), 2);
    kill_now(runner.0.id());
    eventually("no process is left", || family.iter().all(|id| !is_alive(*id)));
}
