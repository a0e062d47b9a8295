//! The memory of a server that has run a program and then rested, as Linux accounts it.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use super::TRIVIAL_PROGRAM;
use super::discovery::answer;
use crate::Result;
use crate::figures::{Figures, Unit};
use crate::mcp::{Mcp, Tool};
use crate::stage::Stage;
use crate::watch::{children, mebibytes};

pub const MEMORY: &str = "Memory at rest";
pub const WORKER: &str = "A waiting worker, private";
pub const SERVER: &str = "The server with its pool, private";
const SERVER_AND_SHARED: &str = "The same, with its share of shared pages";

const SAMPLES: usize = 3;
/// Long enough for a waiting worker to finish warming up.
const REST: Duration = Duration::from_millis(1500);

pub fn measure(stage: &Stage, figures: &mut Figures) -> Result<()> {
    if !cfg!(target_os = "linux") {
        figures.skip(MEMORY, "it is read from Linux's /proc");
        return Ok(());
    }
    for _ in 0..SAMPLES {
        let mut server = Mcp::start(stage.scapi_run(stage.contracts.as_deref()), Tool::Execute)?;
        if answer(&mut server, TRIVIAL_PROGRAM)? != 1 {
            return Err("scapi-run gave a wrong answer".into());
        }
        sleep(REST);
        let fork_servers = children(&[server.process_id()])?;
        let workers = children(&fork_servers)?;
        if workers.is_empty() {
            return Err("no worker is waiting".into());
        }
        if fs::read(format!("/proc/{}/smaps_rollup", workers[0])).is_err() {
            figures.skip(MEMORY, "a confined worker's memory map can be read only by root");
            return Ok(());
        }
        let all = [&[server.process_id()][..], &fork_servers, &workers].concat();
        let mut add = |subject, mebibytes| figures.add(MEMORY, subject, Unit::Mebibytes, mebibytes);
        // One that has listed other contracts than the built-in ones is the largest.
        let of_workers = workers.iter().map(|&worker| mebibytes(&[worker], "smaps_rollup", "Private_"));
        add(WORKER, of_workers.collect::<Result<Vec<_>>>()?.into_iter().fold(0.0, f64::max));
        add(SERVER, mebibytes(&all, "smaps_rollup", "Private_")?);
        add(SERVER_AND_SHARED, mebibytes(&all, "smaps_rollup", "Pss:")?);
    }
    Ok(())
}
