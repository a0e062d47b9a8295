//! What a worker does while no program waits, so that the real one finds V8's code paged in, its caches
//! filled and `spec.paths` listed.

use std::time::Duration;

use deno_core::v8;
use scapi_protocol::{Run, ToWorker};
use serde_json::value::RawValue;

use self::Step::{ListPaths, RunProgram};
use super::event_loop;
use super::state::State;
use crate::process::link::Link;
use crate::process::socket;

/// The number is how many milliseconds the worker must stay idle first, so a busy one skips the slow steps.
/// Steps are small, since a program that arrives during one waits for its end.
pub enum Step {
    /// The program may not fail, use a timer, make more than one call, or fill in an operation.
    RunProgram(u64, &'static str),
    ListPaths(u64),
}

pub const SHORTEST: Step = RunProgram(0, "async () => 1");

pub const STEPS: &[Step] = &[
    SHORTEST,
    RunProgram(
        10,
        "async () => { const { data } = await scapi.request({ query: { a: 1 } }); return [`${data.id}`, { data }] }",
    ),
    ListPaths(10),
    RunProgram(
        10,
        "async () => Object.entries(spec.paths).filter(([, item]) => Object.values(item).some((it) => /a|b/i.test(`${it.summary}`))).length",
    ),
    RunProgram(
        10,
        "async () => (await spec.search('get a product', { limit: 1 })).map((hit) => JSON.stringify(spec.resolve(hit, hit.api)).length)",
    ),
    // The first use of each of these loads locale data, for some milliseconds.
    RunProgram(1000, "async () => Intl.Collator.supportedLocalesOf('en').concat('é'.localeCompare('e'))"),
    RunProgram(10, "async () => Intl.NumberFormat.supportedLocalesOf('en')"),
    RunProgram(10, "async () => (1234.5).toLocaleString('en-US', { style: 'currency', currency: 'USD' })"),
    RunProgram(10, "async () => Intl.DateTimeFormat.supportedLocalesOf('en')"),
    RunProgram(10, "async () => new Date(0).toString()"),
    RunProgram(10, "async () => new Date(0).toLocaleString('en-US')"),
];

impl Step {
    pub fn delay(&self) -> Duration {
        let (RunProgram(milliseconds, _) | ListPaths(milliseconds)) = self;
        Duration::from_millis(*milliseconds)
    }

    pub fn run(&self, scope: &mut v8::PinScope, state: &State) {
        v8::scope!(let scope, scope);
        let expected = state.contracts.borrow().expected_run();
        let run = Run { max_result_bytes: usize::MAX, max_searches: 1, ..expected };
        match self {
            RunProgram(_, program) => {
                let response = RawValue::from_string(r#"{"status":200,"ok":true}"#.to_owned()).ok();
                let answer = ToWorker::Resolve { id: 1, response };
                let real = state.link.replace(Link::for_warm_up(&answer, br#"{"id":"a"}"#));
                event_loop::run(scope, state, run, program, b"");
                state.link.replace(real);
            }
            ListPaths(_) => {
                state.contracts.borrow_mut().begin(&run, None);
                state.run.replace(run);
                if state.hooks.call(scope, "hook_list_paths_ahead", &[]).is_err() {
                    socket::exit(1);
                }
            }
        }
    }
}
