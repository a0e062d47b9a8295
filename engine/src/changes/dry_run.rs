//! Holds a program's writes back, and makes a plan of them.
//!
//! The program gets a stand-in answer at once. A task beside it reads each write's earlier values, in no hurry,
//! and writes the plan out in the program's order.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use scapi_protocol::{Code, Failure};
use scapi_spec::behaviour::{Effect, Reading, Request};
use serde_json::{Value, json};
use tokio::sync::{OnceCell, mpsc};
use tokio::task::JoinHandle;
use url::form_urlencoded;

use super::earlier_values::{Reader, read_document};
use super::plan_file::{PlanEnd, PlanFile, PlanHeader, PlanLine, PlanWrite, PlanWriter, Source};
use super::scope::plans_in;
use super::shown_write::{PlannedWrite, ShownWrite};
use super::spool::{Place, Spool};
use super::summary::{SavedPlan, Summary};
use crate::background::{blocking, parsing};
use crate::policy::Action;
use crate::request::{Identity, Intent, RequestContext, Response, check, token_for};
use crate::store::Store;
use crate::target::auth::Shopper;

/// Past this much memory, an outcome lists further writes without their bodies and changes.
const MAX_LISTED_DETAIL_BYTES: usize = 64 * 1024 * 1024;
const NO_ROOM: &str = "The plan is too large to hold all of this write's body and changes.";
/// After this many reads in a row met an outage, the rest are not tried.
const MAX_FAILED_READS: usize = 20;
/// Stands in for an id that the server would assign, so that a request that uses one can be recognised.
const PLACEHOLDER_ID: &str = "assigned-when-applied";

pub(crate) struct DryRun {
    shared: Arc<Shared>,
    queue: Mutex<Option<mpsc::UnboundedSender<Queued>>>,
    writing: Mutex<Option<JoinHandle<Result<Draft, Failure>>>>,
    /// The store, if the plan is to be saved.
    store: Option<Arc<dyn Store>>,
    max_writes: usize,
    writes: AtomicUsize,
}

/// A write that has its place in the plan.
pub(crate) struct HeldWrite(usize);

/// What is left of a dry run.
pub(crate) struct DryRunEnding {
    /// The first writes.
    pub listed: Vec<PlannedWrite>,
    pub saved: Option<SavedPlan>,
    pub warnings: Vec<String>,
}

struct Shared {
    /// The program's context, but with no deadline, and not stopped by the program's end.
    reads: Arc<RequestContext>,
    spool: OnceCell<Arc<Spool>>,
    /// The held-back writes to each resource, by a hash of the path of the read that shows it.
    by_resource: Mutex<HashMap<u64, Vec<(usize, Place)>>>,
    hasher: RandomState,
    obstacles: Mutex<Vec<String>>,
    failed_reads: AtomicUsize,
}

struct Queued {
    place: Place,
    shopper: Option<Arc<Shopper>>,
}

/// The plan so far.
struct Draft {
    /// `None` if the plan is only listed.
    file: Option<(PlanWriter, Summary)>,
    listed: Vec<PlannedWrite>,
    max_listed: usize,
    detail_bytes: usize,
    writes: usize,
}

impl DryRun {
    /// With `saving`, the plan is kept in that store, under that header.
    pub fn start(
        reads: Arc<RequestContext>,
        max_writes: usize,
        saving: Option<(Arc<dyn Store>, PlanHeader)>,
    ) -> Self {
        let (store, header) = saving.unzip();
        let shared = Arc::new(Shared {
            reads,
            spool: OnceCell::new(),
            by_resource: Mutex::default(),
            hasher: RandomState::new(),
            obstacles: Mutex::default(),
            failed_reads: AtomicUsize::new(0),
        });
        let (queue, queued) = mpsc::unbounded_channel();
        let writing = Mutex::new(Some(tokio::spawn(write_plan(shared.clone(), queued, header))));
        Self {
            shared,
            queue: Mutex::new(Some(queue)),
            writing,
            store,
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
        self.shared.obstruct(format!("Its program went past the limit of {} writes.", self.max_writes));
        Err(Failure::new(Code::PlanLimit, message)
            .with_hint("Split the job into several plans. The user can raise --max-plan-writes."))
    }

    /// Looks at every request of the program, read or write, for an id that no plan can know.
    pub fn inspect(&self, intent: &Intent) {
        let (url, body) = (intent.url.as_str(), intent.body.as_deref().unwrap_or_default());
        if url.contains(PLACEHOLDER_ID) || body.contains(PLACEHOLDER_ID) {
            self.shared.obstruct(format!(
                "{} used an id that only the server can assign. Apply the creation first, and plan the rest afterwards.",
                intent.operation.call_id()
            ));
        }
    }

    /// Puts a write into the plan, and answers in the tenant's place. Calls must come in the order of `admit`.
    pub async fn hold(&self, HeldWrite(number): HeldWrite, intent: Intent) -> Result<Response, Failure> {
        let (shared, is_saved, shopper) = (self.shared.clone(), self.store.is_some(), intent.shopper());
        let held = async {
            let spool =
                shared.spool.get_or_try_init(|| blocking(|| Spool::new().map(Arc::new))).await?.clone();
            blocking(move || shared.hold(&spool, number, &intent, is_saved)).await
        };
        let (place, answer) =
            held.await.inspect_err(|failure| self.shared.obstruct(failure.message.clone()))?;
        // If the task has failed, `finish` says why.
        self.queue.lock().as_ref().map(|queue| queue.send(Queued { place, shopper }));
        Ok(Response::stand_in(200, answer))
    }

    /// The answer to a program's read, as it would be after the writes that were held back before it.
    pub async fn overlay(
        &self,
        read: &Intent,
        response: Response,
        after: usize,
    ) -> Result<Response, Failure> {
        let effects =
            self.shared.effects_on(read.url.path(), read.url.query().unwrap_or_default(), after + 1).await?;
        let is_whole = |effect: &Effect| effect.reading().is_some_and(|reading| !reading.is_paged);
        if read.method != "GET" || !matches!(response.status, 200 | 404) || !effects.iter().any(is_whole) {
            return Ok(response);
        }
        Ok(parsing(response.body.len(), move || {
            let document = serde_json::from_str(&response.body).ok().filter(|_| response.ok);
            match apply_all(&effects, document) {
                Some(document) => Response::stand_in(200, document.to_string()),
                None if response.ok => Response::stand_in(
                    404,
                    json!({ "title": "Not Found", "detail": "An earlier write of this dry run deletes it." })
                        .to_string(),
                ),
                None => response,
            }
        })
        .await)
    }

    /// How many writes were admitted so far.
    pub fn position(&self) -> usize {
        self.writes.load(Ordering::Relaxed)
    }

    /// Leaves the earlier values that are not read yet unknown.
    pub fn stop_reading(&self) {
        self.shared.reads.stop.cancel();
    }

    /// Waits for the reads, and saves the plan. `failure` is the program's, if it did not return.
    pub async fn finish(
        &self,
        failure: Option<&Failure>,
        sources: Vec<Source>,
    ) -> Result<DryRunEnding, Failure> {
        self.queue.lock().take();
        let writing = self.writing.lock().take();
        let interrupted = || Failure::new(Code::StorageFailed, "The plan could not be written out.");
        let draft = writing.ok_or_else(interrupted)?.await.map_err(|_| interrupted())??;
        let mut obstacles = std::mem::take(&mut *self.shared.obstacles.lock());
        match failure {
            Some(failure) => obstacles
                .insert(0, format!("Its program failed ({}), so it may be incomplete.", failure.code)),
            None if self.shared.reads.stop.is_cancelled() => {
                obstacles.push("It was cancelled before all was read.".to_owned())
            }
            None => {}
        }
        let store = self.store.clone();
        blocking(move || draft.finish(PlanEnd { obstacles, sources }, store.as_deref())).await
    }
}

impl Shared {
    fn obstruct(&self, obstacle: String) {
        let mut obstacles = self.obstacles.lock();
        if obstacles.len() < 5 && !obstacles.contains(&obstacle) {
            obstacles.push(obstacle);
        }
    }

    fn resource_of(&self, effect: &Effect) -> Option<u64> {
        effect.reading().map(|reading| self.hasher.hash_one(&reading.request.path))
    }

    fn hold(
        &self,
        spool: &Spool,
        number: usize,
        intent: &Intent,
        is_saved: bool,
    ) -> Result<(Place, String), Failure> {
        if !matches!(intent.identity, Identity::Admin { .. }) {
            self.obstruct(format!(
                "{} writes as a shopper, whose session no plan can keep.",
                intent.operation.call_id()
            ));
        }
        let request = intent.to_request();
        let effect = self.reads.target.routes.catalog().effect(&request);
        let answer = stand_in_body(&request, if is_saved { effect.assigned_fields() } else { Vec::new() });
        let place = spool.push(&PlanWrite::new(
            number,
            intent.operation.call_id(),
            request,
            intent.headers.clone(),
        ))?;
        if let Some(resource) = self.resource_of(&effect) {
            self.by_resource
                .lock()
                .entry(resource)
                .or_insert_with(|| Vec::with_capacity(1))
                .push((number, place));
        }
        Ok((place, answer))
    }

    /// What the writes before `number` do to the resource that this read shows, in order.
    async fn effects_on(
        self: &Arc<Self>,
        path: &str,
        query: &str,
        number: usize,
    ) -> Result<Vec<Effect>, Failure> {
        let mut earlier =
            self.by_resource.lock().get(&self.hasher.hash_one(path)).cloned().unwrap_or_default();
        earlier.retain(|(other, _)| *other < number);
        let Some(spool) = self.spool.get().filter(|_| !earlier.is_empty()).cloned() else {
            return Ok(Vec::new());
        };
        let catalog = self.reads.target.routes.catalog();
        let read_effect =
            move |(_, place): &(usize, Place)| Ok(catalog.effect(&spool.get::<PlanWrite>(*place)?.request()));
        let mut effects: Vec<Effect> =
            blocking(move || earlier.iter().map(read_effect).collect::<Result<_, Failure>>()).await?;
        // Reads of one resource may differ in `expand` or `select`. A campaign belongs to one site, a product to all.
        let is_same_site = |reading: &Reading| {
            site_in(&reading.request.query).is_none_or(|site| Some(site) == site_in(query))
        };
        effects.retain(|effect| effect.reading().is_some_and(is_same_site));
        Ok(effects)
    }

    /// Reads one write's earlier values, and gives its line in the plan and its form for people.
    async fn examine(
        self: Arc<Self>,
        Queued { place, shopper }: Queued,
    ) -> Result<(String, ShownWrite), Failure> {
        let this = self.clone();
        let (mut write, intent, effect) = blocking(move || {
            let spool = this
                .spool
                .get()
                .ok_or_else(|| Failure::new(Code::StorageFailed, "A held-back write was lost."))?;
            let write: PlanWrite = spool.get(place)?;
            let request = write.request();
            let intent = check::request(&this.reads, &request, write.headers.clone(), shopper)?;
            Ok::<_, Failure>((write, intent, this.reads.target.routes.catalog().effect(&request)))
        })
        .await?;
        let lacks_scope = self.reads.stop.run_until_cancelled(self.missing_scope(&intent)).await.flatten();
        if let Some(reading) = effect.reading() {
            let read = async {
                let _turn = self.reads.turns.acquire().await;
                read_document(&self.reads, reading, &intent, Reader::DryRun).await
            };
            let is_worth_trying = self.failed_reads.load(Ordering::Relaxed) < MAX_FAILED_READS;
            match if is_worth_trying { self.reads.stop.run_until_cancelled(read).await } else { None } {
                Some(Ok(document)) => {
                    self.failed_reads.store(0, Ordering::Relaxed);
                    let earlier =
                        self.effects_on(&reading.request.path, &reading.request.query, write.number).await?;
                    write.set_before(effect.touched(apply_all(&earlier, document.content).as_ref()));
                }
                Some(Err(cause)) => {
                    self.failed_reads.fetch_add(usize::from(cause.is_outage()), Ordering::Relaxed);
                    write.unread = Some(cause.to_string());
                }
                None if is_worth_trying => write.unread = Some("the run ended first".to_owned()),
                None => write.unread = Some("the tenant stopped answering".to_owned()),
            }
        }
        Ok(parsing(place.bytes, move || {
            let mut shown = ShownWrite::new(&self.reads, &write, &intent, &effect);
            shown.write.warnings.extend(lacks_scope);
            let number = write.number;
            let line = serde_json::to_string(&PlanLine::Write(write)).unwrap_or_default();
            let (line, scrubbed) = self.reads.target.data_scrubber.json(line);
            if !scrubbed.is_empty() {
                self.obstruct(format!(
                    "Write {number} holds one of our credentials, which no plan may keep."
                ));
            }
            (line, shown)
        })
        .await)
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
    // More than can be in flight, so that one slow read doesn't leave the others idle.
    let examined = stream::poll_fn(|task| queued.poll_recv(task))
        .map(|write| tokio::spawn(shared.clone().examine(write)))
        .buffered(limits.max_concurrency.saturating_mul(4));
    let mut batches = examined.ready_chunks(64);
    while let Some(batch) = batches.next().await {
        draft = blocking(move || {
            for examined in batch {
                let (line, shown) = examined
                    .map_err(|_| Failure::new(Code::StorageFailed, "A held-back write was lost."))??;
                draft.add(&line, shown)?;
            }
            Ok::<_, Failure>(draft)
        })
        .await?;
    }
    Ok(draft)
}

impl Draft {
    fn new(header: Option<PlanHeader>, max_listed: usize) -> Result<Self, Failure> {
        let start_file = |header: PlanHeader| {
            let (mut writer, summary) = (PlanWriter::new()?, Summary::new(&header));
            writer.push(&PlanLine::Plan(header)).map(|()| (writer, summary))
        };
        Ok(Self {
            file: header.map(start_file).transpose()?,
            listed: Vec::new(),
            max_listed,
            detail_bytes: 0,
            writes: 0,
        })
    }

    fn add(&mut self, line: &str, shown: ShownWrite) -> Result<(), Failure> {
        self.writes += 1;
        if let Some((writer, summary)) = &mut self.file {
            writer.push_text(line)?;
            summary.add(&shown);
        }
        if self.listed.len() < self.max_listed {
            let mut write = shown.write;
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

    fn finish(self, end: PlanEnd, store: Option<&dyn Store>) -> Result<DryRunEnding, Failure> {
        let mut ending = DryRunEnding { listed: self.listed, saved: None, warnings: Vec::new() };
        let Some(((mut writer, mut summary), store)) = self.file.zip(store) else {
            let (listed, writes) = (ending.listed.len(), self.writes);
            let cut_short = format!(
                "Only the first {listed} of {writes} writes are listed. `scapi-run plan` keeps them all."
            );
            ending.warnings.extend((listed < writes).then_some(cut_short));
            return Ok(ending);
        };
        writer.push(&PlanLine::End(end.clone()))?;
        summary.end(end);
        let file = writer.finish()?;
        match keep(&file, summary.origin == "simulated", store) {
            Ok(()) => ending.saved = Some(SavedPlan { id: file.id, summary }),
            Err(failure) => ending.warnings.push(format!(
                "The plan was not saved: {} {}",
                failure.message,
                failure.hint.unwrap_or_default()
            )),
        }
        Ok(ending)
    }
}

fn keep(file: &PlanFile, is_simulated: bool, store: &dyn Store) -> Result<(), Failure> {
    store.check_room(plans_in(is_simulated), file.bytes())?;
    Ok(store.put(plans_in(is_simulated), &file.id, &mut file.content()?)?)
}

fn site_in(query: &str) -> Option<String> {
    form_urlencoded::parse(query.as_bytes())
        .find(|(name, _)| name == "siteId")
        .map(|(_, site)| site.into_owned())
}

fn apply_all(effects: &[Effect], document: Option<Value>) -> Option<Value> {
    effects.iter().fold(document, |document, effect| effect.applied_to(document.as_ref()))
}

/// The write's own body, with a placeholder for each id that the server would add.
fn stand_in_body(request: &Request, assigned_fields: Vec<String>) -> String {
    let mut body = request.body.clone().or_else(|| (!assigned_fields.is_empty()).then(|| json!({})));
    if let Some(members) = body.as_mut().and_then(Value::as_object_mut) {
        members.extend(assigned_fields.into_iter().map(|name| (name, PLACEHOLDER_ID.into())));
    }
    body.map(|body| body.to_string()).unwrap_or_default()
}
