//! Shows a dry run's plan as a diff.

use scapi_engine::policy::Action;
use scapi_engine::text::{cut, printable};
use scapi_engine::{Change, PlannedWrite, preview};
use serde_json::Value;

use super::print::styled;
use super::text::counted;
use crate::output::say;

const SHOWN_VALUE_BYTES: usize = 400;
const CONTEXT_BYTES: usize = 80;
const SHOWN_BODY_BYTES: usize = 2000;

pub fn show_plan(plan: &[PlannedWrite]) {
    say(styled(format!("Dry run: {} held back.", counted(plan.len(), "write"))).bold());
    for (index, write) in plan.iter().enumerate() {
        let title = format!("{}. {} {}", index + 1, write.method, printable(&write.path));
        let verdict = styled(printable(&write.reason));
        let verdict = match write.verdict {
            Action::Allow => verdict.dim(),
            Action::Confirm => verdict.yellow(),
            Action::Block => verdict.red(),
        };
        say(format_args!("\n{}\n   {}, {verdict}", styled(title).bold(), printable(&write.operation)));
        match (&write.changes, &write.body) {
            (Some(changes), _) => changes.iter().for_each(show_change),
            (None, Some(body)) => say(format_args!("   body: {}", shown(body, SHOWN_BODY_BYTES))),
            (None, None) => {}
        }
        for warning in &write.warnings {
            say(format_args!("   {} {}", styled("warning:").yellow().bold(), printable(warning)));
        }
    }
    if !plan.is_empty() {
        say("");
    }
}

fn show_change(change: &Change) {
    let line = |sign: char, text: String| styled(format!("   {sign} {}: {text}", printable(&change.field)));
    let short = |value: &Value| shown(value, SHOWN_VALUE_BYTES);
    let [before, after] = match (&change.before, &change.after) {
        (Some(before), Some(after)) if before == after => return say(line(' ', short(after)).dim()),
        (Some(before), Some(after)) => from_first_difference([before, after].map(Value::to_string)).map(Some),
        (before, after) => [before, after].map(|value| value.as_ref().map(short)),
    };
    before.into_iter().for_each(|before| say(line('-', before).red()));
    after.into_iter().for_each(|after| say(line('+', after).green()));
}

/// Two long values that were cut at their start could look the same.
fn from_first_difference(texts: [String; 2]) -> [String; 2] {
    let common = texts[0].bytes().zip(texts[1].bytes()).take_while(|(old, new)| old == new).count();
    let fit = texts.iter().all(|text| text.len() <= SHOWN_VALUE_BYTES);
    let start = if fit { 0 } else { texts[0].floor_char_boundary(common.saturating_sub(CONTEXT_BYTES)) };
    let skipped = if start > 0 { "…" } else { "" };
    texts.map(|text| format!("{skipped}{}", printable(&cut(&text[start..], SHOWN_VALUE_BYTES))))
}

fn shown(value: &Value, max_bytes: usize) -> String {
    printable(&preview(&value.to_string(), max_bytes)).into_owned()
}
