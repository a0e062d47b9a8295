//! The system's clock and randomness.

use std::sync::LazyLock;
use std::time::Instant;

use deno_core::op2;
use uuid::Uuid;

/// Milliseconds since the first call, so that the time a worker spent waiting doesn't show.
#[op2(nofast)]
pub fn op_web_now() -> f64 {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    ORIGIN.elapsed().as_secs_f64() * 1000.0
}

/// Whether the system had random bytes to give.
#[op2(nofast)]
pub fn op_web_random_fill(#[buffer] bytes: &mut [u8]) -> bool {
    getrandom::fill(bytes).is_ok()
}

#[op2]
#[string]
pub fn op_web_random_uuid() -> String {
    Uuid::new_v4().to_string()
}
