//! Programs that read the contracts.

use serde_json::{Value, json};

use super::OURS;
use crate::Result;
use crate::contender::{Contender, Entry, Race};
use crate::figures::Figures;
use crate::mcp::{Mcp, Tool};
use crate::peer::Peer;
use crate::stage::Stage;

pub const FILTER: &str = "Filter all operations by id and summary";
pub const SEARCH: &str = "spec.search";
pub const EXPAND: &str = "Expand one large operation";

pub const FILTER_PROGRAM: &str = include_str!("../../programs/filter.js");
pub const SEARCH_PROGRAM: &str = include_str!("../../programs/search.js");
pub const EXPAND_PROGRAM: &str = include_str!("../../programs/expand.js");

const OPERATIONS: u64 = 464;

pub fn measure(stage: &Stage, figures: &mut Figures) -> Result<()> {
    let Some(contracts) = stage.contracts.as_deref() else {
        figures.skip("Discovery", "it needs the real contracts");
        return Ok(());
    };
    let Some(mut node) = Peer::NodeChildWithContracts.enter(stage, figures) else {
        figures.skip("Discovery", "its answers are checked against the Node child's");
        return Ok(());
    };
    // The Node child shares no code with us, so its answers check ours.
    let filtered = answer(node.1.as_mut(), FILTER_PROGRAM)?;
    let expanded = answer(node.1.as_mut(), EXPAND_PROGRAM)?;
    if filtered["operations"] != OPERATIONS {
        return Err(
            format!("The contracts hold {} operations, not {OPERATIONS}.", filtered["operations"]).into()
        );
    }
    let ours = Mcp::start(stage.scapi_run(Some(contracts)), Tool::Search)?;
    let (mut ours, mut node): ([Entry; 1], _) = ([(OURS, Box::new(ours))], [node]);
    for (case, code, expected) in [
        (FILTER, FILTER_PROGRAM, filtered),
        (SEARCH, SEARCH_PROGRAM, json!(true)),
        (EXPAND, EXPAND_PROGRAM, expanded),
    ] {
        let race = Race::paced(case, code, expected);
        race.run(&mut ours, figures)?;
        Race { turns: 1, ..race }.run(&mut node, figures)?;
    }
    Ok(())
}

pub fn answer(contender: &mut dyn Contender, code: &str) -> Result<Value> {
    Ok(contender.run(code, 1)?.1.pop().ok_or("there was no answer")?)
}
