//! Large changes to a tenant with no rate limit.

use super::OURS;
use super::updates::{SPARE_PRODUCTS, Updates};
use crate::Result;
use crate::figures::{Figures, Unit};
use crate::stage::{self, Stage};
use crate::tenant_process::TenantProcess;

pub const PLANNING_CPU: &str = "CPU time to plan 100,000 updates";
pub const BASELINE: &str = "The release to compare with";
pub const SMALL_TIME: &str = "25,000 writes, time";
pub const LARGE_TIME: &str = "100,000 writes, time";
const SMALL_MEMORY: &str = "25,000 writes, the parent's peak";
pub const LARGE_MEMORY: &str = "100,000 writes, the parent's peak";

pub fn at_two_sizes(stage: &Stage, figures: &mut Figures) -> Result<()> {
    for (writes, time, memory) in [(25_000, SMALL_TIME, SMALL_MEMORY), (100_000, LARGE_TIME, LARGE_MEMORY)] {
        let tenant = TenantProcess::start(stage, writes + SPARE_PRODUCTS, 1)?;
        let updates = Updates::new(writes, tenant.environment.clone())?;
        let (plan, planned) = updates.plan()?;
        let applied = updates.apply(&plan, &[])?;
        updates.expect_in_place(writes, &applied)?;
        let undone = updates.undo(&applied)?;
        updates.expect_in_place(0, &undone)?;
        for (case, step) in [("Plan", planned), ("Apply", applied), ("Undo", undone)] {
            figures.add(case, time, Unit::Seconds, step.seconds);
            figures.add(case, memory, Unit::Mebibytes, step.parent_peak);
        }
    }
    Ok(())
}

/// The builds take turns. The time is that of the parent and its worker, and not the tenant's.
pub fn planning_cpu(stage: &Stage, figures: &mut Figures) -> Result<()> {
    const WRITES: usize = 100_000;
    let baseline = stage::rivals()?.into_iter().next().ok_or("no build is named")?;
    let tenant = TenantProcess::start(stage, WRITES + SPARE_PRODUCTS, 1)?;
    for _ in 0..3 {
        for (subject, executable) in [(OURS, stage::executable()), (BASELINE, baseline.clone().into())] {
            let updates = Updates { executable, ..Updates::new(WRITES, tenant.environment.clone())? };
            figures.add(PLANNING_CPU, subject, Unit::Seconds, updates.plan()?.1.cpu_seconds);
        }
    }
    Ok(())
}
