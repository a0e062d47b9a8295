//! Work that is done before a program comes, so that the program need not wait for it.
//!
//! Our own programs here may not fail, use a timer, make more than one call, or change anything that a real one can
//! see. The one that runs before the fork may draw no random number either.

use std::time::Duration;

use deno_core::v8;
use scapi_protocol::{Run, ToWorker};
use serde_json::value::RawValue;

use super::event_loop;
use super::state::State;
use crate::process::link::Link;
use crate::process::socket;

/// How long a worker must be idle before each step, so that a busy server spends nothing on them.
pub const IDLE_TIME: Duration = Duration::from_millis(10);

/// A new process takes a page fault for each part of V8 that it first uses, and the rehearsals take those ahead.
/// The steps are small, since a program that arrives during one waits for its end.
pub const WHILE_IDLE: [fn(&mut v8::PinScope, &State); 3] = [
    |scope, state| rehearse(scope, state, REQUEST),
    |scope, state| rehearse(scope, state, SEARCH),
    list_paths,
];

const REQUEST: &str = "const { data } = await scapi.request({ query: { a: 1 } } as object);
    const seen: Map<string, number> = new Map([[data.id, 1]]);
    for (const [key] of seen) if (/a/.test(key)) data[key] = `${key}`.split('').sort().join();
    /(?:)/.test(''); // Empties `RegExp.lastMatch`.
    return Object.entries(data).map((pair) => ({ ...pair }))";

const SEARCH: &str = "async () => (await spec.search('get a product', { limit: 1 }))
    .map((hit) => JSON.stringify(spec.resolve(hit, hit.api)).length)";

/// What the fork server does once for all workers. It reads only the built-in contracts, since it is not confined.
pub fn before_forking(scope: &mut v8::PinScope, state: &State) {
    load_locale_data(scope, state);
    list_paths(scope, state);
}

/// The first use of locale data takes tens of milliseconds.
fn load_locale_data(scope: &mut v8::PinScope, state: &State) {
    let program =
        "async () => ['é'.localeCompare('e'), new Date(0).toString(), new Date(0).toLocaleString('en-US'),
        (1234.5).toLocaleString('en-US', { style: 'currency', currency: 'USD' })]";
    rehearse(scope, state, program);
}

/// A rest leaves the processor's caches cold. This fills them with what every program needs, while the parent still
/// prepares the real one.
pub fn fill_caches(scope: &mut v8::PinScope, state: &State) {
    rehearse(scope, state, "const first = [1].map((it) => it); return { first }");
}

fn rehearse(scope: &mut v8::PinScope, state: &State, program: &str) {
    v8::scope!(let scope, scope);
    let run =
        Run { max_result_bytes: usize::MAX, max_searches: 1, ..state.contracts.borrow().expected_run() };
    let response = RawValue::from_string(r#"{"status":200,"ok":true}"#.to_owned()).ok();
    let answer = ToWorker::Resolve { id: 1, response };
    let real = state.link.replace(Link::for_warm_up(&answer, br#"{"id":"a"}"#));
    event_loop::run(scope, state, run, program, b"");
    state.link.replace(real);
}

/// Builds `spec.paths` for the contracts that the last run had.
fn list_paths(scope: &mut v8::PinScope, state: &State) {
    if state.contracts.borrow().are_paths_listed {
        return;
    }
    v8::scope!(let scope, scope);
    let run = state.contracts.borrow().expected_run();
    state.contracts.borrow_mut().begin(&run, None);
    state.run.replace(run);
    if state.hooks.call(scope, "hook_list_paths_ahead", &[]).is_err() {
        socket::exit(1);
    }
    state.contracts.borrow_mut().are_paths_listed = true;
}
