//! Finds the rate at which a tenant takes requests, and keeps to it.
//!
//! Requests go freely until several are refused. From then on they are spaced evenly: each refusal slows
//! them a little, and a quiet time speeds them up, first gently and then fast. When the tenant refuses
//! everything, as it does at the end of a quota such as 200 in 40 seconds, one request at a time asks
//! whether it is back.

use std::collections::VecDeque;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

/// Throttled requests are given up when the tenant has taken none for this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

const SECOND: Duration = Duration::from_secs(1);
/// This many requests may go before any is answered. Each acceptance, and each `POLL`, allows more.
const FIRST_BURST: u64 = 32;
/// How often the request at the head of the queue looks whether an answer has changed its wait.
const POLL: Duration = Duration::from_millis(10);
/// Pacing starts at this many refusals among the last twenty answers. A stray one says nothing of a rate.
const REFUSALS_TO_PACE: u32 = 3;
const LAST_TWENTY: u32 = (1 << 20) - 1;
/// After this many refusals in a row, the tenant counts as closed.
const REFUSALS_TO_CLOSE: u32 = 5;
const FIRST_PROBE_INTERVAL: Duration = Duration::from_millis(80);
const LONGEST_PROBE_INTERVAL: Duration = Duration::from_secs(2);
/// What is left of the rate after a refusal, and after a second of `sfdc_load_status: THROTTLE`.
const AFTER_REFUSAL: f64 = 0.97;
const AFTER_OVERLOAD: f64 = 0.9;
/// In requests a second. A first guess is never lower, since a program may simply have had little to send.
const LOWEST_FIRST_GUESS: f64 = 20.0;
const LOWEST_GUESS_AFTER_CLOSING: f64 = 5.0;
const LOWEST_RATE: f64 = 0.5;
/// What was learnt is forgotten after this long without a request.
const MEMORY: Duration = Duration::from_secs(20);

/// What an answer says of the tenant's load.
#[derive(Clone, Copy)]
pub(super) enum Signal {
    Taken,
    /// Taken, with `sfdc_load_status: WARN`.
    Busy,
    /// Taken, with `sfdc_load_status: THROTTLE`.
    Overloaded,
    /// 429 or 503.
    Refused {
        retry_after: Option<Duration>,
    },
}

/// A request's number in the order of sending. Answers come back in any order, and an old one must not undo
/// what a newer one taught.
pub(super) type Ticket = u64;

pub(super) struct Pacer {
    /// Both queues are fair. Urgent requests skip the outer one, and so wait behind one other at the most.
    outer_queue: tokio::sync::Mutex<()>,
    inner_queue: tokio::sync::Mutex<()>,
    state: Mutex<State>,
}

struct State {
    next_ticket: Ticket,
    last_sent: Instant,
    /// Since the start, or since the tenant last opened again.
    period: Period,
    taken_in_last_second: VecDeque<Instant>,
    /// One bit for each answer, set for a refusal.
    recent_refusals: u32,
    pace: Option<Pace>,
    streak: Option<Streak>,
}

struct Period {
    start: Instant,
    first_ticket: Ticket,
    taken: u64,
}

struct Pace {
    /// Requests a second, as of `set_at`.
    rate: f64,
    set_at: Instant,
    first_ticket: Ticket,
    next_slot: Instant,
    overloaded_at: Option<Instant>,
}

/// Refusals with no later request taken.
struct Streak {
    start: Instant,
    first_ticket: Ticket,
    refusals: u32,
    closed: Option<Closed>,
}

struct Closed {
    first_probe: Ticket,
    next_probe: Instant,
    interval: Duration,
}

impl Pacer {
    pub fn new() -> Self {
        Self {
            outer_queue: Default::default(),
            inner_queue: Default::default(),
            state: Mutex::new(State::new(0)),
        }
    }

    /// Waits for a request's turn. If the tenant stays closed for longer than `time_left`, the request goes at
    /// once, so that its program gets the tenant's own answer instead of a timeout.
    pub async fn turn(&self, is_urgent: bool, time_left: Duration) -> Ticket {
        if self.state.lock().closed_for().is_some_and(|closed_for| closed_for > time_left) {
            return self.state.lock().issue_ticket();
        }
        let _outer = if is_urgent { None } else { Some(self.outer_queue.lock().await) };
        let _inner = self.inner_queue.lock().await;
        loop {
            let turn = self.state.lock().try_turn(Instant::now());
            match turn {
                Ok(ticket) => return ticket,
                Err(wait) => tokio::time::sleep(wait.min(POLL)).await,
            }
        }
    }

    pub fn learn(&self, ticket: Ticket, signal: Signal) {
        let (mut state, now) = (self.state.lock(), Instant::now());
        match signal {
            Signal::Refused { retry_after } => state.refused(ticket, retry_after, now),
            Signal::Taken => state.taken(ticket, now),
            Signal::Busy | Signal::Overloaded => {
                state.taken(ticket, now);
                state.ease_off(matches!(signal, Signal::Overloaded), now);
            }
        }
    }

    /// Whether the tenant has taken nothing for longer than [`PATIENCE`].
    pub fn has_given_up(&self) -> bool {
        self.state.lock().streak.as_ref().is_some_and(|streak| streak.start.elapsed() > PATIENCE)
    }
}

impl State {
    fn new(next_ticket: Ticket) -> Self {
        let now = Instant::now();
        Self {
            next_ticket,
            last_sent: now,
            period: Period { start: now, first_ticket: next_ticket, taken: 0 },
            taken_in_last_second: VecDeque::new(),
            recent_refusals: 0,
            pace: None,
            streak: None,
        }
    }

    fn issue_ticket(&mut self) -> Ticket {
        self.last_sent = Instant::now();
        self.next_ticket += 1;
        self.next_ticket - 1
    }

    fn closed_for(&self) -> Option<Duration> {
        Some(self.streak.as_ref()?.closed.as_ref()?.next_probe.saturating_duration_since(Instant::now()))
    }

    /// A ticket, or how long to wait for one.
    fn try_turn(&mut self, now: Instant) -> Result<Ticket, Duration> {
        let closed = self.streak.as_mut().and_then(|streak| streak.closed.as_mut());
        let quiet_since =
            closed.as_ref().map_or(self.last_sent, |closed| closed.next_probe.max(self.last_sent));
        if now.saturating_duration_since(quiet_since) > MEMORY || self.next_ticket == 0 {
            *self = Self::new(self.next_ticket);
        } else if let Some(closed) = closed {
            if now < closed.next_probe {
                return Err(closed.next_probe - now);
            }
            closed.next_probe = now + closed.interval;
            closed.interval = closed.interval.mul_f64(1.25).min(LONGEST_PROBE_INTERVAL);
        } else if let Some(pace) = &mut self.pace {
            if now < pace.next_slot {
                return Err(pace.next_slot - now);
            }
            // A late timer may be made up for, but a rest earns no burst.
            pace.next_slot = pace.next_slot.max(now - 2 * POLL) + SECOND.div_f64(pace.rate_at(now));
        } else {
            let polls = (now - self.period.start).div_duration_f64(POLL) as u64;
            if self.next_ticket - self.period.first_ticket >= FIRST_BURST + 2 * self.period.taken + polls {
                return Err(POLL);
            }
        }
        Ok(self.issue_ticket())
    }

    fn taken(&mut self, ticket: Ticket, now: Instant) {
        self.recent_refusals <<= 1;
        self.period.taken += 1;
        self.taken_in_last_second.push_back(now);
        while self.taken_in_last_second.pop_front_if(|at| now - *at > SECOND).is_some() {}
        let ends_streak = |streak: &mut Streak| match &streak.closed {
            Some(closed) => ticket >= closed.first_probe,
            None => ticket > streak.first_ticket,
        };
        if self.streak.take_if(ends_streak).is_some_and(|streak| streak.closed.is_some()) {
            // All that it took from one opening to the next is its quota for that time. `Retry-After` is in
            // whole seconds, so up to one second of the wait was needless.
            let seconds = (now - self.period.start).saturating_sub(SECOND).max(SECOND).as_secs_f64();
            self.start_pace((self.period.taken as f64 / seconds).max(LOWEST_GUESS_AFTER_CLOSING), now);
            self.period = Period { start: now, first_ticket: ticket, taken: 1 };
        }
    }

    fn refused(&mut self, ticket: Ticket, retry_after: Option<Duration>, now: Instant) {
        let new_streak = Streak { start: now, first_ticket: ticket, refusals: 0, closed: None };
        let streak = self.streak.get_or_insert(new_streak);
        streak.refusals += 1;
        if streak.refusals >= REFUSALS_TO_CLOSE {
            let interval = FIRST_PROBE_INTERVAL;
            let newly_closed = Closed { first_probe: self.next_ticket, next_probe: now + interval, interval };
            let closed = streak.closed.get_or_insert(newly_closed);
            // One endpoint's wait of an hour must not close the whole tenant for that long.
            closed.next_probe = closed.next_probe.max(now + retry_after.unwrap_or_default().min(PATIENCE));
            return;
        }
        // "Try again at once" is a hiccup, and no limit.
        if retry_after == Some(Duration::ZERO) {
            return;
        }
        self.recent_refusals = (self.recent_refusals << 1 | 1) & LAST_TWENTY;
        match &mut self.pace {
            Some(pace) if ticket >= pace.first_ticket => pace.slow(AFTER_REFUSAL, now),
            None if self.recent_refusals.count_ones() >= REFUSALS_TO_PACE => {
                self.start_pace(self.guess(), now)
            }
            _ => {}
        }
    }

    /// The tenant is busy with shoppers too, so we stop speeding up, or slow down.
    fn ease_off(&mut self, is_overloaded: bool, now: Instant) {
        let Some(pace) = &mut self.pace else { return self.start_pace(self.guess(), now) };
        let is_due = is_overloaded && pace.overloaded_at.is_none_or(|at| now - at >= SECOND);
        if is_due && pace.rate > LOWEST_GUESS_AFTER_CLOSING {
            pace.overloaded_at = Some(now);
            pace.slow(AFTER_OVERLOAD, now);
        } else {
            pace.set_at = now;
        }
    }

    fn guess(&self) -> f64 {
        (self.taken_in_last_second.len() as f64).max(LOWEST_FIRST_GUESS)
    }

    fn start_pace(&mut self, rate: f64, now: Instant) {
        let first_ticket = self.next_ticket;
        self.pace = Some(Pace { rate, set_at: now, first_ticket, next_slot: now, overloaded_at: None });
    }
}

impl Pace {
    /// Grows by 1% a second at first, has doubled after 10 quiet seconds, and is ninefold after 20.
    fn rate_at(&self, now: Instant) -> f64 {
        let seconds = (now - self.set_at).as_secs_f64();
        self.rate * (1.0 + seconds / 100.0 + (seconds / 10.0).powi(3))
    }

    fn slow(&mut self, factor: f64, now: Instant) {
        (self.rate, self.set_at) = ((self.rate_at(now) * factor).max(LOWEST_RATE), now);
    }
}
