//! Pauses a run while a person decides on one of its requests.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use scapi_protocol::{Code, Failure};
use tokio::sync::{mpsc, oneshot};

use super::admission::{Admission, Slot};
use super::handle::Event;
use crate::journal::Decision;
use crate::request::{Approval, Clock, Prompt};
use crate::sandbox::Freezer;

pub(super) struct Pauser {
    events: mpsc::Sender<Event>,
    worker: Freezer,
    admission: Arc<Admission>,
    slot: Mutex<Slot>,
    timeout: Duration,
    approved_operations: Mutex<HashSet<String>>,
}

impl Pauser {
    pub fn new(
        events: mpsc::Sender<Event>,
        worker: Freezer,
        admission: Arc<Admission>,
        slot: Slot,
        timeout: Duration,
    ) -> Self {
        Self {
            events,
            worker,
            admission,
            slot: Mutex::new(slot),
            timeout,
            approved_operations: Mutex::default(),
        }
    }

    pub async fn pause_and_ask(&self, prompt: Prompt, clock: &Clock) -> Result<Decision, Failure> {
        let operation = prompt.operation.clone();
        if self.approved_operations.lock().contains(&operation) {
            return Ok(Decision::ApproveOperation);
        }
        // Trading the running slot for a paused one lets other programs take it.
        *self.slot.lock() = self.admission.pause()?;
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
            self.approved_operations.lock().insert(operation);
        }
        if matches!(decision, Decision::Approve | Decision::ApproveOperation) {
            let slot = self.admission.resume().await?;
            *self.slot.lock() = slot;
            clock.resume();
            self.worker.thaw();
        }
        Ok(decision)
    }
}
