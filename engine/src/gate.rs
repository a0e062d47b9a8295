//! Pauses a run while a person decides on one of its requests.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use scapi_protocol::{Code, Failure};
use tokio::sync::{mpsc, oneshot};

use crate::approval::{Approval, Prompt};
use crate::clock::Clock;
use crate::journal::Decision;
use crate::lock;
use crate::request::Approver;
use crate::run::Event;
use crate::slots::{Slot, Slots};
use crate::workers::Freezer;

pub(crate) struct Gate {
    events: mpsc::Sender<Event>,
    worker: Freezer,
    slots: Arc<Slots>,
    slot: Mutex<Slot>,
    timeout: Duration,
    approved_operations: Mutex<HashSet<String>>,
}

impl Gate {
    pub fn new(
        events: mpsc::Sender<Event>,
        worker: Freezer,
        slots: Arc<Slots>,
        slot: Slot,
        timeout: Duration,
    ) -> Self {
        Self { events, worker, slots, slot: Mutex::new(slot), timeout, approved_operations: Mutex::default() }
    }

    async fn pause_and_ask(&self, prompt: Prompt, clock: &Clock) -> Result<Decision, Failure> {
        let operation = prompt.operation.clone();
        if lock(&self.approved_operations).contains(&operation) {
            return Ok(Decision::ApproveOperation);
        }
        // Trading the running slot for a paused one lets other programs take it.
        *lock(&self.slot) = self.slots.pause()?;
        self.worker.freeze();
        clock.stop();

        let (reply, answer) = oneshot::channel();
        let asking = async {
            self.events.send(Event::Approval(Approval { prompt, reply })).await.ok()?;
            answer.await.ok()
        };
        let decision = tokio::time::timeout(self.timeout, asking).await.map_err(|_| {
            Failure::new(
                Code::ApprovalExpired,
                format!("Nobody approved {operation} within {:?}.", self.timeout),
            )
            .with_hint("It was not sent. Earlier requests stand: see `operations`.")
        })?;
        let decision = decision.unwrap_or(Decision::Dismiss);
        if decision == Decision::ApproveOperation {
            lock(&self.approved_operations).insert(operation);
        }
        if matches!(decision, Decision::Approve | Decision::ApproveOperation) {
            let slot = self.slots.resume().await?;
            *lock(&self.slot) = slot;
            clock.resume();
            self.worker.thaw();
        }
        Ok(decision)
    }
}

impl Approver for Gate {
    fn ask<'a>(
        &'a self,
        prompt: Prompt,
        clock: &'a Clock,
    ) -> futures_util::future::BoxFuture<'a, Result<Decision, Failure>> {
        Box::pin(self.pause_and_ask(prompt, clock))
    }
}
