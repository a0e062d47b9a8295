//! The writes that must be left out with others, so that half of a change is not made.

use std::collections::BTreeSet;

use scapi_protocol::Failure;

use super::order::{Dependencies, Readiness, Schedule};
use super::report::{Ending, WriteOutcome};
use crate::background::blocking;
use crate::plans::review::{Review, checked};

impl Review {
    /// These writes, and all that an apply would hold back if they failed: the removal from an old category whose new
    /// one is left out, or putting a product online without its price.
    pub async fn with_dependents(&self, mut left_out: BTreeSet<usize>) -> Result<BTreeSet<usize>, Failure> {
        if left_out.is_empty() {
            return Ok(left_out);
        }
        let (context, file) = (self.changes.context(self.changes.config.clone()), self.file.clone());
        let is_undo = self.summary.undoes.is_some();
        blocking(move || {
            let mut schedule = Schedule::default();
            for planned in file.writes() {
                let planned = planned?;
                let (intent, effect) = checked(&context, &planned)?;
                let dependencies = Dependencies::of(&planned, &intent, &effect, is_undo);
                if let Readiness::Prevented(_) = schedule.readiness(planned.number, &dependencies) {
                    left_out.insert(planned.number);
                }
                if left_out.contains(&planned.number) {
                    schedule.finish(planned.number, &dependencies, &Ending::new(WriteOutcome::Failed, ""));
                }
            }
            Ok(left_out)
        })
        .await
    }
}
