//! When the process stops waiting for its standard streams. Without `--timeout` there is no such time,
//! so that a person can read the output in `less` for as long as they like.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

static DEADLINE: Mutex<Option<Instant>> = Mutex::new(None);

pub fn set_after(time: Duration) {
    *DEADLINE.lock() = Some(Instant::now() + time);
}

/// For time that no limit counts, such as a wait for approval.
pub fn postpone(time: Duration) {
    if let Some(deadline) = DEADLINE.lock().as_mut() {
        *deadline += time;
    }
}

pub fn time_left() -> Duration {
    DEADLINE.lock().map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()))
}
