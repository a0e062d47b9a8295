//! What a worker does while no program waits, so that the real one finds V8's code paged in, its caches
//! filled and `spec.paths` listed.

use std::time::Duration;

use deno_core::v8;
use scapi_protocol::{Run, ToWorker};
use serde_json::value::RawValue;

use self::Step::{ListPaths, Rehearse};
use crate::event_loop;
use crate::hooks::Hook;
use crate::host::Host;
use crate::link::{self, Link};

/// Each is taken after so many more milliseconds of idleness, so a busy pool never gets to the dear ones.
/// They are small, since a program that arrives during one waits for its end.
pub enum Step {
    /// The program may not fail, use a timer, make more than one call, or fill in an operation.
    Rehearse(u64, &'static str),
    ListPaths(u64),
}

pub const SHORTEST: Step = Rehearse(0, "async () => 1");

pub const STEPS: &[Step] = &[
    SHORTEST,
    Rehearse(
        10,
        "async () => { const { data } = await scapi.request({ query: { a: 1 } }); return [`${data.id}`, { data }] }",
    ),
    ListPaths(10),
    Rehearse(
        10,
        "async () => Object.entries(spec.paths).filter(([, item]) => Object.values(item).some((it) => /a|b/i.test(`${it.summary}`))).length",
    ),
    Rehearse(
        10,
        "async () => (await spec.search('get a product', { limit: 1 })).map((hit) => JSON.stringify(spec.resolve(hit, hit.api)).length)",
    ),
    // The first use of each of these loads locale data, for some milliseconds.
    Rehearse(1000, "async () => Intl.Collator.supportedLocalesOf('en').concat('é'.localeCompare('e'))"),
    Rehearse(10, "async () => Intl.NumberFormat.supportedLocalesOf('en')"),
    Rehearse(10, "async () => (1234.5).toLocaleString('en-US', { style: 'currency', currency: 'USD' })"),
    Rehearse(10, "async () => Intl.DateTimeFormat.supportedLocalesOf('en')"),
    Rehearse(10, "async () => new Date(0).toString()"),
    Rehearse(10, "async () => new Date(0).toLocaleString('en-US')"),
];

impl Step {
    pub fn idleness(&self) -> Duration {
        let (Rehearse(milliseconds, _) | ListPaths(milliseconds)) = self;
        Duration::from_millis(*milliseconds)
    }

    pub fn take(&self, scope: &mut v8::PinScope, host: &Host) {
        v8::scope!(let scope, scope);
        let expected = host.contracts.borrow().expected_run();
        let run = Run { max_result_bytes: usize::MAX, max_searches: 1, ..expected };
        match self {
            Rehearse(_, program) => {
                let response = RawValue::from_string(r#"{"status":200,"ok":true}"#.to_owned()).ok();
                let answer = ToWorker::Resolve { id: 1, response };
                let real = host.link.replace(Link::pretending(&answer, br#"{"id":"a"}"#));
                event_loop::run(scope, host, run, program, b"");
                host.link.replace(real);
            }
            ListPaths(_) => {
                host.contracts.borrow_mut().begin(&run, None);
                host.run.replace(run);
                if host.hooks.call(scope, Hook::ReadAhead, &[]).is_err() {
                    link::exit(1);
                }
            }
        }
    }
}
