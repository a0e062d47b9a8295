//! Applies an approved plan: sends its writes side by side, as far as their order allows.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use parking_lot::Mutex;
use scapi_protocol::{Code, Failure};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::apply_write::{Applier, ApplyOptions, CheckedWrite};
use super::attempts::EarlierAttempts;
use super::order::{Dependencies, Readiness, Schedule};
use super::report::{ApplyCounts, Ending, Report, WriteOutcome};
use crate::background::blocking;
use crate::history::{Approval, LiveApply, NewRun, PlanHeading, RunEnding, Start};
use crate::plans::review::{Review, checked};
use crate::request::{GRACE, RequestContext};
use crate::storage::SqlValue;

/// How far the plan is read ahead of the writes in flight, in search of some that need not wait.
const LOOK_AHEAD: usize = 64;
const STOPPED_BEFORE: &str = "The apply stopped before it.";

/// A running apply. It goes on if this is dropped.
pub struct Application {
    monitor: ApplyMonitor,
    report: oneshot::Receiver<Report>,
}

/// Watches or stops an apply from elsewhere.
#[derive(Clone)]
pub struct ApplyMonitor {
    execution_id: Uuid,
    total: usize,
    started: Instant,
    counts: Arc<Mutex<ApplyCounts>>,
    cancel: CancellationToken,
    abort: CancellationToken,
}

/// How far an apply is.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct ApplyProgress {
    /// The writes that are over.
    pub counts: ApplyCounts,
    /// All writes of the plan.
    pub total: usize,
    /// Time since the start.
    pub elapsed: Duration,
    /// At the speed so far. `None` until there is one.
    pub time_left: Option<Duration>,
}

impl ApplyProgress {
    pub(super) fn new(counts: ApplyCounts, total: usize, elapsed: Duration) -> Self {
        let done = counts.total();
        let time_left = (done > 0).then(|| elapsed.mul_f64(total.saturating_sub(done) as f64 / done as f64));
        Self { counts, total, elapsed, time_left }
    }
}

impl Application {
    /// A handle for its id, its progress and stopping it.
    pub fn monitor(&self) -> ApplyMonitor {
        self.monitor.clone()
    }

    /// Waits for its end.
    pub async fn finish(self) -> Result<Report, Failure> {
        self.report.await.map_err(|_| no_report())
    }
}

fn no_report() -> Failure {
    Failure::new(Code::ExecutionExited, "The apply ended without a report.")
        .with_hint("Apply the plan again.")
}

impl ApplyMonitor {
    /// The attempt's id in the journal.
    pub fn id(&self) -> Uuid {
        self.execution_id
    }

    /// Starts no further write, and gives those in flight a few seconds.
    pub fn cancel(&self) {
        self.cancel.cancel();
    }

    /// Like [`ApplyMonitor::cancel`], but does not wait.
    pub fn abort(&self) {
        self.cancel.cancel();
        self.abort.cancel();
    }

    /// How far it is.
    pub fn progress(&self) -> ApplyProgress {
        ApplyProgress::new(*self.counts.lock(), self.total, self.started.elapsed())
    }
}

impl Review {
    /// Starts applying the plan, or goes on with it if an earlier attempt ended early.
    pub async fn apply(self, mut options: ApplyOptions) -> Result<Application, Failure> {
        let stored = self.admit(&options).await?;
        options.skip.extend(self.left_out_earlier().await?);
        let context = self.changes.context(self.changes.config.clone());
        let registration = self.changes.work.register(context.execution_id, &self.changes.caller, true);
        let monitor = ApplyMonitor {
            execution_id: context.execution_id,
            total: self.summary.writes,
            started: Instant::now(),
            counts: Arc::default(),
            cancel: registration.work.cancel.clone(),
            abort: registration.work.abort.clone(),
        };
        // Whoever waits for this may give up. In a task of its own, it never leaves the plan taken and not applied.
        let (started, has_started) = oneshot::channel();
        tokio::spawn(async move {
            let applier = match self.prepare(context, options, stored, &monitor).await {
                Ok(applier) => Arc::new(applier),
                Err(failure) => return drop(started.send(Err(failure))),
            };
            let (finished, report) = oneshot::channel();
            if started.send(Ok(Application { monitor: monitor.clone(), report })).is_err() {
                monitor.cancel();
            }
            let _ = finished.send(self.run(applier, monitor).await);
            drop(registration);
        });
        has_started.await.map_err(|_| no_report())?
    }

    /// Takes the plan, which keeps out every other apply of it, and reads what earlier attempts did.
    async fn prepare(
        &self,
        mut context: RequestContext,
        options: ApplyOptions,
        stored: Option<PlanHeading>,
        monitor: &ApplyMonitor,
    ) -> Result<Applier, Failure> {
        let changes = &self.changes;
        let is_true_undo = stored.as_ref().is_some_and(|plan| plan.is_true_undo);
        let start = Start {
            undoes: self.summary.undoes.filter(|_| is_true_undo),
            ..self.start_of(context.execution_id)
        };
        let approval = Approval::given(changes.caller.name(), options.approver).map(|approval| Approval {
            accepted: options.accepted.clone(),
            left_out: options.skip.iter().copied().collect(),
            ..approval
        });
        let (history, file) = (changes.history().await, self.file.clone());
        let heading = PlanHeading::new(self.id(), &self.summary, false);
        let (start, run, history) = blocking(move || {
            // A plan from a file is kept too, so that its id is enough from now on.
            if stored.is_none() {
                history.archive.save_plan(&file, &heading)?;
            }
            let run = history.archive.take_plan(&start, approval.as_ref(), heading.writes)?;
            Ok::<_, Failure>((start, run, history))
        })
        .await?;

        let counts = monitor.counts.clone();
        context.journal = Arc::new(changes.journal.begin(NewRun {
            start,
            approval: None,
            program: String::new(),
            scrubber: context.target.data_scrubber.clone(),
            apply: Some(LiveApply {
                run,
                ignores_quota: is_true_undo,
                keeps_bodies: changes.options.journal,
                counts: Box::new(move || SqlValue::of(&*counts.lock())),
                cancel: monitor.cancel.clone(),
            }),
        }));
        let (id, rewritten) = (self.id().to_owned(), self.rewritten.clone());
        let (earlier, sendings) =
            blocking(move || EarlierAttempts::of(&history.record_of_plan(&id)?, rewritten)).await?;
        context.journal.adopt(sendings);
        let records_undo = changes.options.journal && changes.options.records_undo;
        let mut applier =
            Applier::new(Arc::new(context), options, records_undo, earlier, self.summary.undoes.is_some());
        applier.is_true_undo = is_true_undo;
        Ok(applier)
    }

    async fn run(self, applier: Arc<Applier>, monitor: ApplyMonitor) -> Report {
        let mut report = Report {
            execution_id: monitor.execution_id,
            plan_id: self.id().to_owned(),
            counts: ApplyCounts::default(),
            outcomes: vec![WriteOutcome::NotSent; self.summary.writes],
            exceptions: Vec::new(),
            stored_as: Vec::new(),
            not_restored: self.summary.not_restored.clone(),
            stopped_by: None,
        };
        let note = |write: &CheckedWrite, ending: Ending| {
            monitor.counts.lock().add(ending.outcome);
            report.outcomes[write.planned.number - 1] = ending.outcome;
            report.note(write.planned.number, &write.intent, ending, &applier.context.target.scrubber);
        };
        let interrupt = async {
            monitor.cancel.cancelled().await;
            applier.stop(
                Failure::new(Code::ExecutionCancelled, "The apply was interrupted.")
                    .with_hint("Apply the plan again to go on."),
            );
            let _ = tokio::time::timeout(GRACE, monitor.abort.cancelled()).await;
            monitor.abort.cancel();
            std::future::pending().await
        };
        tokio::select! {
            biased;
            () = interrupt => {}
            () = apply_in_order(&applier, self.read_ahead(applier.context.clone()), &monitor.abort, note) => {}
        }
        report.outcomes.iter().for_each(|outcome| report.counts.add(*outcome));
        report.exceptions.sort_by_key(|exception| exception.number);
        report.stored_as.sort_by_key(|write| write.number);
        report.stopped_by = applier
            .stopped_by
            .lock()
            .take()
            .filter(|_| !report.exceptions.is_empty() || !report.is_complete());
        let ending = RunEnding {
            code: report.stopped_by.as_ref().map(|failure| failure.code),
            made_plan: None,
            report: report.to_stored(),
            completes_plan: report.exceptions.is_empty() && report.counts.not_sent == 0,
        };
        applier.context.journal.end(report.status(), ending);
        // Whoever has the report may apply the plan again at once, on any replica.
        self.changes.history().await;
        report
    }

    /// Reads and checks the writes on another thread, a few ahead of need.
    fn read_ahead(&self, context: Arc<RequestContext>) -> mpsc::Receiver<Result<Scheduled, Failure>> {
        let ((writes, upcoming), file, is_undo) =
            (mpsc::channel(LOOK_AHEAD), self.file.clone(), self.summary.undoes.is_some());
        tokio::task::spawn_blocking(move || {
            let schedule = |planned| {
                let (intent, effect) = checked(&context, &planned)?;
                let dependencies = Dependencies::of(&planned, &intent, &effect, is_undo);
                Ok(Scheduled { write: CheckedWrite { planned, intent, effect }, dependencies })
            };
            file.writes().try_for_each(|planned| writes.blocking_send(planned.and_then(schedule)).ok());
        });
        upcoming
    }
}

struct Scheduled {
    write: CheckedWrite,
    dependencies: Dependencies,
}

/// Gives every write to `note` once, with its ending.
async fn apply_in_order(
    applier: &Applier,
    mut upcoming: mpsc::Receiver<Result<Scheduled, Failure>>,
    abort: &CancellationToken,
    mut note: impl FnMut(&CheckedWrite, Ending),
) {
    let max_in_flight = applier.context.max_concurrency();
    let (mut schedule, mut waiting, mut in_flight) =
        (Schedule::default(), Vec::<Scheduled>::new(), FuturesUnordered::new());
    let mut has_more = true;
    loop {
        let mut index = 0;
        while index < waiting.len() && in_flight.len() < max_in_flight {
            let refusal =
                match schedule.readiness(waiting[index].write.planned.number, &waiting[index].dependencies) {
                    _ if applier.options.skip.contains(&waiting[index].write.planned.number) => None,
                    _ if applier.context.stop.is_cancelled() => Some(STOPPED_BEFORE.to_owned()),
                    Readiness::Prevented(earlier) => {
                        Some(format!("It may depend on write {earlier}, which is not in place."))
                    }
                    Readiness::Ready => None,
                    Readiness::Waiting => {
                        index += 1;
                        continue;
                    }
                };
            let scheduled = waiting.remove(index);
            in_flight.push(async move {
                let ending = match refusal {
                    Some(reason) => Ending::new(WriteOutcome::NotSent, reason),
                    None => apply_in_its_turn(applier, &scheduled.write, abort).await,
                };
                (scheduled, ending)
            });
        }
        tokio::select! {
            Some((Scheduled { write, dependencies }, ending)) = in_flight.next() => {
                schedule.finish(write.planned.number, &dependencies, &ending);
                note(&write, ending);
            }
            next = upcoming.recv(), if has_more && waiting.len() < LOOK_AHEAD => match next {
                Some(Ok(scheduled)) => {
                    schedule.enter(scheduled.write.planned.number, &scheduled.dependencies);
                    waiting.push(scheduled);
                }
                Some(Err(failure)) => applier.stop(failure),
                None => has_more = false,
            },
            else => return,
        }
    }
}

async fn apply_in_its_turn(applier: &Applier, write: &CheckedWrite, abort: &CancellationToken) -> Ending {
    if applier.options.skip.contains(&write.planned.number) {
        return Ending::new(WriteOutcome::Skipped, "");
    }
    let Some(_turn) = applier.context.stop.run_until_cancelled(applier.context.turn(&write.intent)).await
    else {
        return Ending::new(WriteOutcome::NotSent, STOPPED_BEFORE);
    };
    // Boxed, so that a write that only waits its turn takes little memory.
    abort.run_until_cancelled(Box::pin(applier.apply(write))).await.unwrap_or_else(|| {
        Ending::new(
            WriteOutcome::Unknown,
            "The apply ended before its answer came. Applying again finds out.",
        )
    })
}
