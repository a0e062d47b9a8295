//! The sealed state of `input_required`, and calls that are repeated with it.

use serde_json::{Value, json};

use super::approvals::{Dialogue, action};
use super::{THREE_WRITES, confirming, each, text, writes};
use crate::support::{Client, Era, Transport, World, envelope, execution};

fn paused(world: &World) -> (Client, Dialogue) {
    let mut client = Client::connect(confirming(world), (Transport::Stdio, Era::Stateless));
    let mut params = execution(THREE_WRITES);
    params["arguments"]["input"] = json!({ "a": 1, "b": { "c": 2, "d": 3 } });
    let mut dialogue = Dialogue::begin(&mut client, params);
    dialogue.question(&mut client);
    (client, dialogue)
}

fn code(client: &mut Client, params: Value) -> Value {
    envelope(&client.result("tools/call", params))["code"].clone()
}

#[test]
fn the_question_has_the_documented_form_and_comes_again_until_it_is_answered() {
    let world = World::new();
    let (mut client, dialogue) = paused(&world);
    let asked = &dialogue.asked;
    assert_eq!(asked["resultType"], "input_required");
    assert_eq!(asked["inputRequests"]["approve_1"]["params"]["mode"], "form");
    assert_eq!(asked["_meta"]["status"], "awaiting_confirmation");
    assert_eq!(each(&asked["_meta"]["operations"], "status"), ["awaiting_confirmation"]);

    let mut params = dialogue.repetition(&json!("accept"));
    assert_eq!(&client.result("tools/call", params.clone()), asked);
    params["inputResponses"] = json!({ "approve_2": action("accept") });
    assert_eq!(&client.result("tools/call", params.clone()), asked);
    params.as_object_mut().unwrap().remove("inputResponses");
    assert_eq!(&client.result("tools/call", params), asked);
    assert_eq!(writes(&world), 0);
}

#[test]
fn a_duplicate_answer_gets_the_same_outcome_and_an_old_or_changed_one_is_stale() {
    let world = World::new();
    let (mut client, mut dialogue) = paused(&world);
    let (first, changed) = (dialogue.repetition(&action("accept")), dialogue.repetition(&action("decline")));
    let twins = [client.begin("tools/call", first.clone()), client.begin("tools/call", first.clone())];
    let [one, other] = twins.map(|id| client.reply(id)["result"].clone());
    assert_eq!(one, other);
    assert!(one["inputRequests"]["approve_2"].is_object(), "{one}");
    assert_eq!(code(&mut client, changed), "SCAPI_CONTINUATION_STALE");
    assert_eq!(writes(&world), 1);

    dialogue.asked = one;
    let second = dialogue.repetition(&json!({ "action": "accept", "content": { "approveRestOfRun": true } }));
    let ended = client.result("tools/call", second.clone());
    assert_eq!(envelope(&ended)["result"], json!([200, 200, 200]));
    assert_eq!(client.result("tools/call", second), ended);
    assert_eq!(code(&mut client, first), "SCAPI_CONTINUATION_STALE");
    assert_eq!(writes(&world), 3);
}

#[test]
fn the_state_is_sealed_and_bound_to_the_arguments_and_the_process() {
    let world = World::new();
    let (mut client, dialogue) = paused(&world);
    let good = dialogue.repetition(&action("accept"));
    let state = text(&good["requestState"]);
    let with = |pointer: &str, value: Value| {
        let mut params = good.clone();
        *params.pointer_mut(pointer).unwrap() = value;
        params
    };
    for altered in [state.replacen(".A", ".B", 1), format!("{state}A"), state[..38].into(), String::new()] {
        assert_eq!(code(&mut client, with("/requestState", altered.into())), "SCAPI_CONTINUATION_INVALID");
    }
    let mut stateless = good.clone();
    stateless.as_object_mut().unwrap().remove("requestState");
    assert_eq!(code(&mut client, stateless), "SCAPI_CONTINUATION_INVALID");
    assert_eq!(code(&mut paused(&world).0, good.clone()), "SCAPI_CONTINUATION_INVALID");
    for pointer in ["/arguments/code", "/arguments/input/b/c"] {
        assert_eq!(code(&mut client, with(pointer, "async () => 1".into())), "SCAPI_CONTINUATION_MISMATCH");
    }
    let swapped = with("/arguments/input/b", json!({ "c": 3, "d": 2 }));
    assert_eq!(code(&mut client, swapped), "SCAPI_CONTINUATION_MISMATCH");
    assert_eq!(writes(&world), 0);

    let reordered = with("/arguments/input", json!({ "b": { "d": 3, "c": 2 }, "a": 1 }));
    assert!(client.result("tools/call", reordered)["inputRequests"]["approve_2"].is_object());
    assert_eq!(writes(&world), 1);
}
