//! The rejected promises that have no handler yet.
//!
//! They are judged only when the run ends, so a program may start several calls and await them in turn.

use std::collections::HashMap;

use deno_core::v8;
use deno_core::v8::PromiseRejectEvent::{PromiseHandlerAddedAfterReject, PromiseRejectWithNoHandler};

#[derive(Default)]
pub struct Rejections {
    unhandled: HashMap<v8::Global<v8::Promise>, u64>,
    seen: u64,
}

impl Rejections {
    pub fn record(&mut self, event: v8::PromiseRejectEvent, promise: v8::Global<v8::Promise>) {
        self.seen += 1;
        match event {
            PromiseRejectWithNoHandler => self.unhandled.insert(promise, self.seen),
            PromiseHandlerAddedAfterReject => self.unhandled.remove(&promise),
            _ => None,
        };
    }

    /// Why the earliest of them was rejected.
    pub fn first<'s>(&self, scope: &v8::PinScope<'s, '_>) -> Option<v8::Local<'s, v8::Value>> {
        let (promise, _) = self.unhandled.iter().min_by_key(|(_, order)| **order)?;
        Some(v8::Local::new(scope, promise).result(scope))
    }
}
