//! What a client can make the server hold, and streams that nobody reads.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::json;

use super::skill::URIS;
use super::{STDIO, mcp};
use crate::support::{Client, Era, Process, Transport, World, execution, full_pipe, initialize, memory_kib};

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
fn a_queued_input_takes_at_most_three_times_its_size() {
    let world = World::new();
    let input = json!({ "rows": vec![json!({ "id": "SKU-00001", "price": 19.99 }); 30_000] });
    for way in [STDIO, (Transport::Http, Era::Handshake), (Transport::Http, Era::Stateless)] {
        let mut command = mcp(&world);
        command.args(["--timeout", "10m"]);
        let mut client = Client::connect(command, way);
        // A call reports progress once it is running or queued.
        let mut hold = |tokens: std::ops::Range<usize>, input| {
            for token in tokens.clone() {
                let mut params = execution("async () => sleep(500000)");
                params["arguments"]["input"] = serde_json::Value::clone(input);
                params["_meta"] = json!({ "progressToken": token });
                client.begin("tools/call", params);
            }
            for token in tokens {
                client.receive(|message| message["params"]["progressToken"] == token);
            }
            memory_kib(client.server_id(), "RssAnon") * 1024
        };
        let small = json!(1);
        let before = hold(0..8, &small);
        let grown = hold(8..18, &input).saturating_sub(before);
        assert!(grown <= 3 * 10 * input.to_string().len(), "{grown} bytes");
    }
}

#[test]
fn a_client_that_stops_reading_is_not_read_from_and_loses_no_reply() {
    const REQUESTS: usize = 5000;
    for then_signal in [false, true] {
        let world = World::new();
        let mut server = Process(mcp(&world).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        let (mut input, mut output) =
            (server.0.stdin.take().unwrap(), BufReader::new(server.0.stdout.take().unwrap()));
        let greeting = initialize("2025-11-25", &json!({}));
        writeln!(
            input,
            "{}",
            json!({ "jsonrpc": "2.0", "id": "first", "method": "initialize", "params": greeting })
        )
        .unwrap();
        output.read_line(&mut String::new()).unwrap();

        let written = Arc::new(AtomicUsize::new(0));
        let counter = written.clone();
        let writing = std::thread::spawn(move || {
            for id in 0..REQUESTS {
                let request = json!({ "jsonrpc": "2.0", "id": id, "method": "resources/read", "params": { "uri": URIS[0] } });
                // Padded, so that the pipe itself holds few requests.
                if input.write_all(format!("{:1000}\n", request.to_string()).as_bytes()).is_ok() {
                    counter.fetch_add(1, Ordering::Relaxed);
                }
            }
            input
        });
        let mut taken = 0;
        while taken == 0 || taken != written.load(Ordering::Relaxed) {
            taken = written.load(Ordering::Relaxed);
            std::thread::sleep(Duration::from_millis(300));
        }
        assert!(taken < REQUESTS / 2, "the server took {taken} requests");
        if then_signal {
            server.signal(Signal::SIGTERM);
            assert!(server.exit_status().success());
        } else {
            let replies = output
                .lines()
                .take(REQUESTS)
                .filter(|line| line.as_ref().unwrap().contains("SCAPI code mode"));
            assert_eq!(replies.count(), REQUESTS);
        }
        writing.join().unwrap();
    }
}

#[test]
fn a_full_standard_error_stops_neither_deadlines_nor_signals() {
    let world = World::new();
    let (_unread, errors) = full_pipe();
    let mut command = mcp(&world);
    // The foreign tool draws a warning.
    command.args(["--tools", "scapi_execute,cartridge_deploy", "--timeout", "200ms"]).stderr(errors);
    let mut client = Client::connect(command, STDIO);
    assert_eq!(client.execute("async () => sleep(100000)")["code"], "SCAPI_EXECUTION_TIMEOUT");
    client.process().signal(Signal::SIGTERM);
    assert!(client.process().exit_status().success());
}
