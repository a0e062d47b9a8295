//! Holds a program's writes back, and makes a plan of them.
//!
//! The program gets a stand-in answer at once. A task beside it reads each write's earlier values, in no hurry,
//! and writes the plan out in the program's order.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use parking_lot::Mutex;
use scapi_protocol::{Code, Failure};
use scapi_spec::behaviour::{Effect, Reading, Request};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::earlier_states::{EarlierStates, Evidence, Source as ValueSource, Sources, Turn};
use super::held_writes::HeldWrites;
use super::obstacle::Obstacle;
use super::plan_file::{PlanEnd, PlanFile, PlanHeader, PlanLine, PlanWrite, PlanWriter};
use super::planned_write::PlannedWrite;
use super::rehearsal::fit_to_tenant;
use super::review::checked;
use super::review::{Provenance, Review};
use super::scope::Changes;
use crate::background::{blocking, parsing};
use crate::history::PlanHeading;
use crate::policy::Action;
use crate::request::{Identity, Intent, RequestContext, Response, check, token_for};
use crate::spool::Place;
use crate::tenant::auth::Shopper;
use crate::writes::earlier_values::{MAX_LIST_ITEMS, Reader, Standing};
use crate::writes::plain_write::Grounds;
use crate::writes::seen::{Entry, Seen};

/// Past this much memory, an outcome lists further writes without their bodies and changes.
const MAX_LISTED_DETAIL_BYTES: usize = 64 * 1024 * 1024;
const NO_ROOM: &str = "The plan is too large to hold all of this write's body and changes.";
/// After this many reads in a row met an outage, the rest are not tried.
const MAX_FAILED_READS: usize = 20;
/// Writes go to a thread this many at a time, since the trip costs more than the work on one.
const BATCH_WRITES: usize = 64;
/// How long the first write of a batch waits for others.
const BATCH_PATIENCE: Duration = Duration::from_millis(2);
/// Stands in for an id that the server would assign, so that a request that uses one can be recognised.
const PLACEHOLDER_ID: &str = "assigned-when-applied";

pub(crate) struct DryRun {
    shared: Arc<Shared>,
    queue: Mutex<Option<mpsc::UnboundedSender<Queued>>>,
    writing: Mutex<Option<JoinHandle<Result<Draft, Failure>>>>,
    /// What reviews the plan, with the contracts that an apply would have.
    changes: Changes,
    is_saved: bool,
    max_writes: usize,
    writes: AtomicUsize,
}

/// A write that has its place in the plan.
pub(crate) struct HeldWrite(usize);

/// What is left of a dry run.
pub(crate) struct DryRunEnding {
    /// The first writes.
    pub listed: Vec<PlannedWrite>,
    /// `None` if no tenant is configured.
    pub review: Option<Review>,
    pub is_saved: bool,
    pub warnings: Vec<String>,
}

struct Shared {
    /// The program's context, but with no deadline, and not stopped by the program's end.
    reads: Arc<RequestContext>,
    reader: Reader,
    seen: Arc<Seen>,
    held: HeldWrites,
    obstacles: Mutex<Vec<Obstacle>>,
    failed_reads: AtomicUsize,
    /// Whether the writes come from a rehearsal, so that what they expect is another tenant's values.
    is_rehearsed: bool,
}

struct Queued {
    place: Place,
    shopper: Option<Arc<Shopper>>,
    /// Where the program saw the write's resource.
    sightings: Vec<Entry>,
}

/// A held write on its way into the plan.
struct Examined {
    write: PlanWrite,
    intent: Intent,
    effect: Effect,
    sightings: Vec<Entry>,
    turn: Option<Turn>,
    lacks_scope: Option<String>,
}

struct Described {
    /// Its line in the plan.
    line: String,
    number: usize,
    /// Only for the writes that the outcome lists.
    planned: Option<PlannedWrite>,
    lacks_scope: Option<String>,
}

/// The plan so far.
struct Draft {
    /// `None` if no tenant is configured.
    file: Option<PlanWriter>,
    /// The writes for which the planner's client lacks a scope, and the warning of each.
    lacking_scopes: Vec<(usize, String)>,
    listed: Vec<PlannedWrite>,
    max_listed: usize,
    detail_bytes: usize,
    writes: usize,
}

impl DryRun {
    /// Without a header there is no tenant, and the writes are only listed.
    pub fn start(
        reads: Arc<RequestContext>,
        seen: Arc<Seen>,
        max_writes: usize,
        changes: Changes,
        header: Option<PlanHeader>,
    ) -> Self {
        let is_saved = changes.options.saves_plans && header.is_some();
        let target = reads.target.clone();
        let shared = Arc::new(Shared {
            reader: Reader::new(reads.clone(), Standing::DryRun),
            reads,
            seen,
            held: HeldWrites::new(move || target.routes.catalog()),
            obstacles: Mutex::default(),
            failed_reads: AtomicUsize::new(0),
            is_rehearsed: header.as_ref().is_some_and(|header| header.rehearsal.is_some()),
        });
        let (queue, queued) = mpsc::unbounded_channel();
        let writing = Mutex::new(Some(tokio::spawn(write_plan(shared.clone(), queued, header))));
        Self {
            shared,
            queue: Mutex::new(Some(queue)),
            writing,
            changes,
            is_saved,
            max_writes,
            writes: AtomicUsize::new(0),
        }
    }

    /// Counts a write, which a dry run does instead of counting it as a call.
    pub fn admit(&self) -> Result<HeldWrite, Failure> {
        let number = self.writes.fetch_add(1, Ordering::Relaxed) + 1;
        if number <= self.max_writes {
            return Ok(HeldWrite(number));
        }
        let message = format!("A plan may hold {} writes; this one was left out.", self.max_writes);
        Err(Failure::new(Code::PlanLimit, message)
            .with_hint("Split the job into several plans. The user can raise --max-plan-writes."))
    }

    /// Looks at every request of the program, read or write, for an id that no plan can know.
    pub fn inspect(&self, intent: &Intent) {
        let (url, body) = (intent.url.as_str(), intent.body.as_deref().unwrap_or_default());
        if url.contains(PLACEHOLDER_ID) || body.contains(PLACEHOLDER_ID) {
            self.shared.obstruct(Obstacle::AssignedId { operation: intent.operation.call_id() });
        }
    }

    /// Puts a write into the plan, and answers in the tenant's place. Calls must come in the order of `admit`.
    pub async fn hold(
        &self,
        HeldWrite(number): HeldWrite,
        intent: Intent,
        grounds: Grounds,
        note: Option<String>,
    ) -> Result<Response, Failure> {
        let (shared, is_saved) = (self.shared.clone(), self.is_saved);
        let bytes = intent.body_bytes() + shared.seen.unparsed_bytes();
        let held = parsing(bytes, move || shared.hold(number, &intent, grounds, note, is_saved));
        let (queued, answer) = held.await.inspect_err(|failure| {
            self.shared.obstruct(Obstacle::NotHeld { message: failure.message.clone() })
        })?;
        // If the task has failed, `finish` says why.
        self.queue.lock().as_ref().map(|queue| queue.send(queued));
        Ok(Response::stand_in(200, answer))
    }

    /// The answer to a program's read, as it would be after the writes that were held back before it.
    pub async fn overlay(
        &self,
        read: &Intent,
        response: Response,
        after: usize,
    ) -> Result<Response, Failure> {
        let (path, query) = (read.url.path().to_owned(), read.url.query().unwrap_or_default().to_owned());
        let shared = self.shared.clone();
        let is_whole = read.method == "GET" && read.operation.max_page_size.is_none();
        let is_affected = shared.held.bear_on(&path, 0..after + 1);
        if !is_whole || !is_affected || !(response.status == 200 || response.says_absent()) {
            return Ok(response);
        }
        blocking(move || {
            let body = Some(response.body.as_str()).filter(|_| response.ok);
            let deleted =
                json!({ "title": "Not Found", "detail": "An earlier write of this dry run deletes it." });
            Ok(match shared.held.overlaid(&path, &query, body, after)? {
                Some(document) => Response::stand_in(200, document.to_string()),
                None if response.ok => Response::stand_in(404, deleted.to_string()),
                None => response,
            })
        })
        .await
    }

    /// Keeps the plan from being applied, for this reason.
    pub fn obstruct(&self, obstacle: Obstacle) {
        self.shared.obstruct(obstacle);
    }

    /// How many writes were admitted so far.
    pub fn position(&self) -> usize {
        self.writes.load(Ordering::Relaxed)
    }

    /// Leaves the earlier values that are not read yet unknown.
    pub fn stop_reading(&self) {
        self.shared.reads.stop.cancel();
    }

    /// Waits for the reads, and reviews and saves the plan. `failure` is the program's, if it did not return.
    pub async fn finish(&self, failure: Option<&Failure>, mut end: PlanEnd) -> Result<DryRunEnding, Failure> {
        self.queue.lock().take();
        let writing = self.writing.lock().take();
        let interrupted = || Failure::new(Code::StorageFailed, "The plan could not be written out.");
        let draft = writing.ok_or_else(interrupted)?.await.map_err(|_| interrupted())??;
        let stop = self.shared.reads.stop.clone();
        end.obstacles = std::mem::take(&mut *self.shared.obstacles.lock());
        match failure {
            Some(failure) => {
                end.obstacles.insert(0, Obstacle::ProgramFailed { code: failure.code.to_string() })
            }
            None if stop.is_cancelled() => end.obstacles.push(Obstacle::Cancelled),
            None => {}
        }
        let mut ending =
            DryRunEnding { listed: draft.listed, review: None, is_saved: false, warnings: Vec::new() };
        let (listed, writes) = (ending.listed.len(), draft.writes);
        if listed < writes && !self.is_saved {
            let cut_short = format!("Only the first {listed} of {writes} writes are listed.");
            ending.warnings.push(format!("{cut_short} `scapi-run plan` keeps them all."));
        }
        let Some(writer) = draft.file else { return Ok(ending) };
        let file = blocking(move || end_file(writer, end)).await?;
        let mut review =
            Review::new(self.changes.clone(), file, Provenance { stop, ..Provenance::default() }).await?;
        for (write, warning) in &draft.lacking_scopes {
            review.summary_mut().add_warning(warning, *write);
        }
        if self.is_saved {
            match save(review.clone()).await {
                Ok(()) => ending.is_saved = true,
                Err(Failure { message, hint, .. }) => {
                    ending
                        .warnings
                        .push(format!("The plan was not saved: {message} {}", hint.unwrap_or_default()));
                }
            }
        }
        Ok(DryRunEnding { review: Some(review), ..ending })
    }
}

impl Shared {
    fn obstruct(&self, obstacle: Obstacle) {
        let mut obstacles = self.obstacles.lock();
        if obstacles.len() < 5 && !obstacles.contains(&obstacle) {
            obstacles.push(obstacle);
        }
    }

    fn hold(
        &self,
        number: usize,
        intent: &Intent,
        grounds: Grounds,
        note: Option<String>,
        is_saved: bool,
    ) -> Result<(Queued, String), Failure> {
        if !matches!(intent.identity, Identity::Admin { .. }) {
            self.obstruct(Obstacle::ShopperWrite { operation: intent.operation.call_id() });
        }
        let request = intent.to_request();
        let effect = self.reads.target.routes.catalog().effect(&request);
        let answer = stand_in_body(&request, if is_saved { effect.assigned_fields() } else { Vec::new() });
        let mut write = PlanWrite::new(number, intent.operation.call_id(), request, intent.headers.clone());
        // Until its earlier values are read, `before` carries those that the program expects.
        (write.note, write.exists) = (note, grounds.expected.as_ref().map(Value::is_object));
        write.before = grounds.expected.filter(Value::is_object);
        let sightings = self.seen.entries(&effect, grounds.answers_seen)?;
        Ok((Queued { place: self.held.hold(&write, &effect)?, shopper: intent.shopper(), sightings }, answer))
    }

    /// It blocks. Writes must come in the order of their numbers.
    fn take_up(
        &self,
        Queued { place, shopper, sightings }: Queued,
        sources: &mut Sources,
    ) -> Result<Examined, Failure> {
        let write = self.held.load(place)?;
        let request = write.request();
        let intent = check::request(&self.reads, &request, write.headers.clone(), shopper)?;
        let effect = self.reads.target.routes.catalog().effect(&request);
        let turn = sources.choose(&self.held, write.number, &effect, &sightings);
        Ok(Examined { write, intent, effect, sightings, turn, lacks_scope: None })
    }

    async fn ask_tenant(&self, mut examined: Examined) -> Examined {
        let Examined { intent, effect, turn, lacks_scope, .. } = &mut examined;
        *lacks_scope = self.reads.stop.run_until_cancelled(self.missing_scope(intent)).await.flatten();
        if let (Some(Turn { source: ValueSource::Tenant(answer), .. }), Some(reading)) =
            (turn, effect.reading())
        {
            *answer = Some(self.read(reading, intent).await);
        }
        examined
    }

    /// Gives a write's line in the plan, and its form for people. It blocks, and writes must come in order.
    fn describe(
        &self,
        examined: Examined,
        states: &mut EarlierStates,
        is_listed: bool,
    ) -> Result<Described, Failure> {
        let Examined { mut write, mut intent, mut effect, sightings, turn, lacks_scope } = examined;
        let mut expected = write.exists.take().map(|_| write.before.take().unwrap_or_default());
        let rehearsed = expected.take_if(|_| self.is_rehearsed);
        if let Some(turn) = turn {
            let (catalog, expected) = (&self.reads.target.routes.catalog(), expected.as_ref());
            let evidence =
                Evidence { catalog, held: &self.held, seen: &self.seen, sightings: &sightings, expected };
            states.set_before(&mut write, &effect, turn, evidence)?;
        }
        if let Some(rehearsed) = rehearsed {
            fit_to_tenant(&self.reads.target.routes.catalog(), &mut write, &effect, &rehearsed);
            (intent, effect) = checked(&self.reads, &write)?;
        }
        if states.longest_list > MAX_LIST_ITEMS {
            self.obstruct(Obstacle::ListTooLong { most: MAX_LIST_ITEMS });
        }
        let planned = is_listed.then(|| PlannedWrite::new(&self.reads, &write, &intent, &effect));
        let number = write.number;
        let line = serde_json::to_string(&PlanLine::Write(write)).unwrap_or_default();
        let (line, scrubbed) = self.reads.target.data_scrubber.json(line);
        if !scrubbed.is_empty() {
            self.obstruct(Obstacle::HoldsCredential { write: number });
        }
        Ok(Described { line, number, planned, lacks_scope })
    }

    /// `Err` says why the earlier values are unknown.
    async fn read(&self, reading: &Reading, write: &Intent) -> Result<Option<Value>, String> {
        let read = async {
            let _turn = self.reads.turn(write).await;
            if self.failed_reads.load(Ordering::Relaxed) >= MAX_FAILED_READS {
                return Err("the tenant stopped answering".to_owned());
            }
            let document = self.reader.read(reading, write).await.map_err(|cause| {
                self.failed_reads.fetch_add(usize::from(cause.is_outage()), Ordering::Relaxed);
                cause.to_string()
            })?;
            self.failed_reads.store(0, Ordering::Relaxed);
            self.reads.calls.count_unlisted();
            Ok(document.content)
        };
        self.reads
            .stop
            .run_until_cancelled(read)
            .await
            .unwrap_or_else(|| Err("the run ended first".to_owned()))
    }

    async fn missing_scope(&self, intent: &Intent) -> Option<String> {
        let would_be_sent = intent.judge(&self.reads.target).action != Action::Block;
        if !would_be_sent || !matches!(intent.identity, Identity::Admin { .. }) {
            return None;
        }
        let failure = token_for(&self.reads, intent)
            .await
            .err()
            .filter(|failure| failure.code == Code::ScopeMissing)?;
        Some(format!("It would fail: {}", failure.message))
    }
}

async fn write_plan(
    shared: Arc<Shared>,
    mut queued: mpsc::UnboundedReceiver<Queued>,
    header: Option<PlanHeader>,
) -> Result<Draft, Failure> {
    let limits = shared.reads.limits;
    let mut draft = blocking(move || Draft::new(header, limits.max_calls.clamp(20, 10_000))).await?;
    let (sources, mut states) = (Arc::new(Mutex::new(Sources::default())), EarlierStates::default());
    let take_up = |batch: Vec<Queued>| {
        let (shared, sources) = (shared.clone(), sources.clone());
        blocking(move || {
            stream::iter(
                batch.into_iter().map(|it| shared.take_up(it, &mut sources.lock())).collect::<Vec<_>>(),
            )
        })
    };
    let ask_tenant = |examined: Result<Examined, Failure>| {
        let shared = shared.clone();
        tokio::spawn(async move { Ok::<_, Failure>(shared.ask_tenant(examined?).await) })
    };
    let taken_up = in_batches(stream::poll_fn(|task| queued.poll_recv(task))).then(take_up).flatten();
    // More than can be in flight, so that one slow read doesn't leave the others idle.
    let examined = taken_up.map(ask_tenant).buffered(shared.reads.max_concurrency().saturating_mul(4));
    let mut batches = std::pin::pin!(in_batches(examined));
    while let Some(batch) = batches.next().await {
        let shared = shared.clone();
        (draft, states) = blocking(move || {
            for examined in batch {
                let examined = examined
                    .map_err(|_| Failure::new(Code::StorageFailed, "A held-back write was lost."))??;
                let is_listed = draft.listed.len() < draft.max_listed;
                draft.add(shared.describe(examined, &mut states, is_listed)?)?;
            }
            Ok::<_, Failure>((draft, states))
        })
        .await?;
    }
    Ok(draft)
}

fn in_batches<Item>(writes: impl Stream<Item = Item>) -> impl Stream<Item = Vec<Item>> {
    tokio_stream::StreamExt::chunks_timeout(writes, BATCH_WRITES, BATCH_PATIENCE)
}

impl Draft {
    fn new(header: Option<PlanHeader>, max_listed: usize) -> Result<Self, Failure> {
        let start_file = |header: PlanHeader| {
            let mut writer = PlanWriter::new()?;
            writer.push(&PlanLine::Plan(header)).map(|()| writer)
        };
        Ok(Self {
            file: header.map(start_file).transpose()?,
            lacking_scopes: Vec::new(),
            listed: Vec::new(),
            max_listed,
            detail_bytes: 0,
            writes: 0,
        })
    }

    fn add(&mut self, Described { line, number, planned, lacks_scope }: Described) -> Result<(), Failure> {
        self.writes += 1;
        if let Some(writer) = &mut self.file {
            writer.push_text(&line)?;
        }
        self.lacking_scopes.extend(lacks_scope.clone().map(|warning| (number, warning)));
        if let Some(mut write) = planned {
            write.warnings.extend(lacks_scope);
            // Each value stands in the body and in the changes, and takes far more parsed than as JSON.
            let bytes = 2 * (line.len() + line.matches(',').count() * size_of::<Value>());
            if self.detail_bytes + bytes <= MAX_LISTED_DETAIL_BYTES {
                self.detail_bytes += bytes;
            } else {
                (write.body, write.changes) = (None, None);
                write.warnings.push(NO_ROOM.to_owned());
            }
            self.listed.push(write);
        }
        Ok(())
    }
}

fn end_file(mut writer: PlanWriter, end: PlanEnd) -> Result<PlanFile, Failure> {
    writer.push(&PlanLine::End(end))?;
    writer.finish()
}

async fn save(review: Review) -> Result<(), Failure> {
    let heading = PlanHeading::new(review.id(), &review.summary, false);
    blocking(move || review.changes.journal.archive.save_plan(&review.file, &heading)).await
}

/// The write's own body, with a placeholder for each id that the server would add.
fn stand_in_body(request: &Request, assigned_fields: Vec<String>) -> String {
    let mut body = request.body.clone().or_else(|| (!assigned_fields.is_empty()).then(|| json!({})));
    if let Some(members) = body.as_mut().and_then(Value::as_object_mut) {
        members.extend(assigned_fields.into_iter().map(|name| (name, PLACEHOLDER_ID.into())));
    }
    body.map(|body| body.to_string()).unwrap_or_default()
}
