//! The cases, by the names that a filter selects.

pub mod bridge;
pub mod bulk;
mod compare;
pub mod discovery;
pub mod growth;
pub mod history;
pub mod jobs;
pub mod memory;
pub mod pacing;
pub mod programs;
mod runner;
pub mod scale;
mod sheets;
pub mod tables;
mod updates;
pub mod varied;

use crate::Result;
use crate::contender::Entry;
use crate::figures::Figures;
use crate::mcp::{Mcp, Tool};
use crate::peer::Peer;
use crate::stage::Stage;

pub type Case = (&'static str, fn(&Stage, &mut Figures) -> Result<()>);

pub const SHORT: [Case; 9] = [
    ("varied", varied::measure),
    ("trivial", programs::trivial),
    ("sustained", programs::sustained),
    ("records", programs::records),
    ("runner", runner::measure),
    ("discovery", discovery::measure),
    ("scale", scale::measure),
    ("bridge", bridge::measure),
    ("memory", memory::measure),
];

/// Each takes minutes, so they run only when named.
pub const LONG: [Case; 24] = [
    ("history-sqlite", history::on_sqlite),
    ("history-postgres", history::on_postgres),
    ("history-disk", history::disk),
    ("compare-brisk", compare::brisk),
    ("compare-seldom", compare::seldom),
    ("compare-busy", compare::back_to_back),
    ("compare-processes", compare::whole_processes),
    ("pacing-apply", pacing::applies),
    ("pacing-plain", pacing::plain_runs),
    ("pacing-family", pacing::beside_a_failing_endpoint),
    ("pacing-other", pacing::other_limits),
    ("jobs-list", jobs::list),
    ("jobs-reprice", jobs::reprice),
    ("jobs-rebrand", jobs::rebrand),
    ("bulk-size", bulk::at_two_sizes),
    ("bulk-cpu", bulk::planning_cpu),
    ("growth-commands", growth::commands),
    ("growth-sheets", growth::sheets),
    ("growth-shapes", growth::shapes),
    ("growth-tools", growth::tools),
    ("growth-screens", growth::screens),
    ("tables-csv", tables::csv),
    ("tables-xlsx", tables::xlsx),
    ("export-import", sheets::measure),
];

pub const OURS: &str = "scapi-run";
/// As it is installed, with no folder of contracts to watch.
pub const OURS_AS_INSTALLED: &str = "scapi-run, built-in contracts";
const TRIVIAL_PROGRAM: &str = "async () => 1";

/// Our MCP server with the real contracts, and then those of `peers` that start: behind MCP, and in process.
fn field(stage: &Stage, peers: &[Peer], figures: &mut Figures) -> Result<Vec<Entry<'static>>> {
    let ours = Mcp::start(stage.scapi_run(stage.contracts.as_deref()), Tool::Execute)?;
    let mut entries: Vec<Entry> = vec![(OURS, Box::new(ours))];
    entries.extend(peers.iter().filter_map(|peer| peer.enter(stage, figures)));
    entries.extend(peers.iter().filter_map(|peer| peer.enter_in_process(stage, figures)));
    Ok(entries)
}
