//! Rehearses while no program waits, so that the real one finds V8's code paged in and its caches filled.

use std::time::Duration;

use deno_core::v8;
use scapi_frames::{Run, ToWorker};
use serde_json::value::RawValue;

use crate::host::Host;
use crate::{event_loop, link};

/// Each program runs after so many more milliseconds of idleness, so a busy pool never gets to the dear
/// ones. They are small, since a program that arrives during one waits for its end. None may fail, use
/// a timer or make more than one call.
const REHEARSALS: &[(u64, &str)] = &[
    (0, "async () => 1"),
    (
        10,
        "async () => { const { data } = await scapi.request({ query: { a: 1 } }); return [`${data.id}`, { data }] }",
    ),
    (
        10,
        "async () => Object.entries(spec.paths).slice(0, 9).filter(([, { get }]) => /a|b/i.test(get?.summary)).length",
    ),
    (
        10,
        "async () => (await spec.search('get a product', { limit: 1 })).map(hit => spec.paths[hit.path][hit.method].api)",
    ),
    // The first use of each of these loads locale data, for some milliseconds.
    (1000, "async () => Intl.Collator.supportedLocalesOf('en').concat('é'.localeCompare('e'))"),
    (10, "async () => Intl.NumberFormat.supportedLocalesOf('en')"),
    (10, "async () => (1234.5).toLocaleString('en-US', { style: 'currency', currency: 'USD' })"),
    (10, "async () => Intl.DateTimeFormat.supportedLocalesOf('en')"),
    (10, "async () => new Date(0).toString()"),
    (10, "async () => new Date(0).toLocaleString('en-US')"),
];

/// Returns as soon as the parent has sent something.
pub fn while_idle(scope: &mut v8::PinScope, host: &Host) {
    host.link.borrow_mut().muted = true;
    for &(idle_milliseconds, program) in REHEARSALS {
        if link::is_readable_within(Duration::from_millis(idle_milliseconds)) {
            break;
        }
        v8::scope!(let scope, scope);
        let response = RawValue::from_string(r#"{"status":200,"ok":true}"#.to_owned()).ok();
        host.link.borrow_mut().pretend(&ToWorker::Resolve { id: 1, response }, br#"{"id":"a"}"#);
        let run = Run { max_result_bytes: usize::MAX, max_searches: 1, ..Run::default() };
        event_loop::run(scope, host, run, program, b"");
    }
    // This also drops an answer that the last rehearsal left unread.
    host.link.take();
}
