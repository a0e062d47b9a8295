//! Standard streams that are slow, stalled or full.

use std::io::{Read, Write, read_to_string};
use std::process::Stdio;

use nix::sys::signal::Signal;
use serde_json::Value;

use crate::support::{Process, World, assert_fails, eventually, finish, full_pipe, system_tool};

const LARGE_RESULT: &str = "'x'.repeat(1e6)";
const ENDLESS_LOG: &str = "for (;;) console.log('x'.repeat(1000))";

/// Nothing reads or writes its pipes unless the test does.
fn piped(world: &World, arguments: &[&str]) -> Process {
    let mut command = world.command();
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    Process(command.spawn().unwrap())
}

fn await_first_byte(pipe: Option<&mut impl Read>) {
    pipe.unwrap().read_exact(&mut [0]).unwrap();
}

fn envelope(runner: &mut Process) -> Value {
    serde_json::from_reader(std::io::BufReader::new(runner.0.stdout.take().unwrap())).unwrap()
}

#[test]
fn a_result_that_nobody_reads_does_not_outlast_the_timeout() {
    let world = World::new();
    let mut runner = piped(&world, &["--timeout", "3s", "-e", LARGE_RESULT]);
    assert_eq!(runner.exit_status().code(), Some(4));
    let told = read_to_string(runner.0.stderr.take().unwrap()).unwrap();
    assert!(told.contains("The output is incomplete"), "{told}");
}

#[test]
fn a_result_that_nobody_reads_does_not_outlast_a_signal() {
    let world = World::new();
    let mut runner = piped(&world, &["-e", LARGE_RESULT]);
    await_first_byte(runner.0.stdout.as_mut());
    runner.signal(Signal::SIGINT);
    assert_eq!(runner.exit_status().code(), Some(130));
}

#[test]
fn a_console_that_nobody_reads_holds_up_neither_the_timeout_nor_the_envelope() {
    let world = World::new();
    let mut runner = piped(&world, &["--json", "--timeout", "2s", "-e", ENDLESS_LOG]);
    assert_fails(&envelope(&mut runner), "SCAPI_EXECUTION_TIMEOUT", &["stopped after"]);
    assert_eq!(runner.exit_status().code(), Some(4));
}

#[test]
fn a_console_that_nobody_reads_holds_up_neither_a_signal_nor_the_envelope() {
    let world = World::new();
    let mut runner = piped(&world, &["--json", "-e", ENDLESS_LOG]);
    await_first_byte(runner.0.stderr.as_mut());
    runner.signal(Signal::SIGTERM);
    assert_fails(&envelope(&mut runner), "SCAPI_EXECUTION_CANCELLED", &[]);
    assert_eq!(runner.exit_status().code(), Some(130));
}

#[test]
fn a_debug_log_that_nobody_reads_holds_up_nothing() {
    let world = World::new();
    let (_unread, pipe) = full_pipe();
    let mut command = world.command();
    command.env("SCAPI_LOG", "debug").args(["--json", "-e", "(await scapi.call('getCatalogs')).status"]);
    let mut runner = Process(command.stdout(Stdio::piped()).stderr(pipe).spawn().unwrap());
    await_first_byte(runner.0.stdout.as_mut());
    runner.signal(Signal::SIGTERM);
    assert_eq!(runner.exit_status().code(), Some(0));
}

#[test]
fn a_late_reader_makes_the_program_wait_and_gets_everything_in_order() {
    let world = World::new();
    let code = "const read = () => scapi.call('getCatalogs'); await read();
                for (let n = 0; n < 20000; n++) console.log(String(n).padEnd(999)); await read(); 'end'";
    let (reader, writer) = std::io::pipe().unwrap();
    let spawned =
        world.command().args(["-e", code]).stdout(writer.try_clone().unwrap()).stderr(writer).spawn();
    let mut runner = Process(spawned.unwrap());
    eventually("the program runs", || !world.tenant.api_requests().is_empty());
    // Longer than a reader is given after a timeout or a signal.
    std::thread::sleep(std::time::Duration::from_millis(1500));
    assert_eq!(world.tenant.api_requests().len(), 1);
    let output = read_to_string(reader).unwrap();
    let lines = output.lines().map(str::trim_end).filter(|line| !line.contains("in flight"));
    assert!(lines.eq((0..20000).map(|n| n.to_string()).chain(["\"end\"".into()])));
    assert_eq!(runner.exit_status().code(), Some(0));
}

#[test]
fn a_program_or_input_that_never_ends_does_not_outlast_the_timeout() {
    let world = World::new();
    nix::unistd::mkfifo(&world.project().join("pipe.js"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    for source in [&["-"][..], &["pipe.js"], &["--input", "@-", "-e", "1"]] {
        let mut runner = piped(&world, &[&["--json", "--timeout", "200ms"], source].concat());
        assert_eq!(runner.exit_status().code(), Some(4));
        assert_fails(&envelope(&mut runner), "SCAPI_EXECUTION_TIMEOUT", &["Nothing ran"]);
    }
}

#[test]
fn a_program_that_never_ends_does_not_outlast_a_signal() {
    let world = World::new();
    let mut runner = piped(&world, &["-"]);
    // More than a pipe holds, so the runner is reading by the time that this returns.
    runner.0.stdin.as_mut().unwrap().write_all(&vec![b' '; 1_000_000]).unwrap();
    runner.signal(Signal::SIGTERM);
    assert!(!runner.exit_status().success());
}

#[test]
fn output_that_does_not_fit_is_a_failure_with_a_message() {
    let world = World::new();
    for (script, cause) in [
        (r#"ulimit -f 100; exec "$0" "$@" > result.json"#, "File too large"),
        (r#"exec "$0" "$@" > /dev/full"#, "No space left"),
    ] {
        let mut shell = system_tool("/bin/sh");
        shell.env_clear().env("HOME", world.home()).current_dir(world.project());
        let run = finish(shell.args(["-c", script, env!("CARGO_BIN_EXE_scapi-run"), "-e", LARGE_RESULT]));
        assert!(run.code == Some(1) && run.stderr.contains(cause), "{run:?}");
    }
}
