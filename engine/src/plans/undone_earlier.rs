//! What an undo has put back already, when an apply was resumed after it and is now undone again.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use scapi_protocol::Failure;

use crate::history::{History, Record};
use crate::writes::{Delivery, RecordedWrite};

/// For each write's number, the time of its last sending that was reversed. Reversing it twice would move a
/// category's products again, or delete and recreate what is back in place.
#[derive(Default)]
pub(super) struct UndoneEarlier(HashMap<usize, Timestamp>);

impl UndoneEarlier {
    /// Only undos before the last attempt count, so that repeating an undo still gives the same plan.
    pub fn of(history: &History, record: &Record) -> Result<Self, Failure> {
        let mut undone = Self::default();
        let (Some(first), Some(last)) = (record.first_writer(), record.attempts.last()) else {
            return Ok(undone);
        };
        for plan_id in history.undo_plans(first.start.execution_id, last.key)? {
            let mut undo = history.record_of_plan(&plan_id)?;
            undo.attempts.retain(|run| run.key < last.key);
            let Some(writer) = undo.first_writer() else { continue };
            let was_redone = !history.undo_plans(writer.start.execution_id, i64::MAX)?.is_empty();
            // Without its plan we don't know what it reversed, and each step has to find out for itself.
            let Some(plan) = history.plan_file(&plan_id).ok().filter(|_| !was_redone) else { continue };
            let deliveries = undo.replay(drop)?;
            let (mut sendings, mut unfinished) = (Vec::new(), HashSet::new());
            for step in plan.writes() {
                let step = step?;
                let Some((number, at)) = step.reverses.and_then(|reverses| reverses.sending) else {
                    continue;
                };
                sendings.push((number, at));
                if !matches!(deliveries.get(&step.number), Some(Delivery::Taken | Delivery::Needless)) {
                    unfinished.insert(number);
                }
            }
            for (number, at) in sendings.into_iter().filter(|(number, _)| !unfinished.contains(number)) {
                undone.0.entry(number).and_modify(|last| *last = at.max(*last)).or_insert(at);
            }
        }
        Ok(undone)
    }

    pub fn includes(&self, write: &RecordedWrite) -> bool {
        self.0.get(&write.number).is_some_and(|last| write.at <= *last)
    }
}
