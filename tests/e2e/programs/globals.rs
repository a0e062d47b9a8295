//! The globals that programs take for granted, and those that they can't have.

use serde_json::{Value, json};

use super::FrontEnds;
use crate::support::finish;
use crate::support::node::node_command;

fn lines(envelope: &Value) -> Vec<&str> {
    let logs = envelope["logs"].as_array().unwrap_or_else(|| panic!("no logs: {envelope}"));
    logs.iter().map(|line| line.as_str().unwrap()).collect()
}

#[test]
fn web_globals_intl_and_console_act_as_in_node() {
    let program = include_str!("like_node.js");
    let node = finish(node_command().args(["-e", program]));
    assert_eq!(node.code, Some(0), "{node:?}");
    let ours = lines(&FrontEnds::new().envelope(program)).join("\n");
    let differences: Vec<_> =
        ours.lines().zip(node.stdout.lines()).filter(|(ours, node)| ours != node).collect();
    assert!(differences.is_empty(), "ours, then Node's: {differences:#?}");
    assert_eq!(ours.lines().count(), node.stdout.lines().count());
}

#[test]
fn timers_fire_in_order_and_the_clock_advances() {
    let program = "
        const order = [], start = performance.now();
        const late = new Promise((resolve) => setTimeout(resolve, 30, 'late'));
        clearTimeout(setTimeout(() => order.push('cleared')));
        setTimeout(() => order.push('soon'));
        queueMicrotask(() => order.push('microtask'));
        order.push(await late);
        await new Promise((resolve) => {
          const id = setInterval(() => order.push('tick') === 5 && resolve(clearInterval(id)), 1);
        });
        await sleep(20);
        return [order, performance.now() - start >= 50];";
    assert_eq!(
        FrontEnds::new().result(program),
        json!([["microtask", "soon", "late", "tick", "tick"], true])
    );
}

#[test]
fn random_values_differ_between_runs() {
    let program = "[crypto.randomUUID(), crypto.getRandomValues(new Uint32Array(4)), Math.random()]";
    let mut front_ends = FrontEnds::new();
    let envelopes = [front_ends.envelopes(program), front_ends.envelopes(program)].concat();
    for (index, envelope) in envelopes.iter().enumerate() {
        let result = &envelope["result"];
        assert_eq!(uuid::Uuid::parse_str(result[0].as_str().unwrap()).unwrap().get_version_num(), 4);
        for earlier in &envelopes[..index] {
            assert!((0..3).all(|part| earlier["result"][part] != result[part]), "{earlier} and {envelope}");
        }
    }
}

#[test]
fn small_buffers_survive_hot_code() {
    let program = "
        let length = 0;
        for (let turn = 0; turn < 20_000; turn++) {
          const bytes = crypto.getRandomValues(new Uint8Array(4));
          length += new TextDecoder('latin1').decode(bytes).length + Buffer.from(bytes).toString('hex').length;
        }
        length";
    assert_eq!(FrontEnds::new().result(program), 240_000);
}

#[test]
fn the_console_shows_any_value_within_bounds() {
    let program = "
        const loop = { error: Object.assign(new TypeError('no'), { code: 7 }), get broken() { throw 1; } };
        loop.self = loop;
        console.warn(loop);
        console.error(new Error('outer', { cause: 'inner' }), new URL('https://shop.example'));
        console.info([[[[[[1]]]]]], 'half \\ud83d');
        console.log(new Array(1e6).fill(0));";
    let envelope = FrontEnds::new().envelope(program);
    let lines = lines(&envelope);
    let expected = [
        "{ error: [TypeError: no] { code: 7 }, broken: [Unreadable], self: [Circular] }",
        "Error: outer { cause: 'inner' } URL { 'https://shop.example/' }",
        "[ [ [ [ [ [Array] ] ] ] ] ] half \u{fffd}",
    ];
    assert_eq!(lines[..3], expected);
    assert!(lines[3].len() < 500 && lines[3].contains("... 999900 more items"), "{}", lines[3]);
}

#[test]
fn what_is_missing_names_what_to_use() {
    let mut front_ends = FrontEnds::new();
    for (program, code, hint) in [
        ("await fetch('/products')", "SCAPI_DIRECT_NETWORK_DISABLED", "scapi.request"),
        ("import axios from 'axios';\nreturn 1;", "SCAPI_DIRECT_NETWORK_DISABLED", "scapi.request"),
        ("require('url')", "SCAPI_RUNTIME_RESTRICTED", "URL"),
        ("import { randomUUID } from 'node:crypto';", "SCAPI_RUNTIME_RESTRICTED", "crypto.randomUUID"),
        ("async () => import('fs')", "SCAPI_RUNTIME_RESTRICTED", "`input`"),
        ("process.env.HOME", "SCAPI_RUNTIME_RESTRICTED", "`input`"),
        ("global.cache = {}", "SCAPI_RUNTIME_RESTRICTED", "globalThis"),
        ("dw.system.Site.current", "SCAPI_RUNTIME_RESTRICTED", "scapi.request"),
        ("client.get()", "SCAPI_PROGRAM_ERROR", "scapi, spec"),
        ("spec.operations", "SCAPI_SPEC_UNKNOWN_MEMBER", "spec.paths"),
    ] {
        let envelope = front_ends.failure(program, code, &[hint]);
        assert_eq!(envelope["location"]["line"], 1, "{envelope}");
    }
}

#[test]
fn overwritten_built_ins_change_nothing() {
    let program = "
        const value = { list: [1n, new Set([new Date(0)])], map: new Map([['a', new Error('b')]]), text: 'x\\ud800' };
        const targets = [JSON, Object, Array, Reflect, Math, Number, Object.getPrototypeOf([].values())].concat(
          [Object, Array, String, Function, Map, Set, Date, RegExp].map((type) => type.prototype));
        const members = targets.flatMap((target) => Reflect.ownKeys(target)
          .filter((key) => typeof Object.getOwnPropertyDescriptor(target, key).value === 'function')
          .map((key) => ({ target, key })));
        const broken = () => { throw 'a replaced built-in was called'; };
        if (input.n === OVERWRITE) {
          for (let at = 0; at < members.length; at++) members[at].target[members[at].key] = broken;
          Object.prototype.toJSON = Array.prototype.toJSON = broken;
        }
        console.log('%s', 'text', value);
        const request = { params: { productId: 'SKU-00001' }, body: { brand: value.text } };
        const { data } = await scapi.call('product/products/updateProduct', request);
        return [value, data.brand];";
    let mut front_ends = FrontEnds::new();
    let [clean, overwritten] = ["0", "7"].map(|n| front_ends.envelope(&program.replace("OVERWRITE", n)));
    assert_eq!(clean["result"][1], "x\u{fffd}", "{clean}");
    assert_eq!(
        (&overwritten["result"], &overwritten["logs"]),
        (&clean["result"], &clean["logs"]),
        "{overwritten}"
    );
}

#[test]
fn search_under_demo_says_which_operations_are_not_simulated() {
    let world = crate::support::World::new();
    let code = "for (const id of ['updateProduct', 'createCacheRule']) \
        console.log((await spec.search(id))[0].unsupported ?? 'works')";
    let lines = |flags: &[&str]| {
        let run = crate::support::finish(world.bare_command().args(flags).args(["-e", code]));
        run.stderr.lines().take(2).map(String::from).collect::<Vec<_>>()
    };
    assert_eq!(lines(&["--demo"]), ["works", "not simulated under --demo"]);
    assert_eq!(lines(&[]), ["works", "works"]);
}
