//! How many programs run, queue and wait for approval.

use std::sync::Arc;

use scapi_protocol::{Code, Failure};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::options::Options;

pub(crate) type Slot = OwnedSemaphorePermit;

pub(crate) struct Admission {
    running: Arc<Semaphore>,
    queued: Semaphore,
    paused: Arc<Semaphore>,
}

impl Admission {
    pub fn new(options: &Options) -> Self {
        Self {
            running: Arc::new(semaphore(options.max_running)),
            queued: semaphore(options.max_queued),
            paused: Arc::new(semaphore(options.max_paused)),
        }
    }

    /// Waits for a turn to run, unless too many wait already.
    pub async fn admit(&self) -> Result<Slot, Failure> {
        if let Ok(slot) = self.running.clone().try_acquire_owned() {
            return Ok(slot);
        }
        let _place_in_queue = self.queued.try_acquire().map_err(|_| busy())?;
        self.resume().await
    }

    /// Waits for a turn for a run that was admitted before.
    pub async fn resume(&self) -> Result<Slot, Failure> {
        self.running.clone().acquire_owned().await.map_err(|_| busy())
    }

    pub fn pause(&self) -> Result<Slot, Failure> {
        self.paused.clone().try_acquire_owned().map_err(|_| {
            Failure::new(Code::ExecutionLimit, "Too many runs wait for approval; this request was not sent.")
                .with_hint("Answer or cancel one of them first.")
        })
    }
}

/// A semaphore of any size that a user may ask for.
fn semaphore(permits: usize) -> Semaphore {
    Semaphore::new(permits.min(Semaphore::MAX_PERMITS))
}

fn busy() -> Failure {
    Failure::new(Code::ExecutionLimit, "Too many programs are running or queued; this one did not start.")
        .with_hint("Try again shortly.")
}
