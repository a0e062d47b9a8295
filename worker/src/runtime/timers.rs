//! When each of a program's timers is due. `js/timers.js` holds their callbacks.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

#[derive(Default)]
pub struct Timers {
    queue: BTreeSet<(Instant, u64)>,
    deadlines: HashMap<u64, Instant>,
}

impl Timers {
    pub fn start(&mut self, id: u64, milliseconds: f64) {
        // The cast turns a negative delay or NaN into none, and a huge one into 49 days.
        let deadline = Instant::now() + Duration::from_millis((milliseconds.ceil() as u32).into());
        self.deadlines.insert(id, deadline);
        self.queue.insert((deadline, id));
    }

    pub fn stop(&mut self, id: u64) {
        if let Some(deadline) = self.deadlines.remove(&id) {
            self.queue.remove(&(deadline, id));
        }
    }

    /// How long until the first timer is due, if there is one.
    pub fn time_left(&self) -> Option<Duration> {
        self.queue.first().map(|(deadline, _)| deadline.saturating_duration_since(Instant::now()))
    }

    /// Removes the first timer, if it is due.
    pub fn take_due(&mut self) -> Option<u64> {
        let &(_, id) = self.queue.first().filter(|(deadline, _)| *deadline <= Instant::now())?;
        self.stop(id);
        Some(id)
    }
}
