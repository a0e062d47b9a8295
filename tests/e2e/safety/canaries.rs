//! Secrets that could come from nowhere else, and the places where they must not turn up.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use scapi_demo::{Effect, Fault, Options};
use serde_json::json;

use super::sandbox::{hold, may_inspect_workers};
use super::{assert_has, assert_lacks, journal_text, program, text};
use crate::support::{Client, World, descendants, eventually, finish, is_alive};

/// Each secret has characters that JSON, forms and URLs escape, after a start that none does.
const MARK: &str = "canary7Qx";
const ADMIN_SECRET: &str = "canary7Qx-admin/\"+&% é";
const SHOPPER_SECRET: &str = "canary7Qx-shopper/+&%";

/// An Admin read, a guest's read and a write, each shown in every way that a program has.
const SHOW_ALL: &str = r#"const calls = [read("SKU-00001"), update("SKU-00001", {brand: "A"}),
  scapi.call("product/shopper-products/getProduct", {params: {id: "SKU-00001"}})];
const seen = await Promise.all(calls.map((call) => call.catch((error) => ({...error, stack: error.stack}))));
console.log(JSON.stringify(seen));"#;

fn world() -> World {
    let clients = vec![
        scapi_demo::Client::admin("admin", ADMIN_SECRET),
        scapi_demo::Client::private_shopper("shopper", SHOPPER_SECRET),
    ];
    let world = World::with(Options { clients, ..Options::default() });
    world.write(
        "dw.json",
        json!({ "slas-client-id": "shopper", "slas-client-secret": SHOPPER_SECRET }).to_string(),
    );
    world
}

/// One secret comes from the environment, and one from a file.
fn command(world: &World) -> Command {
    let mut command = world.command();
    command.env_remove("SFCC_SLAS_CLIENT_ID").env_remove("SFCC_SLAS_CLIENT_SECRET").env("SCAPI_LOG", "debug");
    command
}

/// The secrets, and every credential that has crossed the wire.
fn canaries(world: &World) -> Vec<String> {
    let mut canaries = vec![MARK.to_owned(), BASE64_STANDARD.encode(format!("shopper:{SHOPPER_SECRET}"))];
    for request in world.tenant.requests() {
        canaries
            .extend(request.header("authorization").and_then(|it| it.split(' ').nth(1)).map(String::from));
    }
    canaries.extend(world.tenant.tokens());
    canaries.sort();
    canaries.dedup();
    canaries
}

/// Every page that a process can read, but for the files of code that it maps. `None` once it is gone.
fn memory(id: u32) -> Option<Vec<u8>> {
    const PAGE: usize = 4096;
    let (file, mut memory, mut piece) =
        (File::open(format!("/proc/{id}/mem")).ok()?, Vec::new(), vec![0; 1 << 20]);
    for mapping in fs::read_to_string(format!("/proc/{id}/maps")).ok()?.lines() {
        let fields: Vec<_> = mapping.split_whitespace().collect();
        let is_code_file =
            fields.get(5).is_some_and(|name| Path::new(name).exists()) && !fields[1].contains('w');
        if !fields[1].starts_with('r') || is_code_file {
            continue;
        }
        let (start, end) = fields[0].split_once('-').unwrap();
        let [start, end] = [start, end].map(|address| u64::from_str_radix(address, 16).unwrap());
        for at in (start..end).step_by(piece.len()) {
            let wanted = piece.len().min((end - at) as usize);
            let length = file.read_at(&mut piece[..wanted], at).unwrap_or_default();
            for page in piece[..length].chunks(PAGE).filter(|page| *page != [0; PAGE]) {
                memory.extend_from_slice(page);
            }
        }
    }
    Some(memory)
}

fn holds(bytes: &[u8], canary: &str) -> bool {
    let wide: Vec<_> = canary.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [canary.as_bytes(), &wide].iter().any(|spelling| memchr::memmem::find(bytes, spelling).is_some())
}

fn descriptors(id: u32) -> Vec<String> {
    let entries = fs::read_dir(format!("/proc/{id}/fd")).unwrap();
    let targets = entries.filter_map(|entry| fs::read_link(entry.ok()?.path()).ok());
    targets.map(|target| target.display().to_string()).collect()
}

#[test]
fn no_secret_is_in_a_worker_or_the_fork_server() {
    if !may_inspect_workers() {
        return;
    }
    let world = world();
    // A descriptor that whoever starts scapi-run leaves open across `exec`.
    let left_open = File::open(world.write(format!("{MARK}.pem"), ADMIN_SECRET)).unwrap();
    let mut command = command(&world);
    #[expect(unsafe_code, reason = "only this child may inherit the descriptor")]
    // SAFETY: `fcntl` is async-signal-safe.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(&mut command, move || {
            Ok(fcntl(&left_open, FcntlArg::F_SETFD(FdFlag::empty())).map(drop)?)
        });
    }
    let mut client = Client::serve(command, &[]);
    let parent = client.server_id();
    world.tenant.inject(Fault::new(Effect::EchoCredentials(200)).path("/SKU-00001"));
    assert_has(text(&client.execute(&program(SHOW_ALL))["logs"][0]), "Bearer [redacted]");

    // The fork server's successor comes from a parent that holds tokens and connections by now.
    let first = descendants(parent);
    kill(Pid::from_raw(first[0].0 as i32), Signal::SIGKILL).unwrap();
    eventually("its workers are gone", || !first.iter().any(|(id, _)| is_alive(*id)));
    let children =
        hold(&world, &mut client, &format!("{SHOW_ALL} globalThis.own = ['planted', 'here'].join('-')"));

    let canaries = canaries(&world);
    let read = |id: u32, part: &str| fs::read(format!("/proc/{id}/{part}")).unwrap();
    let parent_s_memory = memory(parent).unwrap();
    assert!(holds(&read(parent, "environ"), MARK) && descriptors(parent).concat().contains(MARK));
    assert!(holds(&parent_s_memory, MARK) && holds(&parent_s_memory, &world.tenant.tokens()[0]));

    let mut found_the_program = false;
    for &child in &children {
        assert_eq!(read(child, "environ"), b"");
        assert!(!holds(&read(child, "cmdline"), MARK));
        let memory = memory(child).unwrap();
        found_the_program |= holds(&memory, "planted-here");
        assert_eq!(canaries.iter().find(|canary| holds(&memory, canary)), None);
    }
    assert!(found_the_program && children.len() >= 2);

    let mut sockets = descriptors(parent);
    for &child in &children {
        // The pipe takes V8's last words to the debug log.
        eventually("it has its own socket and nothing else", || {
            let mut open = descriptors(child);
            open.retain(|target| target != "/dev/null" && !target.starts_with("pipe:"));
            matches!(&open[..], [socket] if socket.starts_with("socket:") && !sockets.contains(socket))
        });
        sockets.extend(descriptors(child));
    }
}

#[test]
fn no_secret_is_in_any_output_even_when_a_server_echoes_it() {
    let echo = |status, path| Some(Fault::new(Effect::EchoCredentials(status)).path(path));
    let faults =
        [None, echo(200, "/products"), echo(401, "/products"), echo(401, "/oauth2/"), echo(400, "/oauth2/")];
    let returning = program(&format!("{SHOW_ALL} return seen"));
    let throwing =
        program(&format!("{SHOW_ALL} throw new Error(JSON.stringify([seen, await Promise.all(calls)]))"));
    for (index, fault) in faults.into_iter().enumerate() {
        let world = world();
        let echoes = fault.map(|fault| world.tenant.inject(fault)).is_some();
        let method = ["basic", "body"][index % 2];
        let run = |arguments: &[&str]| {
            let run = finish(command(&world).env("SFCC_CLIENT_AUTH_METHOD", method).args(arguments));
            run.stdout + &run.stderr
        };
        let log = world.write("stderr.txt", "");
        let mut server = command(&world);
        server.stderr(File::create(&log).unwrap());
        let mut client = Client::serve(server, &[]);
        let outputs = [
            run(&["-e", &returning]),
            run(&["-e", &throwing]),
            run(&["--json", "--dry-run", "-e", &throwing]),
            run(&["doctor"]),
            run(&["doctor", "--json"]),
            run(&["spec", "sync"]),
            client.execute(&returning).to_string(),
            client.execute(&throwing).to_string(),
            fs::read_to_string(log).unwrap(),
            journal_text(&world),
        ];
        assert_eq!(outputs[0].contains("[redacted]"), echoes, "{}", outputs[0]);
        let (outputs, stored) = (outputs.concat(), stored(&world.home()));
        for canary in canaries(&world) {
            assert_lacks(&outputs, &canary);
            assert!(!holds(&stored, &canary), "{canary} is stored");
        }
    }
}

/// The contents of every file beneath `path`.
fn stored(path: &Path) -> Vec<u8> {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| stored(&entry.unwrap().path())).collect::<Vec<_>>().concat(),
        Err(_) => fs::read(path).unwrap(),
    }
}

#[test]
fn no_secret_is_in_the_error_about_a_broken_file() {
    for (name, content) in [
        ("dw.json", format!(r#"{{"client-secret": "{MARK}" "site-id": "A"}}"#)),
        ("dw.json", format!(r#"{{"client-secret": ["{MARK}"]}}"#)),
        ("dw.json", format!(r#"{{"scapi-base-url": "ftp://admin:{MARK}@127.0.0.1"}}"#)),
        (".env", format!("SFCC_CLIENT_SECRET=\"{MARK}\n")),
        (".env", format!("SFCC_CLIENT_SECRET {MARK}\n")),
    ] {
        let world = World::new();
        world.write(name, content);
        for arguments in [&["-e", "1"][..], &["doctor"]] {
            let run = finish(world.bare_command().env("SCAPI_LOG", "debug").args(arguments));
            let output = run.stdout + &run.stderr;
            assert_has(&output, "SCAPI_CONFIG_INVALID");
            assert_lacks(&output, MARK);
        }
    }
}
