//! The findings, for a person.

use console::style;
use scapi_engine::text::printable;

use super::findings::{Findings, SiteStatus};
use crate::cli::terminal::{counted, table};

/// A long list of scopes is broken into rows of about this many characters.
const LIST_WIDTH: usize = 90;

type Row = [String; 3];

pub fn describe(findings: &Findings) -> String {
    let sections = [
        ("Configuration", configuration(findings)),
        ("Policy", policy(findings)),
        ("Credentials", credentials(findings)),
        ("Contracts", contracts(findings)),
        ("Journal", journal(findings)),
        ("Sandbox", sandbox(findings)),
    ];
    let filled = sections.iter().filter(|(_, rows)| !rows.is_empty());
    let mut parts: Vec<_> =
        filled.map(|(title, rows)| format!("{}\n{}", style(title).bold(), table(rows, "  "))).collect();
    parts.push(conclusion(findings));
    parts.join("\n\n")
}

fn row(name: &str, value: &str, remark: &str) -> Row {
    let remark = if remark.is_empty() { String::new() } else { style(printable(remark)).dim().to_string() };
    [printable(name).into_owned(), printable(value).into_owned(), remark]
}

fn configuration(findings: &Findings) -> Vec<Row> {
    let mut rows = Vec::new();
    if findings.simulated {
        rows.push(row("tenant", "simulated", "--demo"));
    } else if let Some(resolution) = &findings.resolution {
        let (project, file) = (&resolution.project_directory, &resolution.configuration);
        rows.extend(project.path.iter().map(|path| row("project", path, project.source)));
        rows.extend(file.path.iter().map(|path| row("file", path, file.source)));
        rows.extend(file.instance_name.iter().map(|name| row("instance", name, "")));
    }
    rows.extend(findings.settings.iter().map(|setting| row(&setting.name, &setting.value, &setting.source)));
    rows
}

fn policy(findings: &Findings) -> Vec<Row> {
    if findings.policy.is_empty() && findings.resolution.is_some() {
        return vec![row("none", "every request is sent", "")];
    }
    let mut rows = Vec::new();
    for side in &findings.policy {
        let level =
            format!("level {}{}", side.level, if side.confirm { ", asking instead of blocking" } else { "" });
        rows.push(row(&side.name, &level, &side.sources.join(", ")));
        rows.extend(side.rules.iter().map(|rule| row("", rule, "")));
    }
    rows
}

fn credentials(findings: &Findings) -> Vec<Row> {
    let mut rows = Vec::new();
    if let Some(scopes) = &findings.admin_scopes {
        rows.push(row("Admin client", "works", ""));
        rows.extend(list("  granted", &scopes.granted));
        rows.extend(list("  refused", &scopes.refused));
    }
    if let Some(scopes) = &findings.guest_scopes {
        rows.push(row("SLAS client", "works", ""));
        rows.extend(list("  granted", scopes));
    }
    if let Some(site) = &findings.site {
        rows.push(match &site.status {
            SiteStatus::Found => row("Site", &format!("{} exists", site.id), ""),
            SiteStatus::Missing => row("Site", &format!("{} DOESN'T EXIST", site.id), ""),
            SiteStatus::Unchecked { reason } => row("Site", &format!("{} was not checked", site.id), reason),
        });
    }
    rows
}

fn list(name: &str, items: &[String]) -> Vec<Row> {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines.last_mut().filter(|line| line.len() + item.len() < LIST_WIDTH) {
            Some(line) => line.extend([" ", item]),
            None => lines.push(item.clone()),
        }
    }
    lines.iter().enumerate().map(|(index, line)| row(if index == 0 { name } else { "" }, line, "")).collect()
}

fn contracts(findings: &Findings) -> Vec<Row> {
    findings.contracts.iter().map(|(source, count)| row(source, &counted(*count, "API"), "")).collect()
}

fn journal(findings: &Findings) -> Vec<Row> {
    if findings.journal_off {
        return vec![row("off", "no run is recorded", "")];
    }
    findings.journal.iter().map(|folder| row("folder", folder, "")).collect()
}

fn sandbox(findings: &Findings) -> Vec<Row> {
    let Some(report) = &findings.worker else { return Vec::new() };
    let layers = report
        .layers
        .iter()
        .map(|layer| row(&layer.name, if layer.active { "on" } else { "MISSING" }, &layer.detail));
    [row("V8", &report.v8, &format!("{} build", report.build))].into_iter().chain(layers).collect()
}

fn conclusion(findings: &Findings) -> String {
    let mut lines = Vec::new();
    for warning in &findings.warnings {
        lines.push(format!("{} {}", style("warning:").yellow().bold(), printable(warning)));
    }
    for error in &findings.errors {
        lines.push(format!("{} {}: {}", style("error:").red().bold(), error.code, printable(&error.message)));
        lines.extend(
            error.hint.iter().map(|hint| format!("{} {}", style("hint:").cyan().bold(), printable(hint))),
        );
    }
    if lines.is_empty() { style("No problem found.").green().to_string() } else { lines.join("\n") }
}
