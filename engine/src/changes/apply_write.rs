//! Applies one write of a plan: read, compare, record, send, check.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use scapi_protocol::{Code, Failure};
use scapi_spec::behaviour::{Effect, EffectKind};
use serde_json::Value;

use super::diff::listed;
use super::drift::{Drift, Expectation, drift, not_taken};
use super::earlier_values::{Document, Reader, Unread, read_document};
use super::order::{ancestors, key_of};
use super::plan_file::PlanWrite;
use super::records::{Fate, Record, RecordWriter, RecordedWrite, Values};
use super::report::WriteOutcome;
use crate::journal::{Decision, WriteFate};
use crate::policy::Action;
use crate::request::{CallRecord, Intent, RequestContext, Response, send};
use crate::target::{PATIENCE, Purpose, back_off};

/// How often a write is sent again after it got no answer, or met another commit, and a read shows it missing.
const MAX_RESENDS: u32 = 3;
/// After this many writes in a row met an outage, the rest are left for the next attempt.
const MAX_WRITES_IN_OUTAGE: usize = 20;

/// How to apply a plan.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ApplyOptions {
    /// What to do with a write whose fields somebody else has changed.
    pub on_conflict: OnConflict,
    /// Repeats a write that can't be read back and whose fate is unknown.
    pub resend_unknown: bool,
    /// Who approved the plan.
    pub approver: Approver,
}

/// What to do with a conflict.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum OnConflict {
    /// Leave that write out, and list it.
    #[default]
    Skip,
    /// Send no further write.
    Stop,
    /// Send it anyway. An undo puts the other person's value back.
    Overwrite,
}

/// Who approved a plan. Any approval answers policy's `confirm`, and none its `block`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Approver {
    /// Nobody was asked, so policy must allow every write.
    #[default]
    Nobody,
    /// The caller saw the summary, and said yes.
    Person,
    /// The caller passed `--yes`.
    Flag,
}

/// What earlier attempts at the plan did.
#[derive(Default)]
pub(super) struct EarlierAttempts {
    fates: HashMap<usize, Fate>,
    /// For each path, the last write to it that was sent.
    last_sent: HashMap<u64, usize>,
    /// What the plan's PUTs left at the paths that it writes again.
    left_by_plan: HashMap<u64, Value>,
    /// What was foreseen for each write whose fate is unknown.
    in_doubt: HashMap<usize, Values>,
}

impl EarlierAttempts {
    pub fn of(record: Record, rewritten: &HashSet<u64>) -> Result<Self, Failure> {
        let mut earlier = Self::default();
        for indexed in &record.writes {
            let write = record.load(indexed)?;
            let path = key_of(&write.path);
            earlier.last_sent.insert(path, write.number);
            earlier
                .in_doubt
                .extend((indexed.fate == Fate::Unknown).then(|| (write.number, write.values.clone())));
            earlier.left_by_plan.extend(
                write
                    .values
                    .after
                    .filter(|_| write.method == "PUT" && rewritten.contains(&path))
                    .map(|state| (path, state)),
            );
        }
        Ok(Self { fates: record.fates, ..earlier })
    }

    /// Whether a later write of the plan has changed this resource since, so that a read can't confirm this one.
    fn is_superseded(&self, write: &PlanWrite) -> bool {
        let mut paths = ancestors(&write.path).chain([write.path.as_str()]);
        paths.any(|path| self.last_sent.get(&key_of(&path)).is_some_and(|last| *last > write.number))
    }
}

/// What all writes of one attempt share.
pub(super) struct Applier {
    pub context: Arc<RequestContext>,
    options: ApplyOptions,
    records_undo: bool,
    pub record: RecordWriter,
    earlier: Mutex<EarlierAttempts>,
    rewritten: HashSet<u64>,
    last_write_taken: Mutex<Instant>,
    writes_in_outage: AtomicUsize,
    pub stopped_by: Mutex<Option<Failure>>,
}

/// An outcome and, unless it is in place, its reason.
pub(super) type Ending = (WriteOutcome, String);

/// One write, routed and checked.
pub(super) struct CheckedWrite {
    pub planned: PlanWrite,
    pub intent: Intent,
    pub effect: Effect,
}

/// What to do after an attempt that did not succeed.
enum Setback {
    Throttled,
    /// It may have landed, or would succeed if sent again. A read tells which.
    Doubtful(Ending),
    Final(Ending),
}

impl Applier {
    pub fn new(
        context: Arc<RequestContext>,
        options: ApplyOptions,
        records_undo: bool,
        record: RecordWriter,
        earlier: EarlierAttempts,
        rewritten: HashSet<u64>,
    ) -> Self {
        Self {
            context,
            options,
            records_undo,
            record,
            earlier: Mutex::new(earlier),
            rewritten,
            last_write_taken: Mutex::new(Instant::now()),
            writes_in_outage: AtomicUsize::new(0),
            stopped_by: Mutex::default(),
        }
    }

    /// Sends no further write. The first cause is the one that is reported.
    pub fn stop(&self, cause: Failure) {
        self.stopped_by.lock().get_or_insert(cause);
        self.context.stop.cancel();
    }

    /// The caller holds a turn.
    pub async fn apply(&self, write: &CheckedWrite) -> Ending {
        let number = write.planned.number;
        let (mut fate, is_superseded) = {
            let earlier = self.earlier.lock();
            (earlier.fates.get(&number).copied(), earlier.is_superseded(&write.planned))
        };
        if let Some(ending) = self.settled_earlier(write, fate, is_superseded) {
            return ending;
        }
        let (started, mut resends, mut doubt) = (Instant::now(), 0, None);
        for attempt in 0.. {
            let document = match self.compare(write, fate, doubt.is_some()).await {
                Ok(document) => document,
                Err((WriteOutcome::NotSent, reason)) if fate == Some(Fate::Unknown) => {
                    return (WriteOutcome::Unknown, format!("It may have been sent earlier. {reason}"));
                }
                Err(ending) => return ending,
            };
            if let Some(ending) = doubt.take().filter(|_| resends > MAX_RESENDS) {
                return ending;
            }
            let setback;
            (fate, setback) = match self.send(write, document.as_ref()).await {
                Ok(ending) => return ending,
                Err((fate, setback)) => (Some(fate), setback),
            };
            match setback {
                Setback::Final(ending) => return ending,
                Setback::Doubtful(ending) => (doubt, resends) = (Some(ending), resends + 1),
                Setback::Throttled if started.max(*self.last_write_taken.lock()).elapsed() > PATIENCE => {
                    self.stop(outage(&format!("The tenant has taken no write for {PATIENCE:?}.")));
                    return (WriteOutcome::Failed, "The tenant kept refusing it as too many.".to_owned());
                }
                Setback::Throttled => {
                    doubt =
                        (fate == Some(Fate::Unknown)).then(|| (WriteOutcome::Failed, "HTTP 503".to_owned()))
                }
            }
            self.context
                .stop
                .run_until_cancelled(tokio::time::sleep(back_off(attempt).min(Duration::from_secs(2))))
                .await;
        }
        (WriteOutcome::Unknown, "It was tried too often.".to_owned())
    }

    /// The ending of a write that an earlier attempt finished, or left in a doubt that no read can settle.
    fn settled_earlier(
        &self,
        write: &CheckedWrite,
        fate: Option<Fate>,
        is_superseded: bool,
    ) -> Option<Ending> {
        match fate? {
            Fate::PartlyTaken => Some((WriteOutcome::Failed, "An earlier attempt sent it, and the tenant did not take all of it.".to_owned())),
            Fate::Taken | Fate::Needless if is_superseded || write.effect.reading().is_none() => Some((WriteOutcome::Unchanged, String::new())),
            Fate::Unknown if !write.can_be_read_back() && !self.options.resend_unknown => Some((
                WriteOutcome::Unknown,
                "An earlier attempt may have sent it, and it can't be read back. Check the store; --resend-unknown sends it again.".to_owned(),
            )),
            _ => None,
        }
    }

    /// Reads the resource, and gives it if the write is to be sent. `None` if it has no read.
    async fn compare(
        &self,
        write: &CheckedWrite,
        fate: Option<Fate>,
        was_sent_now: bool,
    ) -> Result<Option<Document>, Ending> {
        let CheckedWrite { planned, effect, .. } = write;
        let Some(document) = self.read(write).await else { return Ok(None) };
        let document = document
            .map_err(|cause| (WriteOutcome::NotSent, format!("Its present values are unknown: {cause}.")))?;
        let left_by_plan = self.earlier.lock().left_by_plan.get(&key_of(&planned.path)).cloned();
        let may_have_landed = matches!(fate, Some(Fate::Unknown | Fate::Taken));
        let expected = Expectation {
            exists: planned.exists,
            before: planned.before.as_ref(),
            left_by_plan: left_by_plan.as_ref(),
            may_have_landed,
        };
        let content = document.content.as_ref();
        let drift = drift(effect, &expected, content);
        let is_in_place = matches!(drift, Drift::AlreadyInPlace);
        if is_in_place || fate == Some(Fate::Taken) && not_taken(effect, content).is_empty() {
            match fate {
                Some(Fate::Taken) => {}
                // Equal values don't show whether a password is in place.
                _ if effect.sends_unreadable_values() => return Ok(Some(document)),
                Some(Fate::Unknown) => {
                    let (foreseen, catalog) = (
                        self.earlier.lock().in_doubt.remove(&planned.number),
                        self.context.target.routes.catalog(),
                    );
                    self.record.settled(
                        planned.number,
                        Fate::Taken,
                        foreseen.map(|values| values.with_outcome(&catalog, effect, content.cloned())),
                    );
                }
                _ => self.record.settled(planned.number, Fate::Needless, None),
            }
            self.remember_left(write, content);
            return Err((
                if was_sent_now { WriteOutcome::Applied } else { WriteOutcome::Unchanged },
                String::new(),
            ));
        }
        let conflict = match drift {
            _ if fate == Some(Fate::Taken) => "An earlier attempt applied it, and it was changed or undone since. It is never sent twice: make a new plan.".to_owned(),
            Drift::Conflict(cause) if self.options.on_conflict != OnConflict::Overwrite => format!("It was not sent, since {cause}."),
            _ => return Ok(Some(document)),
        };
        if self.options.on_conflict == OnConflict::Stop {
            self.stop(Failure::new(Code::PlanConflict, format!("Write {} has a conflict.", planned.number)));
        }
        Err((WriteOutcome::Conflict, conflict))
    }

    async fn read(&self, write: &CheckedWrite) -> Option<Result<Document, Unread>> {
        let reader =
            if self.options.approver == Approver::Nobody { Reader::Unapproved } else { Reader::Approved };
        let read = read_document(&self.context, write.effect.reading()?, &write.intent, reader);
        let document = self.context.stop.run_until_cancelled(read).await.unwrap_or(Err(Unread::Stopped));
        self.note_outage(document.as_ref().is_err_and(Unread::is_outage));
        Some(document)
    }

    /// Records and sends the write once. `Ok` if the tenant took it.
    async fn send(
        &self,
        write: &CheckedWrite,
        earlier: Option<&Document>,
    ) -> Result<Ending, (Fate, Setback)> {
        let (CheckedWrite { planned, intent, effect }, context) = (write, &self.context);
        let not_sent = |reason: String| (Fate::NotTaken, Setback::Final((WriteOutcome::NotSent, reason)));
        let verdict = intent.judge(&context.target);
        let mut call = CallRecord::journalled(context);
        call.describe(intent, &verdict);
        match verdict.action {
            Action::Allow => {}
            Action::Confirm if self.options.approver != Approver::Nobody => call.decided(Decision::Approve),
            Action::Confirm | Action::Block => return Err(not_sent(format!("It is {}.", verdict.reason))),
        }
        let catalog = context.target.routes.catalog();
        let foreseen = match earlier {
            _ if !self.records_undo => Values::unrestorable("It was applied without undo records."),
            Some(earlier) => Values::foreseen(&catalog, effect, earlier),
            None => Values::unreadable(effect),
        };
        if let Err(failure) =
            self.record.sending(RecordedWrite::new(planned.number, intent, foreseen.clone())).await
        {
            self.stop(call.fail(failure.clone()));
            return Err(not_sent(failure.message));
        }

        let response = send(context, intent, &mut call, Purpose::CheckedWrite).await;
        if call.fate() != WriteFate::Ok {
            let (fate, setback) = self.setback(write, call.fate(), response);
            self.record.settled(planned.number, fate, None);
            self.earlier
                .lock()
                .in_doubt
                .extend((fate == Fate::Unknown).then_some((planned.number, foreseen)));
            return Err((fate, setback));
        }
        *self.last_write_taken.lock() = Instant::now();
        // Any other write stays unknown until it is checked, so that an attempt after a crash checks it.
        if !write.can_be_read_back() {
            self.record.settled(planned.number, Fate::Taken, None);
        }
        let answered = match response.ok().filter(|_| effect.answers_with_document()) {
            Some(response) => Document::of(&response).await,
            None => None,
        };
        let later = match answered {
            Some(document) => Some(Ok(document)),
            None => self.read(write).await,
        };
        let later = match later {
            None => return Ok((WriteOutcome::Applied, String::new())),
            Some(Err(cause)) => {
                self.record.settled(planned.number, Fate::Taken, None);
                return Ok((
                    WriteOutcome::Unknown,
                    format!("The tenant took it, but its values could not be checked: {cause}."),
                ));
            }
            Some(Ok(later)) => later.content,
        };
        self.remember_left(write, later.as_ref());
        let missing = not_taken(effect, later.as_ref());
        let actual =
            Some(foreseen.clone().with_outcome(&catalog, effect, later)).filter(|actual| *actual != foreseen);
        if !missing.is_empty() {
            self.record.settled(planned.number, Fate::PartlyTaken, actual);
            return Ok((
                WriteOutcome::Failed,
                format!("The tenant answered with success, but did not take {}.", listed(&missing)),
            ));
        }
        self.record.settled(planned.number, Fate::Taken, actual);
        Ok((WriteOutcome::Applied, String::new()))
    }

    fn setback(
        &self,
        write: &CheckedWrite,
        fate: WriteFate,
        response: Result<Response, Failure>,
    ) -> (Fate, Setback) {
        let (status, reason) = match &response {
            Ok(response) if response.ok => (
                response.status,
                response.diagnostic.as_ref().map(|it| it.message.clone()).unwrap_or_default(),
            ),
            Ok(response) => (response.status, response.complaint()),
            Err(failure) => (0, failure.message.clone()),
        };
        match response.err() {
            Some(failure) if matches!(failure.code, Code::JournalFailed | Code::JournalFull) => {
                self.stop(failure)
            }
            Some(_) if write.effect.reading().is_none() => self.note_outage(true),
            _ => {}
        }
        let can_be_read_back = write.can_be_read_back();
        match (fate, status) {
            (WriteFate::NotSent, _) => (Fate::NotTaken, Setback::Final((WriteOutcome::NotSent, reason))),
            (_, 200..=299) => (Fate::PartlyTaken, Setback::Final((WriteOutcome::Failed, reason))),
            (_, 429) => (Fate::NotTaken, Setback::Throttled),
            // A 503 is nearly always shed load, but it may come after the write was made.
            (_, 503) if can_be_read_back => (Fate::Unknown, Setback::Throttled),
            (_, 409) if can_be_read_back => {
                (Fate::NotTaken, Setback::Doubtful((WriteOutcome::Failed, reason)))
            }
            (WriteFate::Unknown, _) if can_be_read_back => {
                (Fate::Unknown, Setback::Doubtful((WriteOutcome::Unknown, reason)))
            }
            (WriteFate::Unknown, _) | (_, 503) => {
                (Fate::Unknown, Setback::Final((WriteOutcome::Unknown, reason)))
            }
            (_, 500..) if can_be_read_back => (Fate::Unknown, Setback::Final((WriteOutcome::Failed, reason))),
            _ => (Fate::NotTaken, Setback::Final((WriteOutcome::Failed, reason))),
        }
    }

    fn remember_left(&self, write: &CheckedWrite, document: Option<&Value>) {
        let path = key_of(&write.planned.path);
        if write.effect.kind() == EffectKind::Replaces && self.rewritten.contains(&path) {
            self.earlier
                .lock()
                .left_by_plan
                .extend(write.effect.touched(document).map(|state| (path, state)));
        }
    }

    fn note_outage(&self, is_outage: bool) {
        if !is_outage {
            return self.writes_in_outage.store(0, Ordering::Relaxed);
        }
        if self.writes_in_outage.fetch_add(1, Ordering::Relaxed) + 1 >= MAX_WRITES_IN_OUTAGE
            || self.context.target.sender.has_given_up()
        {
            self.stop(outage("The tenant has stopped answering."));
        }
    }
}

impl CheckedWrite {
    /// Whether a read shows all that it does.
    fn can_be_read_back(&self) -> bool {
        self.effect.reading().is_some() && !self.effect.sends_unreadable_values()
    }
}

fn outage(message: &str) -> Failure {
    Failure::new(Code::NetworkError, message)
        .with_hint("Apply the plan again later. It goes on where it stopped.")
}
