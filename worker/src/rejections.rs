//! The rejected promises that have no handler yet.
//!
//! They are judged only when the run ends, so a program may start several calls and await them in turn.

use std::collections::HashMap;

use deno_core::v8;
use deno_core::v8::PromiseRejectEvent::{PromiseHandlerAddedAfterReject, PromiseRejectWithNoHandler};

use crate::host::Host;

#[derive(Default)]
pub struct Rejections {
    unhandled: HashMap<v8::Global<v8::Promise>, u64>,
    seen: u64,
}

impl Rejections {
    /// Why the earliest of them was rejected.
    pub fn first<'s>(&self, scope: &v8::PinScope<'s, '_>) -> Option<v8::Local<'s, v8::Value>> {
        let (promise, _) = self.unhandled.iter().min_by_key(|(_, order)| **order)?;
        Some(v8::Local::new(scope, promise).result(scope))
    }
}

pub extern "C" fn track(message: v8::PromiseRejectMessage) {
    // SAFETY: V8 calls this on the isolate's thread, with the promise's context entered.
    v8::callback_scope!(unsafe scope, &message);
    let host = Host::of(scope);
    let promise = v8::Global::new(scope, message.get_promise());
    let mut rejections = host.rejections.borrow_mut();
    rejections.seen += 1;
    let order = rejections.seen;
    match message.get_event() {
        PromiseRejectWithNoHandler => rejections.unhandled.insert(promise, order),
        PromiseHandlerAddedAfterReject => rejections.unhandled.remove(&promise),
        _ => None,
    };
}
