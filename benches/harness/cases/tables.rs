//! A million rows out to a file and in from one, beside Node's usual libraries.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::figures::{Figures, Unit, name};
use crate::stage::{PEERS, Stage};
use crate::watch::{Watched, watch};
use crate::{Result, install};

pub const OUR_TIME: &str = "scapi-run, time";
pub const OUR_MEMORY: &str = "scapi-run, all processes";
pub const NODE_TIME: &str = "Node, time";
const NODE_MEMORY: &str = "Node, memory";

const ROWS: u64 = 1_000_000;
/// The contenders take turns.
const TURNS: usize = 3;

pub fn csv(stage: &Stage, figures: &mut Figures) -> Result<()> {
    measure("csv", stage, figures)
}

pub fn xlsx(stage: &Stage, figures: &mut Figures) -> Result<()> {
    measure("xlsx", stage, figures)
}

/// Both read the file that Node wrote. Ours is checked by having Node read it.
fn measure(format: &str, stage: &Stage, figures: &mut Figures) -> Result<()> {
    let peers = install::peers(Path::new(PEERS).join("tables"));
    let (node, home) = (peers.node?, stage.home());
    let (our_file, their_file) = (format!("ours.{format}"), format!("theirs.{format}"));
    let theirs = |action: &str, file: &str| {
        let mut command = Command::new(&node);
        command.env_clear().current_dir(home).arg(peers.folder.join("table.js"));
        checked(watch(command.args([action, file, &ROWS.to_string()]))?)
    };
    let ours = |grant: &str, file: &str, program: &str| {
        let input = json!({ "file": file, "rows": ROWS }).to_string();
        checked(watch(stage.scapi_run(None).args([grant, file, "--input", &input, "-e", program]))?)
    };
    let (writing, reading) =
        (name(format!("A million rows to {format}")), name(format!("A million rows from {format}")));
    for _ in 0..TURNS {
        let mut add = |case, ours: Watched, theirs: Watched| {
            figures.add(case, OUR_TIME, Unit::Seconds, ours.seconds);
            figures.add(case, NODE_TIME, Unit::Seconds, theirs.seconds);
            figures.add(case, OUR_MEMORY, Unit::Mebibytes, ours.sum_of_peaks);
            figures.add(case, NODE_MEMORY, Unit::Mebibytes, theirs.sum_of_peaks);
        };
        let written = ours("--allow-write", &our_file, include_str!("../../programs/write-table.js"))?;
        add(writing, written, theirs("write", &their_file)?);
        let read = ours("--allow-read", &their_file, include_str!("../../programs/read-table.js"))?;
        add(reading, read, theirs("read", &their_file)?);
    }
    theirs("read", &our_file).map(drop)
}

/// Every contender answers with the number of rows, and the sum of one column.
fn checked(ended: Watched) -> Result<Watched> {
    let expected: Value = json!([ROWS, (0..ROWS).map(|row| row % 500).sum::<u64>()]);
    if ended.answer == expected {
        Ok(ended)
    } else {
        Err(format!("got {}, not {expected}", ended.answer).into())
    }
}
