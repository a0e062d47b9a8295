//! The cases, by the names that a filter selects.

pub mod bridge;
pub mod discovery;
pub mod memory;
pub mod programs;
pub mod runner;
pub mod scale;

use crate::Result;
use crate::contender::Entry;
use crate::figures::Figures;
use crate::mcp::{Mcp, Tool};
use crate::peer::Peer;
use crate::stage::Stage;

type Measure = fn(&Stage, &mut Figures) -> Result<()>;

pub const ALL: [(&str, Measure); 9] = [
    ("trivial", programs::trivial),
    ("seldom", programs::seldom),
    ("sustained", programs::sustained),
    ("records", programs::records),
    ("runner", runner::measure),
    ("discovery", discovery::measure),
    ("scale", scale::measure),
    ("bridge", bridge::measure),
    ("memory", memory::measure),
];

pub const OURS: &str = "scapi-run";
const TRIVIAL_PROGRAM: &str = "async () => 1";

/// Our MCP server with the real contracts, and then those of `peers` that start.
fn field(stage: &Stage, peers: &[Peer], figures: &mut Figures) -> Result<Vec<Entry<'static>>> {
    let ours = Mcp::start(stage.scapi_run(stage.contracts.as_deref()), Tool::Execute)?;
    let mut entries: Vec<Entry> = vec![(OURS, Box::new(ours))];
    entries.extend(peers.iter().filter_map(|peer| peer.enter(stage, figures)));
    Ok(entries)
}
