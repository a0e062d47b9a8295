//! The command line, from the start of its process to its exit.

use std::process::Command;

use super::{OURS, TRIVIAL_PROGRAM};
use crate::Result;
use crate::contender::{Entry, Process, Race};
use crate::figures::Figures;
use crate::peer::Peer;
use crate::stage::Stage;

const RUNNER: &str = "async () => 1, a whole process";
const WITH_CONTRACTS: &str = "scapi-run --scapi-schemas, second run";
const NODE_PRINT: &str = "node -p";

pub fn measure(stage: &Stage, figures: &mut Figures) -> Result<()> {
    let runner = |contracts| {
        Box::new(Process(move |code: &str| {
            let mut command = stage.scapi_run(contracts);
            command.args(["-e", code]);
            command
        }))
    };
    let mut entries: Vec<Entry> = vec![(OURS, runner(None))];
    if let Some(contracts) = stage.contracts.as_deref() {
        entries.push((WITH_CONTRACTS, runner(Some(contracts))));
    }
    entries.extend(Peer::NodeChild.enter_in_process(stage, figures));
    if let Ok(node) = &stage.peers.node {
        // `-p` would print the promise, so Node gets the same function without `async`.
        let print = move |code: &str| {
            let mut command = Command::new(node);
            command.env_clear().args(["-p", &format!("({})()", code.trim_start_matches("async "))]);
            command
        };
        entries.push((NODE_PRINT, Box::new(Process(print))));
    }
    Race::paced(RUNNER, TRIVIAL_PROGRAM, 1).run(&mut entries, figures)
}
