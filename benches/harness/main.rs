//! Measures scapi-run and its peers in one run, and checks every answer.
//!
//! `cargo bench` runs the short cases; `cargo bench -- WORD...` runs any whose name holds one of the words.
//! `cargo bench -- --write-docs` also puts the figures into `benches/README.md`, which gives the method.

mod cases;
mod contender;
mod dialogue;
mod draw;
mod figures;
mod install;
mod mcp;
mod peer;
mod report;
mod stage;
mod targets;
mod tenant_process;
mod watch;

use std::process::ExitCode;

use crate::figures::Figures;
use crate::stage::Stage;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> ExitCode {
    let (flags, words): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|word| word.starts_with('-'));
    // `cargo test --all-targets` starts benchmarks too, unoptimized and without this flag.
    if !flags.iter().any(|flag| flag == "--bench") {
        return ExitCode::SUCCESS;
    }
    match run(&words, flags.iter().any(|flag| flag == "--write-docs")) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(words: &[String], write_docs: bool) -> Result<()> {
    if write_docs && !words.is_empty() {
        return Err("--write-docs takes a whole run, so name no case.".into());
    }
    let is_wanted = |(name, _): &&cases::Case| words.iter().any(|word| name.contains(word));
    let all = || cases::SHORT.iter().chain(&cases::LONG);
    let selected: Vec<_> =
        if words.is_empty() { cases::SHORT.iter().collect() } else { all().filter(is_wanted).collect() };
    if selected.is_empty() {
        let names: Vec<_> = all().map(|(name, _)| *name).collect();
        return Err(format!("No case matches. The cases are: {}.", names.join(", ")).into());
    }
    let stage = Stage::new()?;
    let mut figures = Figures::default();
    if stage.contracts.is_none() {
        figures.skip("The real contracts", "../shared/scapi-contracts is absent; the built-in ones stand in");
    }
    for (name, measure) in selected {
        eprintln!("Measuring {name}");
        measure(&stage, &mut figures).map_err(|error| format!("{name}: {error}"))?;
    }
    report::publish(&figures, write_docs)
}
