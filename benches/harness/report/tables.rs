//! The figures and the verdicts as Markdown that also reads well in a terminal.

use crate::figures::{Figures, Row, rounded};
use crate::peer::IN_PROCESS;
use crate::targets::Verdict;

/// Each part of the report, under its name in `benches/README.md`.
pub fn sections(figures: &Figures, verdicts: &[Verdict], machine: &str) -> [(&'static str, String); 3] {
    let cases: Vec<_> = figures.rows.chunk_by(|left, right| left.case == right.case).collect();
    let medians: Vec<_> =
        cases.chunk_by(|left, right| subjects(left) == subjects(right)).map(medians).collect();
    let targets = verdicts.iter().filter(|verdict| verdict.outcome.is_some()).map(|verdict| {
        vec![verdict.what.clone(), verdict.goal.clone(), verdict.measured(), verdict.status().to_owned()]
    });
    let mut notes = vec![format!("Machine: {machine}.")];
    notes.extend(figures.versions.iter().map(|(name, version)| format!("{name}: {version}.")));
    notes.extend(figures.skipped.iter().map(|(what, reason)| format!("Skipped: {what}: {reason}.")));
    [
        ("figures", medians.join("\n")),
        ("targets", table(vec!["Case", "Target", "Measured", "Status"], targets.collect())),
        ("setup", format!("- {}\n", notes.join("\n- "))),
    ]
}

/// A peer's figure in its own process has no column, where it can stand beside the one behind MCP.
fn subjects(case: &[Row]) -> Vec<&'static str> {
    let is_there = |subject: &str| case.iter().any(|row| row.subject == subject);
    let all = case.iter().map(|row| row.subject);
    all.filter(|subject| !subject.strip_suffix(IN_PROCESS).is_some_and(is_there)).collect()
}

fn cell(case: &[Row], subject: &str) -> String {
    let median_of = |subject: &str| {
        let row = case.iter().find(|row| row.subject == subject)?;
        Some(format!("{} {}", rounded(row.median()), row.unit.symbol()))
    };
    let in_process = median_of(&format!("{subject}{IN_PROCESS}")).map(|median| format!(" ({median})"));
    median_of(subject).into_iter().chain(in_process).collect()
}

/// Cases with the same subjects: a line for each case, and a column for each subject.
fn medians(cases: &[&[Row]]) -> String {
    let line = |case: &&[Row]| {
        let medians = subjects(case).into_iter().map(|subject| cell(case, subject));
        [case[0].case.to_owned()].into_iter().chain(medians).collect()
    };
    table([vec!["Case"], subjects(cases[0])].concat(), cases.iter().map(line).collect())
}

fn table(head: Vec<&str>, mut rows: Vec<Vec<String>>) -> String {
    rows.insert(0, head.iter().map(|&heading| heading.to_owned()).collect());
    let width_of = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let widths: Vec<_> = (0..head.len()).map(width_of).collect();
    rows.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
    let line = |row: &Vec<String>| {
        let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("| {} |\n", cells.join(" | "))
    };
    rows.iter().map(line).collect()
}
