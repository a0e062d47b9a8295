//! How slow and how busy the tenant is: its latency and its rate limit.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use crate::options::{Options, RateLimit};
use crate::reply::Reply;

/// The service warns from the first load, and sheds requests from the second.
const WARN_LOAD: usize = 80;
const THROTTLE_LOAD: usize = 90;

pub struct Throttle {
    pub latency: Option<Range<Duration>>,
    pub rate_limit: Option<RateLimit>,
    random: fastrand::Rng,
    /// When each request that still counts against the limit was accepted, oldest first.
    accepted: VecDeque<Instant>,
    pub refused: usize,
}

impl Throttle {
    pub fn new(options: &Options) -> Self {
        Self {
            latency: options.latency.clone(),
            rate_limit: options.rate_limit,
            random: fastrand::Rng::with_seed(1),
            accepted: VecDeque::new(),
            refused: 0,
        }
    }

    pub fn next_latency(&mut self) -> Option<Duration> {
        let range = self.latency.as_ref()?;
        Some(range.start + range.end.saturating_sub(range.start).mul_f64(self.random.f64()))
    }

    /// Gives what `answer` gives if the limit has room for the request, and a refusal if not.
    pub fn admit(&mut self, options: &Options, answer: impl FnOnce() -> Reply) -> Reply {
        let Some(limit) = self.rate_limit else { return with_load(options, answer(), 0) };
        while self.accepted.front().is_some_and(|oldest| oldest.elapsed() >= limit.per) {
            self.accepted.pop_front();
        }
        if self.accepted.len() < limit.requests {
            let load = THROTTLE_LOAD * self.accepted.len() / limit.requests;
            self.accepted.push_back(Instant::now());
            return with_load(options, answer(), load);
        }
        self.refused += 1;
        let mut refusal = Reply::problem(limit.status, "throttled", "Try again later.");
        if limit.retry_after {
            let wait =
                limit.per.saturating_sub(self.accepted.front().map_or(Duration::ZERO, Instant::elapsed));
            refusal = refusal.header("retry-after", &wait.as_secs_f64().ceil().to_string());
        }
        with_load(options, refusal, THROTTLE_LOAD)
    }
}

fn with_load(options: &Options, reply: Reply, load: usize) -> Reply {
    if !options.load_headers {
        return reply;
    }
    let reply = reply.header("sfdc_load", &load.to_string());
    match load {
        ..WARN_LOAD => reply,
        WARN_LOAD..THROTTLE_LOAD => reply.header("sfdc_load_status", "WARN"),
        _ => reply.header("sfdc_load_status", "THROTTLE"),
    }
}
