//! The same programs, with the real contracts and with ten times as many.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::TRIVIAL_PROGRAM;
use super::discovery::{EXPAND_PROGRAM, SCANS, SEARCH_PROGRAM, answer, scan_program};
use crate::Result;
use crate::contender::{Entry, Race};
use crate::figures::Figures;
use crate::mcp::{Mcp, Tool};
use crate::stage::Stage;

pub const TRIVIAL: &str = "More contracts: async () => 1";
pub const FILTER: &str = "More contracts: scan";
pub const SEARCH: &str = "More contracts: spec.search";
pub const EXPAND: &str = "More contracts: expand";
pub const ONCE: &str = "scapi-run, 43 contracts";
pub const TENFOLD: &str = "scapi-run, 430 contracts";

const COPIES: u64 = 10;

pub fn measure(stage: &Stage, figures: &mut Figures) -> Result<()> {
    let Some(contracts) = stage.contracts.as_deref() else {
        figures.skip("More contracts", "it needs the real contracts");
        return Ok(());
    };
    let many = stage.home().join("many-contracts");
    multiply(contracts, &many)?;
    let pair = |tool| -> Result<[Entry; 2]> {
        let start = |folder| Mcp::start(stage.scapi_run(Some(folder)), tool).map(Box::new);
        Ok([(ONCE, start(contracts)?), (TENFOLD, start(&many)?)])
    };
    Race { turns: 5, ..Race::paced(TRIVIAL, TRIVIAL_PROGRAM, 1) }.run(&mut pair(Tool::Execute)?, figures)?;

    let mut pair = pair(Tool::Search)?;
    let scan = scan_program(SCANS[0].1);
    let filtered = answer(pair[0].1.as_mut(), &scan)?;
    // The built-in contracts of the other APIs are there only once.
    let is_copied = "spec.apis.some((api) => api.id === operation.api && api.origin === 'local')";
    let mut tenfold = filtered.clone();
    for (name, condition) in [("operations", "true"), ("matches", SCANS[0].1)] {
        let copied = answer(pair[0].1.as_mut(), &scan_program(&format!("{is_copied} && {condition}")))?;
        let counts = filtered[name].as_u64().zip(copied["matches"].as_u64());
        tenfold[name] = counts.map(|(all, copied)| all + (COPIES - 1) * copied).into();
    }
    let expanded = answer(pair[0].1.as_mut(), EXPAND_PROGRAM)?;
    let short = |case, code, expected: Value| Race { turns: 2, ..Race::paced(case, code, expected) };
    short(FILTER, &scan, filtered).run(&mut pair[..1], figures)?;
    short(FILTER, &scan, tenfold).run(&mut pair[1..], figures)?;
    short(SEARCH, SEARCH_PROGRAM, true.into()).run(&mut pair, figures)?;
    short(EXPAND, EXPAND_PROGRAM, expanded).run(&mut pair, figures)
}

/// Writes each contract once as it is and nine times under another API name.
fn multiply(contracts: &Path, into: &Path) -> Result<()> {
    fs::create_dir(into)?;
    for file in scapi_spec::list_files(&[contracts.to_owned()])?.files {
        let relative = file.strip_prefix(contracts)?;
        let api = relative.parent().ok_or("a contract has no folder")?.display().to_string();
        let text = fs::read_to_string(&file)?;
        for copy in 0..COPIES {
            let name = if copy == 0 { api.clone() } else { format!("{api}-{copy}") };
            let file_name = format!("{copy}-{}", relative.display()).replace('/', "-");
            fs::write(into.join(file_name), text.replace(&format!("/{api}/v"), &format!("/{name}/v")))?;
        }
    }
    Ok(())
}
