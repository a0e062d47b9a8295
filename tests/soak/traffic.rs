//! Keeps the server busy with a mix of errands, and kills its workers meanwhile.

use std::cell::Cell;
use std::task::{Context, Waker};
use std::time::Instant;

use crate::changes::Change;
use crate::family::{Family, Footprint};
use crate::programs::Program;
use crate::session::Session;
use crate::{disk, tables};

/// Calls that are open at once. The server runs eight programs and queues the rest.
pub const LANES: usize = 32;
pub const SAMPLES: usize = 200;
const SAMPLES_PER_PRUNING: usize = 10;
const REPLIES_PER_KILL: usize = 50;

/// Each errand runs one program. A change goes on with applies and an undo, which run none.
pub struct Traffic<'a> {
    session: &'a Session<'a>,
    executions: usize,
    seed: u64,
    started: Cell<usize>,
    finished: Cell<usize>,
    open_changes: Cell<usize>,
}

impl<'a> Traffic<'a> {
    pub fn new(session: &'a Session<'a>, executions: usize, seed: u64) -> Self {
        let (started, finished, open_changes) = Default::default();
        Self { session, executions, seed, started, finished, open_changes }
    }

    pub fn drive(&self, family: &Family) -> Vec<Footprint> {
        let (session, began, mut random) =
            (self.session, Instant::now(), fastrand::Rng::with_seed(self.seed));
        let (mut footprints, mut is_pruning_due) = (Vec::new(), false);
        let mut lanes: Vec<_> = (0..LANES).map(|lane| Box::pin(self.run_lane(lane))).collect();
        loop {
            lanes.retain_mut(|lane| lane.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
            if self.finished.get() * SAMPLES >= (footprints.len() + 1) * self.executions {
                footprints.push(family.footprint());
                session.writes.borrow_mut().note_arrived(session.world.tenant.take_requests());
                if footprints.len() % SAMPLES_PER_PRUNING == 0 {
                    is_pruning_due = true;
                    let (finished, elapsed, memory) =
                        (self.finished.get(), began.elapsed(), family.footprint());
                    eprintln!("{finished} of {} in {elapsed:.0?}, {memory:?} KiB", self.executions);
                }
            }
            if lanes.is_empty() {
                return footprints;
            }
            // A change needs its plan and its record until it is undone.
            if is_pruning_due && self.open_changes.get() == 0 {
                disk::prune(session.world, "1s");
                is_pruning_due = false;
            }
            if random.usize(..REPLIES_PER_KILL) == 0 {
                session.tally.borrow_mut().kills += usize::from(family.kill_a_worker(&mut random));
            }
            session.receive_reply();
        }
    }

    async fn run_lane(&self, lane: usize) {
        while self.started.get() < self.executions {
            let (session, number) = (self.session, self.started.replace(self.started.get() + 1));
            // One generator for each, so that a seed fixes the errands whatever the timing.
            let random = &mut fastrand::Rng::with_seed(self.seed << 32 | number as u64);
            let ending = match number % 200 {
                0 | 66 | 133 => {
                    self.open_changes.update(|open| open + 1);
                    let ending = Change::new(session, lane, number).run(random).await;
                    self.open_changes.update(|open| open - 1);
                    ending
                }
                25 | 75 | 125 | 175 => tables::write_into_granted_folder(session, number, random).await,
                50 | 150 => tables::export(session, number, random).await,
                _ => Program::choose(number, random).run(session).await,
            };
            session.tally.borrow_mut().record(number, ending);
            self.finished.update(|finished| finished + 1);
        }
    }
}
