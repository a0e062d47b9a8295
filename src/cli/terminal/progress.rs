//! Shows that a long run is alive: a live line on a terminal, a plain one now and then in a pipe.

use std::io::{self, IsTerminal};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish};
use tokio::time::{Instant, Interval, MissedTickBehavior};

use super::print::say;
use super::text::counted;

const LIVE_AFTER: Duration = Duration::from_millis(600);
const LIVE_EVERY: Duration = Duration::from_millis(100);
const PLAIN_EVERY: Duration = Duration::from_secs(5);

pub struct Progress {
    ticks: Interval,
    live: bool,
    line: Option<ProgressBar>,
}

impl Progress {
    pub fn new() -> Self {
        let live = io::stderr().is_terminal();
        let (first, period) = if live { (LIVE_AFTER, LIVE_EVERY) } else { (PLAIN_EVERY, PLAIN_EVERY) };
        let mut ticks = tokio::time::interval_at(Instant::now() + first, period);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self { ticks, live, line: None }
    }

    pub async fn due(&mut self) {
        self.ticks.tick().await;
    }

    pub fn show(&mut self, progress: scapi_engine::Progress) {
        let done = counted(progress.done, "request");
        let text = format!("{done} done, {} in flight, {}s", progress.in_flight, progress.elapsed.as_secs());
        if !self.live {
            return say(text);
        }
        let line =
            self.line.get_or_insert_with(|| ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear));
        line.set_message(text);
        line.tick();
    }

    /// Lets `write` have the terminal for a moment.
    pub fn around(&self, write: impl FnOnce()) {
        match &self.line {
            Some(line) => line.suspend(write),
            None => write(),
        }
    }

    pub fn clear(&mut self) {
        self.line = None;
    }
}
