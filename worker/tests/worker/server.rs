//! The fork server's promises about processes and descriptors.

use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use scapi_protocol::FromWorker;
use scapi_protocol::control::{Kind, Message, Settings};

use crate::support::{Answer, HOST, Program, SETTINGS, Server, Worker};

fn pid(server: &Server) -> Pid {
    Pid::from_raw(server.process.id() as i32)
}

/// A worker that is in an endless loop, so it can't notice its socket closing.
fn busy_worker(server: &mut Server) -> Worker {
    let mut worker = server.spawn();
    worker.start(&Program::new("async () => { console.log('busy'); for (;;); }"));
    assert!(matches!(worker.receive(), Some((FromWorker::Log(_), _))));
    worker
}

#[test]
fn it_kills_one_worker_and_relays_each_ending() {
    let mut server = Server::start(SETTINGS);
    let (busy, mut other) = (busy_worker(&mut server), server.spawn());
    server.order(&busy, Kind::Kill);
    assert_eq!(server.next_message(), Message { worker: busy.id, kind: Kind::Signalled(libc::SIGKILL) });
    server.order(&busy, Kind::Kill);
    assert_eq!(other.run(&Program::new("async () => 1"), |_, _| Answer::Silence).value(), 1);
    drop(other.socket);
    assert_eq!(server.next_message(), Message { worker: other.id, kind: Kind::Exited(0) });
}

#[test]
fn a_frozen_worker_carries_on_when_thawed() {
    let mut server = Server::start(SETTINGS);
    let mut worker = server.spawn();
    worker.start(&Program::new(
        "async () => { setTimeout(() => {}, 1e6); return (await scapi.request({})).data }",
    ));
    let Some((FromWorker::Call(call), _)) = worker.receive() else { panic!("no call") };
    server.order(&worker, Kind::Freeze);
    // Orders are obeyed in turn, so the freeze is done once another worker is up.
    server.spawn();
    worker.answer(call.id, Answer::Http(200, "7".into()));
    let mut socket =
        [nix::poll::PollFd::new(std::os::fd::AsFd::as_fd(&worker.socket), nix::poll::PollFlags::POLLIN)];
    assert_eq!(nix::poll::poll(&mut socket, 100_u8), Ok(0));
    server.order(&worker, Kind::Thaw);
    assert_eq!(worker.finish(|_, _| Answer::Silence).value(), 7);
}

#[test]
fn closing_the_control_socket_ends_every_worker() {
    let mut server = Server::start(SETTINGS);
    let (mut busy, mut frozen) = (busy_worker(&mut server), server.spawn());
    server.order(&frozen, Kind::Freeze);
    server.control.shutdown(std::net::Shutdown::Both).unwrap();
    assert!(server.process.wait().unwrap().success());
    assert!(busy.receive().is_none() && frozen.receive().is_none());
}

#[test]
#[cfg(target_os = "linux")]
fn no_worker_outlives_a_killed_server() {
    let mut server = Server::start(SETTINGS);
    let mut busy = busy_worker(&mut server);
    nix::sys::signal::kill(pid(&server), Signal::SIGKILL).unwrap();
    assert!(busy.receive().is_none());
}

#[test]
fn an_interrupt_of_the_process_group_is_ignored() {
    let mut command = Command::new(HOST);
    command.process_group(0);
    let mut server = Server::start_as(command, SETTINGS);
    let before = server.spawn();
    killpg(pid(&server), Signal::SIGINT).unwrap();
    for mut worker in [before, server.spawn()] {
        assert_eq!(worker.run(&Program::new("async () => 1"), |_, _| Answer::Silence).value(), 1);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_worker_holds_its_own_socket_alone_and_every_thread_is_confined() {
    use std::fs;

    let mut leaky_shell = Command::new("/bin/sh");
    leaky_shell.args(["-c", r#"exec "$0" "$@" 7</dev/null"#, HOST]);
    let mut server = Server::start_as(leaky_shell, SETTINGS);
    let workers = [server.spawn(), server.spawn()];
    let layers = &workers[0].report.layers;
    let names: Vec<_> = layers.iter().map(|layer| layer.name.as_str()).collect();
    assert_eq!(names, ["process", "rlimits", "privileges", "landlock", "seccomp"]);
    assert!(layers.iter().all(|layer| layer.active || layer.name == "landlock"), "{layers:?}");

    let is_child = |folder: &std::path::PathBuf| {
        fs::read_to_string(folder.join("status"))
            .is_ok_and(|status| status.contains(&format!("PPid:\t{}\n", pid(&server))))
    };
    let children: Vec<_> =
        fs::read_dir("/proc").unwrap().map(|entry| entry.unwrap().path()).filter(is_child).collect();
    assert_eq!(children.len(), 2);
    // A fork would lose any other thread, and keep the locks that it held.
    assert_eq!(fs::read_dir(format!("/proc/{}/task", pid(&server))).unwrap().count(), 1);
    let mut sockets = vec![fs::read_link(format!("/proc/{}/fd/0", pid(&server))).unwrap()];
    for child in children {
        for thread in fs::read_dir(child.join("task")).unwrap() {
            let status = fs::read_to_string(thread.unwrap().path().join("status")).unwrap();
            for line in
                ["Seccomp:\t2", "NoNewPrivs:\t1", "CapPrm:\t0000000000000000", "CapEff:\t0000000000000000"]
            {
                assert!(status.contains(line), "{line} is missing from {status}");
            }
        }
        // Only root may look at the descriptors of a process that is not dumpable.
        let descriptors = fs::read_dir(child.join("fd"));
        assert_eq!(descriptors.is_ok(), nix::unistd::geteuid().is_root());
        let Ok(descriptors) = descriptors else {
            crate::root::skip_without_root("listing a worker's descriptors");
            continue;
        };
        assert_eq!(descriptors.map(|entry| entry.unwrap().file_name()).collect::<Vec<_>>(), ["0", "1", "2"]);
        let socket = fs::read_link(child.join("fd/0")).unwrap();
        assert!(!sockets.contains(&socket));
        sockets.push(socket);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_worker_gets_the_memory_that_the_official_v8_keeps_from_forks() {
    let mut command = Command::new(HOST);
    command.env("KEEP_HEAP_FROM_FORKS", "1");
    let mut server = Server::start_as(command, SETTINGS);
    assert_eq!(server.spawn().run(&Program::new("async () => 1"), |_, _| Answer::Silence).value(), 1);
}

#[test]
fn warm_ups_leave_no_trace_in_a_worker_that_waited() {
    let source =
        "async () => [RegExp.lastMatch, (await scapi.request({})).data, spec.apis.length, Object.keys(spec.paths).every(path =>
        path.startsWith('/product/products/')), (await spec.search('product', {limit: 1})).length]";
    let program = Program::new(source).with(|program| {
        (program.run.api, program.run.max_searches) = (Some("product/products".into()), 1);
    });
    // The least memory is the hardest case for them.
    let mut server = Server::start(Settings { max_memory_mib: 1, ..SETTINGS });
    let workers = [0, 15, 30, 500].map(|wait| (wait, server.spawn()));
    for (wait, mut worker) in workers {
        std::thread::sleep(std::time::Duration::from_millis(wait));
        let outcome = worker.run(&program, |_, _| Answer::Http(200, "7".into()));
        assert_eq!((outcome.payload.as_str(), outcome.calls[0].0.id), (r#"["",7,1,true,1]"#, 1));
    }
}
