//! Requests to the simulated tenant, one after another.

use super::OURS;
use crate::Result;
use crate::contender::{Entry, Race};
use crate::figures::Figures;
use crate::mcp::{Mcp, Tool};
use crate::peer::Peer;
use crate::stage::Stage;

pub const SMALL: &str = "1,000 small requests";
pub const LARGE: &str = "20 responses of 250 KiB";

pub fn measure(stage: &Stage, figures: &mut Figures) -> Result<()> {
    let mut server = stage.scapi_run(stage.contracts.as_deref());
    server.args(["--max-calls", "1000"]);
    let mut entries: Vec<Entry> = vec![(OURS, Box::new(Mcp::start(server, Tool::Execute)?))];
    entries.extend(Peer::NodeFetch.enter(stage, figures));
    for (case, code, expected) in [
        (SMALL, include_str!("../../programs/small-requests.js"), 1000),
        (LARGE, include_str!("../../programs/large-responses.js"), 20 * 171),
    ] {
        Race { samples_per_turn: 5, ..Race::paced(case, code, expected) }.run(&mut entries, figures)?;
    }
    Ok(())
}
