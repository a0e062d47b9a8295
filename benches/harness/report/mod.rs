//! Writes the figures as JSON, as tables and as a chart.

mod chart;
mod page;
mod tables;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::Result;
use crate::figures::Figures;
use crate::targets::{self, Verdict};

const FORMAT_VERSION: u32 = 1;

pub fn publish(figures: &Figures, write_docs: bool) -> Result<()> {
    let (verdicts, machine) = (targets::judge(figures), machine());
    let (sections, chart) = (tables::sections(figures, &verdicts, &machine), chart::svg(figures));
    let tables = sections.each_ref().map(|(_, text)| text.as_str()).join("\n");
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("bench");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("results.json"), format!("{:#}\n", to_json(figures, &verdicts, &machine)))?;
    fs::write(folder.join("results.md"), &tables)?;
    fs::write(folder.join("performance.svg"), &chart)?;
    println!("\n{tables}");
    eprintln!("results.json, results.md and performance.svg are in {}", folder.display());
    match (write_docs, figures.skipped.is_empty()) {
        (true, true) => page::refresh(&sections, &chart),
        (true, false) => Err("The docs take only a whole run, and this one skipped something.".into()),
        (false, _) => Ok(()),
    }
}

fn machine() -> String {
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let (processors, kernel) = (read("/proc/cpuinfo"), read("/proc/sys/kernel/osrelease"));
    let model = processors.lines().find_map(|line| line.strip_prefix("model name")?.split(": ").nth(1));
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let (system, architecture) = (std::env::consts::OS, std::env::consts::ARCH);
    format!("{cores} cores of {}, {system} {}", model.unwrap_or(architecture), kernel.trim())
}

fn to_json(figures: &Figures, verdicts: &[Verdict], machine: &str) -> Value {
    let rows = figures.rows.iter().map(|row| {
        json!({
            "case": row.case,
            "subject": row.subject,
            "unit": row.unit.symbol(),
            "median": row.median(),
            "p95": row.p95(),
            "samples": row.samples,
        })
    });
    let targets = verdicts.iter().map(|verdict| {
        let measured = verdict.outcome.map(|(figure, _)| figure);
        json!({ "case": verdict.what, "target": verdict.goal, "measured": measured, "status": verdict.status() })
    });
    json!({
        "version": FORMAT_VERSION,
        "machine": machine,
        "peers": figures.versions,
        "skipped": figures.skipped,
        "targets": targets.collect::<Value>(),
        "figures": rows.collect::<Value>(),
    })
}
