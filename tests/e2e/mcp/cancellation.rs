//! Stopping a run: by the protocol's cancellation, and by `action: "cancel"`.

use scapi_demo::{Effect, Fault};
use serde_json::json;

use super::{READ, STDIO, mcp, read_then_write, writes};
use crate::support::{Client, EVERY_WAY, World, descendants, eventually, execution, is_alive, is_reply};

#[test]
fn cancellation_stops_the_worker_and_its_request_and_gets_no_reply() {
    for way in EVERY_WAY {
        let world = World::new();
        world.tenant.inject(Fault::new(Effect::Stall).times(1));
        let mut command = mcp(&world);
        command.args(["--timeout", "10m"]);
        let mut client = Client::connect(command, way);
        let id = client.begin("tools/call", execution(&read_then_write()));
        eventually("the read arrives", || world.tenant.api_requests().len() == 1);
        let before = descendants(client.server_id());
        client.cancel(id);
        eventually("the request is aborted", || world.tenant.abandoned() == 1);
        eventually("the worker is gone", || before.iter().any(|(id, _)| !is_alive(*id)));

        assert_eq!(client.execute(READ)["result"], "SKU-00001");
        assert!(!client.unclaimed.iter().any(|message| is_reply(message, id)), "{:?}", client.unclaimed);
        assert_eq!(writes(&world), 0);
    }
}

#[test]
fn a_search_can_be_cancelled_too() {
    for way in EVERY_WAY {
        let world = World::new();
        world.tenant.inject(Fault::new(Effect::Stall));
        let mut client = Client::connect(mcp(&world), way);
        // Long enough to be parsed on another thread, which the cancellation must reach.
        let code = format!("async () => {:20000}1", "");
        let arguments = json!({ "code": code, "schemas": "live", "skillRead": true });
        let id = client.begin("tools/call", json!({ "name": "scapi_search", "arguments": arguments }));
        eventually("the listing is asked for", || world.tenant.api_requests().len() == 1);
        client.cancel(id);
        eventually("the request is aborted", || world.tenant.abandoned() == 1);
        assert_eq!(client.execute("async () => 1")["result"], 1);
        assert!(client.unclaimed.is_empty(), "{:?}", client.unclaimed);
    }
}

#[test]
fn cancelling_a_finished_run_returns_its_result_while_it_is_remembered() {
    let world = World::new();
    let mut client = Client::connect(mcp(&world), STDIO);
    let first = client.execute(READ);
    for _ in 0..49 {
        client.execute("async () => 1");
    }
    assert_eq!(client.cancel_execution(&first["executionId"]), first);
    client.execute("async () => 1");
    assert_eq!(client.cancel_execution(&first["executionId"])["code"], "SCAPI_EXECUTION_NOT_FOUND");
}

#[test]
fn cancel_takes_an_id_and_nothing_else() {
    let world = World::new();
    let mut client = Client::connect(mcp(&world), STDIO);
    let id = client.execute("async () => 1")["executionId"].clone();
    for mut arguments in
        [json!({}), json!({ "executionId": "last" }), json!({ "executionId": id, "code": READ })]
    {
        (arguments["action"], arguments["skillRead"]) = (json!("cancel"), json!(true));
        assert_eq!(client.call("scapi_execute", arguments)["code"], "SCAPI_CANCEL_ARGUMENT_INVALID");
    }
    let strict =
        json!({ "action": "cancel", "executionId": id, "skillRead": true, "code": null, "input": null });
    assert_eq!(client.call("scapi_execute", strict)["result"], 1);
    let filled = json!({
        "action": "cancel", "executionId": id, "skillRead": true, "code": "", "input": {}, "dryRun": false,
        "instanceName": "", "toolCallId": "call_1",
    });
    assert_eq!(client.call("scapi_execute", filled)["result"], 1);
    let unread = client.call("scapi_execute", json!({ "action": "cancel", "executionId": id }));
    assert_eq!(unread["code"], "SCAPI_SKILL_REQUIRED");
}

#[test]
fn a_signal_lets_a_write_in_flight_finish_and_its_caller_hears_of_it() {
    for way in EVERY_WAY {
        let world = World::new();
        world.tenant.inject(Fault::new(Effect::Delay(std::time::Duration::from_secs(1))));
        let mut client = Client::connect(mcp(&world), way);
        let id = client.begin("tools/call", execution(super::THREE_WRITES));
        eventually("the write arrives", || writes(&world) == 1);
        let server = nix::unistd::Pid::from_raw(client.server_id() as i32);
        nix::sys::signal::kill(server, nix::sys::signal::SIGTERM).unwrap();
        let last = crate::support::envelope(&client.reply(id)["result"]);
        assert_eq!((&last["status"], writes(&world)), (&json!("cancelled"), 1));
        assert_eq!(last["writes"], json!({ "ok": 1, "failed": 0, "unknown": 0, "notSent": 0 }));
    }
}
