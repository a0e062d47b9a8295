//! Keeps one call's line in the ledger and in the journal true, however the call ends.

use std::time::Instant;

use reqwest::Method;
use scapi_protocol::Failure;

use super::Setting;
use super::prepare::Prepared;
use crate::journal::Call;
use crate::journal::Decision;
use crate::journal::{CallKind, CallStatus};
use crate::policy::Verdict;
use crate::secrets::named as redact;
use crate::text::cut;

/// As much of a refused path as is worth recording.
const RECORDED_PATH_CHARS: usize = 500;

/// The last record is written on drop, so a cancelled call has one too.
pub(super) struct Entry<'a> {
    run: &'a Setting<'a>,
    /// Its place in the ledger, unless it is one of a dry run's own reads.
    place: Option<usize>,
    record: Call,
    first_sent: Option<Instant>,
}

impl<'a> Entry<'a> {
    pub fn open(run: &'a Setting<'a>, kind: CallKind) -> Self {
        let record = Call::new(run.journal.next_number(), kind);
        Self { run, place: Some(run.ledger.open(kind)), record, first_sent: None }
    }

    pub fn unlisted(run: &'a Setting<'a>) -> Self {
        let record = Call { for_plan: true, ..Call::new(run.journal.next_number(), CallKind::Request) };
        Self { run, place: None, record, first_sent: None }
    }

    pub fn is_listed(&self) -> bool {
        self.place.is_some()
    }

    pub fn place(&self) -> usize {
        self.place.unwrap_or_default()
    }

    /// Says what the program asked for, before it is known to make sense.
    pub fn name(&mut self, method: &Method, path: &str) {
        self.record.method = Some(method.to_string());
        self.record.path = Some(path.to_owned());
        if let Some(place) = self.place {
            self.run.ledger.name(place, method.as_str(), path);
        }
    }

    pub fn describe(&mut self, request: &Prepared, verdict: &Verdict) {
        if let Some(place) = self.place.filter(|_| request.write) {
            self.run.ledger.mark_write(place);
        }
        self.record.write = request.write;
        if !self.run.journal.is_on() {
            return;
        }
        let (target, in_query) = request.shown_target(&self.run.scrubber);
        let (body, in_body) = request.shown_body(&self.run.scrubber);
        self.run.journal.hide([in_query, in_body].concat());
        self.record.method = Some(request.method.to_string());
        self.record.path = Some(target);
        self.record.operation = Some(request.operation.call_id().to_string());
        self.record.verdict = Some(verdict.action);
        self.record.reason = Some(verdict.reason.clone());
        self.record.body =
            body.filter(|_| request.write).and_then(|body| serde_json::value::to_raw_value(&body).ok());
    }

    /// A request that fails a check has no body in the journal, but the program's text may hold its secrets.
    pub fn hide_secrets_in(&self, json: &[u8]) {
        let wanted = self.run.journal.is_on() && self.record.operation.is_none();
        if wanted
            && json.len() <= self.run.limits.max_request_bytes
            && let Ok(mut value) = serde_json::from_slice(json)
        {
            self.run.journal.hide(redact::json(&mut value, &self.run.scrubber));
        }
    }

    pub fn describe_export(&mut self, name: &str, secrets: Vec<String>) {
        self.record.operation = Some(name.to_owned());
        self.run.journal.hide(secrets);
    }

    pub fn decided(&mut self, decision: Decision) {
        self.record.approval = Some(decision);
        self.set(CallStatus::NotSent);
    }

    /// Puts a write's intent on the disk. From here on, a crash leaves it as `unknown`.
    pub async fn commit(&mut self) -> Result<(), Failure> {
        let intent = Call { status: CallStatus::Unknown, ..self.record.clone() };
        let body = self.record.body.take();
        let committed = self.run.journal.commit(intent).await;
        self.record.body = body.filter(|_| committed.is_err());
        committed
    }

    pub fn status(&self) -> (CallStatus, Option<u16>) {
        (self.record.status, self.record.http_status)
    }

    pub fn set(&mut self, status: CallStatus) {
        self.set_with(status, None);
    }

    pub fn set_with(&mut self, status: CallStatus, http_status: Option<u16>) {
        (self.record.status, self.record.http_status) = (status, http_status);
        if let Some(place) = self.place {
            self.run.ledger.set(place, status, http_status);
        }
    }

    pub fn sending(&mut self) {
        self.first_sent.get_or_insert_with(Instant::now);
        self.record.attempts += 1;
        self.set(CallStatus::InFlight);
    }

    pub fn answered(&mut self, http_status: u16, correlation_id: Option<&str>) {
        self.record.correlation_id = correlation_id.map(str::to_owned);
        self.set_with(CallStatus::Completed, Some(http_status));
    }

    /// Records the failure's code, and returns it fit to leave the parent.
    pub fn fail(&mut self, failure: Failure) -> Failure {
        self.record.code = Some(failure.code.to_string());
        self.run.scrubber.failure(failure)
    }
}

impl Drop for Entry<'_> {
    fn drop(&mut self) {
        self.set_with(self.record.status.settled(), self.record.http_status);
        if !self.run.journal.is_on() {
            return;
        }
        let mut record = self.record.clone();
        record.duration_ms = self.first_sent.map(|sent| sent.elapsed().as_millis() as u64);
        if record.operation.is_none() {
            // It failed a check, so its path is still the program's own text, query and all.
            let shown = |path: String| {
                let path = redact::text(path.split('?').next().unwrap_or_default(), &self.run.scrubber);
                cut(&path, RECORDED_PATH_CHARS).into_owned()
            };
            record.path = record.path.map(shown);
        }
        self.run.journal.append(record);
    }
}
