//! What `snippet` prints, for a person or as JSON.

use console::style;
use scapi_engine::Failure;
use scapi_engine::snippets::{Listing, Snippet};
use scapi_engine::text::printable;
use serde_json::json;

use crate::cli::terminal;

pub fn list(listing: &Listing, json: bool) -> Result<(), Failure> {
    listing.warnings.iter().for_each(|warning| terminal::warning(warning));
    let cells = listing.snippets.iter().map(|it| [it.name.as_str(), it.effect.as_str(), &it.description]);
    if json {
        let summary = |[name, effect, description]: [&str; 3]| json!({"name": name, "description": description, "effect": effect});
        return terminal::print_json(&cells.map(summary).collect::<Vec<_>>());
    }
    let header = ["NAME", "EFFECT", "DESCRIPTION"].map(|title| style(title).bold().to_string());
    let rows = cells.map(|row| row.map(|cell| printable(cell).into_owned()));
    terminal::print(&terminal::table(&[header].into_iter().chain(rows).collect::<Vec<_>>(), ""))
}

/// As JSON, it has the members of its file and of `codemode.describe`.
pub fn snippet(snippet: &Snippet, json: bool) -> Result<(), Failure> {
    if json { terminal::print_json(snippet) } else { terminal::print(&describe(snippet)) }
}

pub fn removed(name: &str, json: bool) -> Result<(), Failure> {
    if json {
        return terminal::print_json(&json!({"name": name, "removed": true}));
    }
    terminal::note(&format!("Removed {name}."));
    Ok(())
}

fn describe(snippet: &Snippet) -> String {
    let section = |title: &str, text: &str| {
        format!(
            "{}\n  {}",
            style(title).bold(),
            terminal::escape_lines(text.trim_end()).replace('\n', "\n  ")
        )
    };
    let saved =
        snippet.saved_at.as_ref().map(|time| format!(", saved {}", printable(time))).unwrap_or_default();
    let title = format!("{} ({}{saved})", snippet.name, snippet.effect.as_str());
    let schema = format!("{:#}", snippet.input_schema);
    [section(&title, &snippet.description), section("Input", &schema), section("Code", &snippet.code)]
        .join("\n\n")
}
