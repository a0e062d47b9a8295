//! The confinement as users meet it: `doctor`, `--require-sandbox` and `--jitless`.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

use scapi_demo::{Effect, Fault};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use serde_json::{Value, json};

use super::{assert_has, columns, items, program, text};
use crate::support::{Client, World, descendants, eventually, execution, finish, skip_without_root};

/// The executable on a system whose kernel lacks this call.
fn lacking(world: &World, calls: &[libc::c_long]) -> Command {
    let rules = calls.iter().map(|call| (*call, Vec::new())).collect();
    let absent = SeccompAction::Errno(libc::ENOSYS as u32);
    let filter =
        SeccompFilter::new(rules, SeccompAction::Allow, absent, std::env::consts::ARCH.try_into().unwrap());
    let filter: BpfProgram = filter.unwrap().try_into().unwrap();
    let mut command = world.command();
    #[expect(unsafe_code, reason = "a filter for the child alone can only be set between fork and exec")]
    // SAFETY: applying a compiled filter makes two system calls, and allocates nothing.
    unsafe {
        command.pre_exec(move || {
            seccompiler::apply_filter(&filter).map_err(|_| std::io::Error::last_os_error())
        });
    }
    command
}

fn is_active(findings: &Value, name: &str) -> bool {
    items(&findings["worker"]["layers"]).iter().find(|layer| layer["name"] == name).unwrap()["active"] == true
}

/// Leaves `body` waiting on a read that is never answered, and returns the server's processes. The
/// fork server is the first.
pub fn hold(world: &World, client: &mut Client, body: &str) -> Vec<u32> {
    world.tenant.inject(Fault::new(Effect::Stall).path("/HELD"));
    client.begin("tools/call", execution(&program(&format!(r#"{body}; await read("HELD")"#))));
    eventually("the program waits", || world.tenant.requests().iter().any(|it| it.path.ends_with("/HELD")));
    descendants(client.server_id()).into_iter().map(|(id, _)| id).collect()
}

/// A worker is not dumpable, so only root may look into it.
pub fn may_inspect_workers() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let capabilities = status.lines().find_map(|line| line.strip_prefix("CapEff:\t")).unwrap();
    const CAP_SYS_PTRACE: u64 = 1 << 19;
    let may = u64::from_str_radix(capabilities, 16).unwrap() & CAP_SYS_PTRACE != 0;
    if !may {
        skip_without_root("looking into a worker");
    }
    may
}

#[test]
fn the_kernel_agrees_with_the_layers_that_doctor_reports() {
    let world = World::new();
    let findings = world.run(&["doctor", "--json"]).json();
    assert_eq!(
        columns(&findings["worker"]["layers"], ["name"]),
        json!([["process"], ["rlimits"], ["privileges"], ["landlock"], ["seccomp"]])
    );
    assert!(["rlimits", "privileges", "seccomp"].iter().all(|name| is_active(&findings, name)), "{findings}");
    let strict = world.run(&["--require-sandbox", "-e", "1"]);
    assert_eq!(strict.code == Some(0), is_active(&findings, "landlock"), "{strict:?}");

    let mut client = Client::serve(world.command(), &[]);
    let worker = hold(&world, &mut client, "")[1];
    let marks = ["Seccomp:\t2", "NoNewPrivs:\t1", "CapEff:\t0000000000000000"];
    eventually("every thread is confined", || {
        let mut threads = fs::read_dir(format!("/proc/{worker}/task")).unwrap();
        threads.all(|thread| {
            let status = fs::read_to_string(thread.unwrap().path().join("status")).unwrap();
            marks.iter().all(|mark| status.contains(mark))
        })
    });
}

#[test]
fn a_missing_layer_is_a_warning_and_with_require_sandbox_an_error() {
    let code = program(r#"return codeOf(read("SKU-00001"))"#);
    for (layer, call) in [("landlock", libc::SYS_landlock_create_ruleset), ("privileges", libc::SYS_capset)] {
        let world = World::new();
        let run = |arguments: &[&str]| finish(lacking(&world, &[call]).args(arguments));
        let lack = format!("The sandbox lacks {layer}");

        let refused = run(&["--require-sandbox", "--json", "-e", &code]);
        assert_eq!((refused.code, &refused.json()["code"]), (Some(2), &json!("SCAPI_WORKER_UNRESTRICTED")));
        assert_has(text(&refused.json()["error"]), &lack);
        let mut client = Client::serve(lacking(&world, &[call]), &["--require-sandbox"]);
        assert_eq!(client.execute(&code)["code"], "SCAPI_WORKER_UNRESTRICTED");
        assert_eq!(world.tenant.requests().len(), 0);

        let warned = run(&["-e", &code]);
        assert_eq!(warned.stdout, "200\n");
        assert_has(&warned.stderr, &format!("warning: {lack}"));
        let (lenient, strict) = (run(&["doctor"]), run(&["doctor", "--require-sandbox"]));
        assert_eq!((lenient.code, strict.code), (Some(0), Some(2)));
        assert_has(&lenient.stdout, &format!("warning: {lack}"));
        assert_has(&strict.stdout, &format!("error: SCAPI_WORKER_UNRESTRICTED: {lack}"));
    }
}

#[test]
fn no_program_runs_where_the_kernel_denies_neither_files_nor_sockets() {
    let world = World::new();
    let calls = [libc::SYS_landlock_create_ruleset, libc::SYS_seccomp];
    let run = |flags: &[&str]| finish(lacking(&world, &calls).args(flags).args(["-e", "6 * 7"]));
    let refused = run(&[]);
    assert_eq!((refused.code, refused.stdout.as_str()), (Some(2), ""));
    assert_has(&refused.stderr, "--allow-unconfined");
    assert_eq!(run(&["--allow-unconfined"]).stdout, "42\n");
}

#[test]
fn only_a_jitless_worker_has_no_code_but_that_of_files() {
    if !may_inspect_workers() {
        return;
    }
    let generated_code = |flags: &[&str]| {
        let world = World::new();
        let mut client = Client::serve(world.command(), flags);
        let hot = "let sum = 0; for (let i = 0; i < 2e5; i++) sum += /a+b/.test(`aab${i}`)";
        assert_eq!(client.execute(&format!("{hot}; return sum"))["result"], 200_000);
        let processes = hold(&world, &mut client, hot);
        let maps = processes.iter().filter_map(|id| fs::read_to_string(format!("/proc/{id}/maps")).ok());
        let is_generated = |mapping: &&str| {
            let fields: Vec<_> = mapping.split_whitespace().collect();
            let is_from_file =
                fields.get(5).is_some_and(|name| name.starts_with('/') || name.starts_with("[v"));
            fields[1].contains('x') && (fields[1].contains('w') || !is_from_file)
        };
        maps.collect::<String>().lines().filter(is_generated).map(String::from).collect::<Vec<_>>()
    };
    assert_ne!(generated_code(&[]), [""; 0]);
    assert_eq!(generated_code(&["--jitless"]), [""; 0]);
    assert_has(&World::new().run(&["doctor", "--jitless"]).stdout, "no executable memory");
}

/// The executable on the code paths of macOS, with Linux's layers in the place of Seatbelt.
fn as_if_on(world: &World, platform: &str) -> Command {
    let mut command = world.command();
    command.env("SCAPI_TEST_PLATFORM", platform);
    command
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only a debug build has the switch")]
fn the_code_paths_of_macos_run_programs_without_a_warning() {
    let world = World::new();
    let findings = finish(as_if_on(&world, "macos").args(["doctor", "--json", "--require-sandbox"])).json();
    assert_eq!(
        columns(&findings["worker"]["layers"], ["name", "active"]),
        json!([["process", true], ["rlimits", true], ["seatbelt", true]])
    );
    // A contract of the project's own reaches the worker as a file, and not as sealed memory.
    let contract = json!({"openapi": "3.0.3", "info": {"title": "Own", "version": "1"},
        "servers": [{"url": "https://example.com/custom/own/v1"}],
        "paths": {"/things": {"get": {"operationId": "getOwnThings", "responses": {}}}}});
    world.write("own.json", contract.to_string());
    let code = program(
        r#"return [await codeOf(read("SKU-00001")), new Intl.NumberFormat("de").format(1234.5),
            Object.keys(spec.paths).some((path) => path.startsWith("/custom/own/"))]"#,
    );
    let expected = json!([200, "1.234,5", true]);
    let run = finish(as_if_on(&world, "macos").args(["--scapi-schemas", "own.json", "-e", &code]));
    assert_eq!((run.json(), run.stderr.as_str()), (expected.clone(), ""));
    let mut client = Client::serve(as_if_on(&world, "macos"), &["--scapi-schemas", "own.json"]);
    for _ in 0..4 {
        assert_eq!(client.execute(&code)["result"], expected);
    }
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only a debug build has the switch")]
fn a_profile_that_denies_nothing_is_found_out_before_any_program_runs() {
    let world = World::new();
    let refused = finish(as_if_on(&world, "macos-without-seatbelt").args(["-e", "6 * 7"]));
    assert_eq!((refused.code, refused.stdout.as_str()), (Some(2), ""));
    assert_has(
        &refused.stderr,
        "lacks seatbelt: opening a file succeeded, binding a socket succeeded, starting a process succeeded",
    );
}
