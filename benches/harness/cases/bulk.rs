//! Large changes to a tenant with no rate limit.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::process::{Child, Command, Stdio};
use std::thread;

use scapi_demo::Tenant;
use serde::Deserialize;

use super::OURS;
use super::updates::{LATENCY, SPARE_PRODUCTS, Updates, tenant_options};
use crate::figures::{Figures, Unit};
use crate::stage::{PEERS, Stage, scapi_run};
use crate::watch::watch;
use crate::{Result, install};

pub const LOOP: &str = "2,000 updates, 80 to 300 ms each";
pub const NODE_LOOP: &str = "Node loop";
pub const SMALL_TIME: &str = "25,000 writes, time";
pub const LARGE_TIME: &str = "100,000 writes, time";
const SMALL_MEMORY: &str = "25,000 writes, the parent's peak";
pub const LARGE_MEMORY: &str = "100,000 writes, the parent's peak";

/// Each has a tenant of its own, and they run at the same time.
pub fn against_a_loop(_: &Stage, figures: &mut Figures) -> Result<()> {
    const WRITES: usize = 2000;
    let (node, version) = install::node()?;
    let time = |is_ours: bool| -> Result<f64> {
        let tenant = Tenant::start(tenant_options(WRITES))?;
        let updates = Updates::new(WRITES, tenant.environment())?;
        let plan = is_ours.then(|| updates.plan()).transpose()?;
        tenant.set_latency(Some(LATENCY));
        let ended = match plan {
            Some((plan, _)) => updates.apply(&plan, &[])?,
            None => {
                let mut node = Command::new(&node);
                node.env_clear().envs(tenant.environment()).current_dir(PEERS);
                watch(node.args(["update-loop.js", &WRITES.to_string()]))?
            }
        };
        tenant.set_latency(None);
        updates.expect_in_place(WRITES, &ended)?;
        Ok(ended.seconds)
    };
    let (ours, theirs) = thread::scope(|scope| {
        let theirs = scope.spawn(|| time(false));
        (time(true), theirs.join())
    });
    figures.add(LOOP, OURS, Unit::Seconds, ours?);
    figures.add(LOOP, NODE_LOOP, Unit::Seconds, theirs.map_err(|_| "the loop's thread panicked")??);
    figures.versions.insert(NODE_LOOP, version);
    Ok(())
}

pub fn at_two_sizes(stage: &Stage, figures: &mut Figures) -> Result<()> {
    for (writes, time, memory) in [(25_000, SMALL_TIME, SMALL_MEMORY), (100_000, LARGE_TIME, LARGE_MEMORY)] {
        let mut tenant = TenantProcess::start(stage, writes + SPARE_PRODUCTS)?;
        let updates = Updates::new(writes, tenant.environment()?)?;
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

/// `scapi-run demo`, which is as well optimized as the executable, however the harness was built.
struct TenantProcess(Child);

impl TenantProcess {
    fn start(stage: &Stage, products: usize) -> Result<Self> {
        let mut demo = scapi_run(stage.home());
        Ok(Self(
            demo.args(["demo", "--json", "--products", &products.to_string()])
                .stdout(Stdio::piped())
                .spawn()?,
        ))
    }

    fn environment(&mut self) -> Result<Vec<(String, String)>> {
        #[derive(Deserialize)]
        struct Greeting {
            environment: BTreeMap<String, String>,
        }
        let output = BufReader::new(self.0.stdout.as_mut().ok_or("it has no output")?);
        let greeting = Greeting::deserialize(&mut serde_json::Deserializer::from_reader(output))?;
        Ok(greeting.environment.into_iter().collect())
    }
}

impl Drop for TenantProcess {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
