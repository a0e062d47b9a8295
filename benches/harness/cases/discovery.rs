//! Programs that read the contracts.

use std::time::Duration;

use serde_json::Value;

use super::{OURS, OURS_AS_INSTALLED};
use crate::Result;
use crate::contender::{Contender, Entry, Race};
use crate::figures::Figures;
use crate::mcp::{Mcp, Tool};
use crate::peer::Peer;
use crate::stage::Stage;

/// Each scan's case, and what it asks of an operation. The first is the plainest.
pub const SCANS: [(&str, &str); 5] = [
    (
        "Scan all operations: id and summary",
        "/coupon/i.test(`${operation.operationId} ${operation.summary}`)",
    ),
    ("Scan all operations: tags", "operation.tags?.some((tag) => tag.includes('Rule'))"),
    ("Scan all operations: auth", "operation.auth.schemes.includes('ShopperToken')"),
    ("Scan all operations: description", "operation.description?.toLowerCase().includes('coupon')"),
    ("Scan all operations: their keys", "Object.keys(operation).includes('requestBody')"),
];
pub const UNRESTED_SCAN: &str = "Scan all operations: id and summary, back to back";
const SEARCH: &str = "spec.search";
const EXPAND: &str = "Expand one large operation";

pub const SEARCH_PROGRAM: &str = include_str!("../../programs/search.js");
pub const EXPAND_PROGRAM: &str = include_str!("../../programs/expand.js");

const OPERATIONS: u64 = 656;

pub fn measure(stage: &Stage, figures: &mut Figures) -> Result<()> {
    let Some(contracts) = stage.contracts.as_deref() else {
        figures.skip("Discovery", "it needs the real contracts");
        return Ok(());
    };
    let Some(mut node) = Peer::NodeChildWithContracts.enter(stage, figures) else {
        figures.skip("Discovery", "its answers are checked against the Node child's");
        return Ok(());
    };
    let ours = Mcp::start(stage.scapi_run(Some(contracts)), Tool::Search)?;
    let mut ours: [Entry; 1] = [(OURS, Box::new(ours))];
    // The Node child shares no code with us, so its answers check ours.
    let (programs, mut races) = (SCANS.map(|(_, condition)| scan_program(condition)), Vec::new());
    for ((case, _), code) in SCANS.iter().zip(&programs) {
        let expected = answer(node.1.as_mut(), code)?;
        if expected["operations"] != OPERATIONS {
            return Err(format!(
                "The contracts hold {} operations, not {OPERATIONS}.",
                expected["operations"]
            )
            .into());
        }
        races.push(Race::paced(case, code, expected));
    }
    races.push(Race::paced(SEARCH, SEARCH_PROGRAM, true));
    races.push(Race::paced(EXPAND, EXPAND_PROGRAM, answer(node.1.as_mut(), EXPAND_PROGRAM)?));
    // The scans are compared with each other, so they take turns as contenders do.
    races.iter_mut().for_each(|race| race.turns = 1);
    for _ in 0..3 {
        races.iter().try_for_each(|race| race.run(&mut ours, figures))?;
    }
    scan_unrested(races[0].code, races[0].expected.clone()).run(&mut ours, figures)?;
    scan_built_in_contracts(stage, races[0].code, figures)?;
    races.drain(1..SCANS.len());
    races.iter().try_for_each(|race| race.run(std::slice::from_mut(&mut node), figures))
}

/// With no rest, no worker has listed the operations ahead.
fn scan_unrested(code: &str, expected: Value) -> Race<'_> {
    Race {
        runs_per_sample: 20,
        turns: 1,
        pause: Duration::ZERO,
        ..Race::paced(UNRESTED_SCAN, code, expected)
    }
}

/// These have other operations than the Node child's, so their count checks the answer.
fn scan_built_in_contracts(stage: &Stage, code: &str, figures: &mut Figures) -> Result<()> {
    let mut server = Mcp::start(stage.scapi_run(None), Tool::Search)?;
    let expected = answer(&mut server, code)?;
    if expected["operations"] != scapi_spec::Catalog::builtin().operations().len() {
        return Err(format!("The scan of the built-in contracts gave {expected}.").into());
    }
    let mut ours: [Entry; 1] = [(OURS_AS_INSTALLED, Box::new(server))];
    Race::paced(SCANS[0].0, code, expected.clone()).run(&mut ours, figures)?;
    scan_unrested(code, expected).run(&mut ours, figures)
}

pub fn scan_program(condition: &str) -> String {
    include_str!("../../programs/scan.js").replace("isWanted(operation)", condition)
}

pub fn answer(contender: &mut dyn Contender, code: &str) -> Result<Value> {
    Ok(contender.run(code, 1)?.1.pop().ok_or("there was no answer")?)
}
