//! A run's time limit, which stands still while a person decides.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;

/// Far enough to mean never, near enough not to overflow an `Instant`.
const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

#[derive(Clone, Copy)]
enum State {
    Running { deadline: Instant },
    Stopped { left: Duration },
}

/// Clones share one time.
#[derive(Clone)]
pub(crate) struct Clock(watch::Sender<State>);

impl Clock {
    pub fn start(limit: Duration) -> Self {
        Self(watch::Sender::new(State::Running { deadline: Instant::now() + limit.min(LONGEST) }))
    }

    pub fn left(&self) -> Duration {
        match *self.0.borrow() {
            State::Running { deadline } => deadline.saturating_duration_since(Instant::now()),
            State::Stopped { left } => left,
        }
    }

    pub fn stop(&self) {
        self.0.send_replace(State::Stopped { left: self.left() });
    }

    pub fn resume(&self) {
        self.0.send_replace(State::Running { deadline: Instant::now() + self.left() });
    }

    pub async fn expired(&self) {
        let mut changes = self.0.subscribe();
        loop {
            let state = *changes.borrow_and_update();
            match state {
                State::Stopped { .. } => drop(changes.changed().await),
                State::Running { deadline } => {
                    if tokio::time::timeout_at(deadline, changes.changed()).await.is_err() {
                        return;
                    }
                }
            }
        }
    }
}
