//! The one place where anything is sent, paced and sent again: requests, token grants and contracts.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use parking_lot::Mutex;
use reqwest::header::HeaderMap;
use reqwest::{Method, StatusCode};
use scapi_protocol::Failure;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::http::{self, BodyError, Http};
use super::pacing::{Pacer, Signal, api_family};

/// How often a broken connection or a gateway's failure is tried again. The waits add up to about 6 seconds.
const MAX_RETRIES_AFTER_FAULTS: u32 = 5;
/// A token's cache backs off by itself, so the sender gives a grant only these quick retries after a 429.
const MAX_GRANT_RETRIES: u32 = 2;
const FIRST_BACK_OFF: Duration = Duration::from_millis(200);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(4);
/// A `Retry-After` beyond this is not waited for, even with no deadline.
const LONGEST_WAIT: Duration = Duration::from_secs(600);
/// A checked write that waited longer than this goes back to be checked again.
const CHECK_STAYS_FRESH: Duration = Duration::from_secs(2);
/// Its first turn may take longer, or at the slowest pace no write would ever be sent.
const CHECK_STAYS_FRESH_IN_QUEUE: Duration = Duration::from_secs(5);
/// A retry that leaves less than this would only turn an answer into a timeout.
const TIME_TO_FINISH: Duration = Duration::from_millis(250);

/// What is sent, which decides when it may be sent again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// It changes nothing, so any passing failure is tried again.
    Read,
    /// It is sent again only if the tenant can't have taken it: after a 429, or with no connection made.
    Write,
    /// A write whose resource was just compared with a plan.
    CheckedWrite,
    /// It asks a token service, whose limits are not the tenant's.
    Grant,
}

pub(crate) struct Outgoing {
    pub purpose: Purpose,
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
    pub max_answer_bytes: usize,
    /// For each attempt.
    pub timeout: Option<Duration>,
    /// Once this is cancelled, no further attempt starts. One in flight goes on.
    pub stop: CancellationToken,
}

/// Follows the attempts at one request.
pub(crate) trait Observer: Send {
    /// No retry is waited for beyond this.
    fn time_left(&self) -> Duration;

    fn note(&mut self, _step: Step<'_>) {}

    /// Whether this many more bytes of the answer may be read.
    fn admits(&mut self, _bytes: usize) -> bool {
        true
    }
}

/// A deadline is all that some senders care about.
impl Observer for Instant {
    fn time_left(&self) -> Duration {
        self.saturating_duration_since(Instant::now())
    }
}

pub(crate) enum Step<'a> {
    Sending,
    NeverConnected,
    Unanswered,
    Answered(StatusCode, &'a HeaderMap),
}

pub(crate) struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Result<Vec<u8>, BodyError>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum SendError {
    /// HTTP could not be set up.
    #[error("{}", .0.message)]
    Local(Failure),
    #[error("{0}")]
    NeverConnected(String),
    /// The server may have seen it.
    #[error("{0}")]
    Unanswered(String),
    #[error("the run ended first")]
    Stopped,
    #[error("its turn came too late")]
    Stale,
}

impl SendError {
    /// The way out, if the server's certificate is the cause.
    pub fn certificate_hint(&self) -> Option<&'static str> {
        matches!(self, Self::NeverConnected(cause) if cause.contains("certificate")).then_some(
            "Nothing was sent. If a proxy or a company authority signs this connection, name its PEM file in \
             SSL_CERT_FILE, or in NODE_EXTRA_CA_CERTS to keep the system's authorities too.",
        )
    }
}

impl Outgoing {
    pub fn new(purpose: Purpose, method: Method, url: Url, max_answer_bytes: usize) -> Self {
        let (headers, stop) = (HeaderMap::new(), CancellationToken::new());
        Self { purpose, method, url, headers, body: None, max_answer_bytes, timeout: None, stop }
    }
}

/// Why an attempt is worth another.
enum Setback {
    Throttled { retry_after: Option<Duration> },
    Fault,
}

pub(crate) struct Sender {
    http: Http,
    /// One for each API family, so that trouble in one slows no other.
    pacers: Mutex<HashMap<String, Arc<Pacer>>>,
    /// For each family, of all runs together.
    max_in_flight: usize,
}

impl Sender {
    pub(super) fn new(http: Http, max_in_flight: usize) -> Self {
        Self { http, pacers: Mutex::default(), max_in_flight }
    }

    /// Whether the API family of `url` has refused everything for so long that waiting is of no use.
    pub fn has_given_up(&self, url: &Url) -> bool {
        self.pacer(url).has_given_up()
    }

    fn pacer(&self, url: &Url) -> Arc<Pacer> {
        self.pacers
            .lock()
            .entry(api_family(url).to_owned())
            .or_insert_with(|| Arc::new(Pacer::new(self.max_in_flight)))
            .clone()
    }

    /// The last attempt's answer or error.
    pub async fn send(&self, outgoing: &Outgoing, observer: &mut impl Observer) -> Result<Answer, SendError> {
        let (purpose, started) = (outgoing.purpose, Instant::now());
        let (mut last, mut wait, mut retries, mut faults) = (Err(SendError::Stopped), Duration::ZERO, 0, 0);
        let pacer = self.pacer(&outgoing.url);
        let mut unavailable_at = None;
        loop {
            let time_left = observer.time_left().saturating_sub(TIME_TO_FINISH);
            if retries > 0 && outgoing.stop.run_until_cancelled(tokio::time::sleep(wait)).await.is_none() {
                return last;
            }
            let stays_fresh = match (purpose, retries) {
                (Purpose::CheckedWrite, 0) => Some(CHECK_STAYS_FRESH_IN_QUEUE),
                (Purpose::CheckedWrite, _) => CHECK_STAYS_FRESH.checked_sub(started.elapsed()),
                _ => Some(Duration::MAX),
            };
            let Some(stays_fresh) = stays_fresh else { return last };
            let turn = async {
                // A write goes ahead of waiting reads, so that what was read just before it is still true.
                let is_urgent = matches!(purpose, Purpose::Write | Purpose::CheckedWrite);
                if purpose == Purpose::Grant { None } else { Some(pacer.turn(is_urgent, time_left).await) }
            };
            // A stale write leaves the queue, or it would use up the rare turn in which a closed tenant is probed.
            let turn = match outgoing.stop.run_until_cancelled(tokio::time::timeout(stays_fresh, turn)).await
            {
                Some(Ok(turn)) => turn,
                Some(Err(_)) if retries == 0 => return Err(SendError::Stale),
                Some(Err(_)) | None => return last,
            };
            last = self.attempt(outgoing, observer).await;
            if let (Some(ticket), Ok(answer)) = (turn.map(|turn| turn.came_at), &last) {
                // A second 503, while other requests were taken, is the trouble of one endpoint and says nothing of a rate.
                let is_unavailable = answer.status == StatusCode::SERVICE_UNAVAILABLE;
                if !(is_unavailable && unavailable_at.is_some_and(|time| pacer.has_taken_any_since(time))) {
                    pacer.learn(ticket, signal_of(answer.status, &answer.headers));
                }
                unavailable_at = is_unavailable.then_some(ticket);
            }
            wait = match setback(purpose, &last) {
                _ if purpose == Purpose::Grant && retries == MAX_GRANT_RETRIES => return last,
                Some(Setback::Throttled { retry_after }) if !pacer.has_given_up() => match retry_after {
                    // A server that keeps saying "at once" is not taken at its word.
                    Some(asked) if retries >= MAX_RETRIES_AFTER_FAULTS => asked.max(back_off(0)),
                    asked => asked.unwrap_or_else(|| back_off(retries)),
                },
                Some(Setback::Fault) if faults < MAX_RETRIES_AFTER_FAULTS => {
                    faults += 1;
                    back_off(faults - 1)
                }
                _ => return last,
            };
            if wait > LONGEST_WAIT || wait + TIME_TO_FINISH >= observer.time_left() {
                return last;
            }
            retries += 1;
        }
    }

    async fn attempt(&self, outgoing: &Outgoing, observer: &mut impl Observer) -> Result<Answer, SendError> {
        let client = self.http.client_for(&outgoing.url).await.map_err(SendError::Local)?;
        let mut request =
            client.request(outgoing.method.clone(), outgoing.url.clone()).headers(outgoing.headers.clone());
        if let Some(body) = &outgoing.body {
            request = request.body(body.clone());
        }
        if let Some(timeout) = outgoing.timeout {
            request = request.timeout(timeout);
        }
        observer.note(Step::Sending);
        let mut response = request.send().await.map_err(|error| {
            if error.is_connect() {
                observer.note(Step::NeverConnected);
                SendError::NeverConnected(http::describe(error))
            } else {
                observer.note(Step::Unanswered);
                SendError::Unanswered(http::describe(error))
            }
        })?;
        let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
        observer.note(Step::Answered(status, &headers));
        let admit = |piece, total| observer.admits(piece) && total <= outgoing.max_answer_bytes;
        Ok(Answer { status, headers, body: http::read_body(&mut response, admit).await })
    }
}

fn setback(purpose: Purpose, attempt: &Result<Answer, SendError>) -> Option<Setback> {
    let is_read = purpose == Purpose::Read;
    let is_fault = match attempt {
        Ok(answer) => {
            let status = answer.status.as_u16();
            // A hook's circuit breaker also answers 503, and the write may have been applied before it.
            if status == 429 || (status == 503 && is_read) {
                return Some(Setback::Throttled { retry_after: http::retry_after(&answer.headers) });
            }
            is_read && (is_gateway_failure(status) || matches!(answer.body, Err(BodyError::BrokeOff(_))))
        }
        Err(error @ SendError::NeverConnected(_)) => {
            purpose != Purpose::Grant && error.certificate_hint().is_none()
        }
        Err(SendError::Unanswered(_)) => is_read,
        Err(SendError::Local(_) | SendError::Stopped | SendError::Stale) => false,
    };
    is_fault.then_some(Setback::Fault)
}

/// Whether a gateway or the CDN gave up on the server behind it, which may still do what it was asked.
pub(crate) fn is_gateway_failure(http_status: u16) -> bool {
    matches!(http_status, 502 | 504 | 520 | 524)
}

/// Whether an answer is a reason to have fewer requests under way.
pub(crate) fn shows_load(status: StatusCode, headers: &HeaderMap) -> bool {
    is_gateway_failure(status.as_u16()) || !matches!(signal_of(status, headers), Signal::Taken)
}

fn signal_of(status: StatusCode, headers: &HeaderMap) -> Signal {
    match (status.as_u16(), headers.get("sfdc_load_status").map(|status| status.as_bytes())) {
        (429 | 503, _) => Signal::Refused { retry_after: http::retry_after(headers) },
        (_, Some(b"THROTTLE")) => Signal::Overloaded,
        (_, Some(b"WARN")) => Signal::Busy,
        _ => Signal::Taken,
    }
}

/// Doubles with each retry. It is jittered, so that requests that failed together don't come back together.
pub(crate) fn back_off(retries: u32) -> Duration {
    (FIRST_BACK_OFF * 2u32.pow(retries.min(8))).min(LONGEST_BACK_OFF).mul_f64(0.75 + fastrand::f64() / 4.0)
}
