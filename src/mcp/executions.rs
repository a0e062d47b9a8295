//! One caller's executions. They outlive the request that started them, to be approved, cancelled or saved.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rmcp::model::CallToolResult;
use scapi_engine::config::Selection;
use scapi_engine::{Approval, Decision, Event, Monitor, Outcome, Prompt, Run};
use tokio::sync::watch;
use uuid::Uuid;

/// How many results are kept, and how many sources.
pub const REMEMBERED: usize = 50;

#[derive(Default)]
pub struct Executions(Mutex<Table>);

#[derive(Default)]
struct Table {
    tracked: HashMap<Uuid, Arc<Tracked>>,
    finished: VecDeque<Uuid>,
    sources: VecDeque<(Uuid, Source)>,
}

/// A program, with the configuration whose secrets it must not hold if it is saved.
#[derive(Clone)]
pub struct Source {
    pub code: String,
    pub selection: Selection,
}

/// One execution, running or finished.
pub struct Tracked {
    pub monitor: Monitor,
    state: watch::Sender<State>,
}

#[derive(Default)]
struct State {
    /// How many approvals the run has asked for.
    round: u32,
    /// The approval of `round`, until it is answered.
    pending: Option<Approval>,
    answered: Option<(u32, Decision)>,
    result: Option<CallToolResult>,
}

/// Where an execution has stopped.
pub enum Stop {
    Asking { round: u32, prompt: Box<Prompt> },
    Finished(CallToolResult),
}

impl Executions {
    /// Follows `run` to its end, at which `render` makes the result.
    pub fn track(
        self: &Arc<Self>,
        mut run: Run,
        source: Source,
        render: impl FnOnce(Outcome) -> CallToolResult + Send + 'static,
    ) -> Arc<Tracked> {
        let tracked = Arc::new(Tracked { monitor: run.monitor(), state: watch::Sender::default() });
        self.table().tracked.insert(tracked.monitor.id(), tracked.clone());
        let (executions, state) = (self.clone(), tracked.state.clone());
        tokio::spawn(async move {
            let outcome = loop {
                match run.next().await {
                    Event::Log(..) => {}
                    Event::Approval(approval) => state.send_modify(|state| {
                        state.round += 1;
                        state.pending = Some(approval);
                    }),
                    Event::Finished(outcome) => break *outcome,
                }
            };
            executions.table().finish(outcome.id, outcome.result.is_ok().then_some(source));
            let result = render(outcome);
            state.send_modify(|state| (state.pending, state.result) = (None, Some(result)));
        });
        tracked
    }

    pub fn find(&self, id: Uuid) -> Option<Arc<Tracked>> {
        self.table().tracked.get(&id).cloned()
    }

    /// The source of an execution that returned.
    pub fn source(&self, id: Uuid) -> Option<Source> {
        self.table().sources.iter().find(|(known, _)| *known == id).map(|(_, source)| source.clone())
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Table {
    fn finish(&mut self, id: Uuid, source: Option<Source>) {
        self.finished.push_back(id);
        if self.finished.len() > REMEMBERED
            && let Some(oldest) = self.finished.pop_front()
        {
            self.tracked.remove(&oldest);
        }
        self.sources.extend(source.map(|source| (id, source)));
        if self.sources.len() > REMEMBERED {
            self.sources.pop_front();
        }
    }
}

impl Tracked {
    /// Waits until the run needs a person or is over.
    pub async fn stop(&self) -> Stop {
        self.wait_for(|state| match (&state.result, &state.pending) {
            (Some(result), _) => Some(Stop::Finished(result.clone())),
            (None, Some(approval)) => {
                Some(Stop::Asking { round: state.round, prompt: Box::new(approval.prompt.clone()) })
            }
            (None, None) => None,
        })
        .await
    }

    /// Waits until the run is over.
    pub async fn result(&self) -> CallToolResult {
        self.wait_for(|state| state.result.clone()).await
    }

    /// Takes the answer to `round`, or the lack of one. False if it comes too late to be the one that counts:
    /// the round was answered otherwise, or a later one was. A repeated answer changes nothing.
    pub fn answer(&self, round: u32, decision: Option<Decision>) -> bool {
        let mut counts = false;
        self.state.send_modify(|state| match (state.answered, decision) {
            (Some((answered, given)), _) if answered >= round => {
                counts = answered == round && decision == Some(given);
            }
            (_, Some(decision)) if state.round == round => {
                counts = true;
                // An approval that expired is gone, and the run's result says so.
                if let Some(approval) = state.pending.take() {
                    approval.answer(decision);
                    state.answered = Some((round, decision));
                }
            }
            _ => counts = state.round == round,
        });
        counts
    }

    async fn wait_for<T>(&self, read: impl Fn(&State) -> Option<T>) -> T {
        let mut changes = self.state.subscribe();
        loop {
            if let Some(found) = read(&changes.borrow_and_update()) {
                return found;
            }
            // `self` holds a sender, so the channel stays open.
            let _ = changes.changed().await;
        }
    }
}
