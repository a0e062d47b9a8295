//! Shows that long work is alive: a live line on a terminal, a plain one now and then in a pipe.

use std::io::{self, IsTerminal};
use std::time::Duration;

use console::Term;
use tokio::time::{Instant, Interval, MissedTickBehavior};

use crate::output::{self, say, stderr};

const LIVE_AFTER: Duration = Duration::from_millis(600);
const LIVE_EVERY: Duration = Duration::from_millis(100);
const PLAIN_EVERY: Duration = Duration::from_secs(5);

/// A line that is redrawn in place, and erased when this is dropped. It shows only on a terminal.
pub struct StatusLine {
    is_live: bool,
}

impl Default for StatusLine {
    fn default() -> Self {
        Self { is_live: io::stderr().is_terminal() && !console::is_dumb() }
    }
}

impl StatusLine {
    pub fn show(&self, text: &str) {
        if self.is_live && stderr().is_written() {
            // A line that wraps could not be erased.
            let width = usize::from(Term::stderr().size().1).saturating_sub(1);
            output::show_status(&console::truncate_str(text, width, ""));
        }
    }
}

impl Drop for StatusLine {
    fn drop(&mut self) {
        output::erase_status();
    }
}

pub struct Progress {
    ticks: Interval,
    line: StatusLine,
}

impl Progress {
    pub fn new() -> Self {
        let line = StatusLine::default();
        let (first, period) =
            if line.is_live { (LIVE_AFTER, LIVE_EVERY) } else { (PLAIN_EVERY, PLAIN_EVERY) };
        let mut ticks = tokio::time::interval_at(Instant::now() + first, period);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self { ticks, line }
    }

    pub async fn due(&mut self) {
        self.ticks.tick().await;
    }

    /// Shows nothing while earlier text waits for the reader.
    pub fn show(&self, text: &str) {
        if self.line.is_live {
            self.line.show(text);
        } else if stderr().is_written() {
            say(text);
        }
    }
}
