//! Rehearses while no program waits, so that the real one finds its code paged in and compiled.

use std::time::Duration;

use deno_core::v8;
use scapi_frames::Run;

use crate::host::Host;
use crate::{event_loop, link};

/// Each program runs after so many more milliseconds of idleness. A busy pool never gets to the dear ones.
const REHEARSALS: &[(u64, &str)] = &[(0, "async () => 1")];

/// Returns as soon as the parent has sent something.
pub fn while_idle(scope: &mut v8::PinScope, host: &Host) {
    host.link.borrow_mut().muted = true;
    for &(idle_milliseconds, program) in REHEARSALS {
        if link::is_readable_within(Duration::from_millis(idle_milliseconds)) {
            break;
        }
        v8::scope!(let scope, scope);
        event_loop::run(scope, host, Run { max_result_bytes: usize::MAX, ..Run::default() }, program, b"");
    }
    host.link.borrow_mut().muted = false;
}
