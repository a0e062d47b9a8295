//! The queue in which requests wait for their turn, shared by every run that uses one API family of one tenant.

mod throttle;
mod window;

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};
use url::Url;

use self::throttle::Throttle;
pub(crate) use self::throttle::{PATIENCE, Signal};
pub(crate) use self::window::{Attempt, SMALLEST_WINDOW, Window};

/// How often the request at the head of the queue looks whether an answer has changed its wait.
const POLL: Duration = Duration::from_millis(10);

/// What is paced as one, such as `/product`. Each custom API has its own code and circuit breaker, so it is a family
/// by itself, such as `/custom/loyalty`.
pub(crate) fn api_family(url: &Url) -> &str {
    let path = url.path();
    let segments = if path.starts_with("/custom/") { 2 } else { 1 };
    path.match_indices('/').nth(segments).map_or(path, |(end, _)| &path[..end])
}

pub(super) struct Pacer {
    /// Both queues are fair. Urgent requests skip the outer one, so that at most one other is ahead of them.
    outer_queue: tokio::sync::Mutex<()>,
    inner_queue: tokio::sync::Mutex<()>,
    throttle: Mutex<Throttle>,
    in_flight: Semaphore,
}

/// Leave for one attempt. Hold it no longer, so that a run that is paused keeps no other waiting.
pub(super) struct Turn<'a> {
    pub came_at: Instant,
    _place: Option<SemaphorePermit<'a>>,
}

impl Pacer {
    pub fn new(max_in_flight: usize) -> Self {
        Self {
            outer_queue: Default::default(),
            inner_queue: Default::default(),
            throttle: Mutex::new(Throttle::new(Instant::now())),
            in_flight: Semaphore::new(max_in_flight.min(Semaphore::MAX_PERMITS)),
        }
    }

    /// Waits for a request's turn. If the tenant is closed for longer than `time_left`, the request is not paced,
    /// so that its program gets the tenant's own answer and no timeout.
    pub async fn turn(&self, is_urgent: bool, time_left: Duration) -> Turn<'_> {
        if self.throttle.lock().closed_for(Instant::now()) > time_left {
            let place = self.in_flight.acquire().await.ok();
            return Turn { came_at: Instant::now(), _place: place };
        }
        let _outer = if is_urgent { None } else { Some(self.outer_queue.lock().await) };
        let _inner = self.inner_queue.lock().await;
        let place = self.in_flight.acquire().await.ok();
        loop {
            let now = Instant::now();
            let turn = self.throttle.lock().try_send(now);
            match turn {
                Ok(()) => return Turn { came_at: now, _place: place },
                Err(wait) => tokio::time::sleep(wait.min(POLL)).await,
            }
        }
    }

    /// `sent_at` is when the turn came of the request that was answered.
    pub fn learn(&self, sent_at: Instant, signal: Signal) {
        self.throttle.lock().learn(sent_at, signal, Instant::now());
    }

    /// Whether any request that was sent after `time` has been taken.
    pub fn has_taken_any_since(&self, time: Instant) -> bool {
        self.throttle.lock().has_taken_any_since(time)
    }

    /// Whether the tenant has refused everything for longer than [`PATIENCE`].
    pub fn has_given_up(&self) -> bool {
        self.throttle.lock().has_given_up(Instant::now())
    }
}
