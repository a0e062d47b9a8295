//! Shows a dry run's plan as a diff.

use scapi_engine::policy::Action;
use scapi_engine::text::printable;
use scapi_engine::{Change, PlannedWrite, preview};
use serde_json::Value;

use super::{counted, say, styled};

const SHOWN_VALUE_BYTES: usize = 400;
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
    let line = |sign: char, value: &Value| {
        styled(format!("   {sign} {}: {}", printable(&change.field), shown(value, SHOWN_VALUE_BYTES)))
    };
    match (&change.before, &change.after) {
        (Some(before), Some(after)) if before == after => say(line(' ', after).dim()),
        (before, after) => {
            before.iter().for_each(|before| say(line('-', before).red()));
            after.iter().for_each(|after| say(line('+', after).green()));
        }
    }
}

fn shown(value: &Value, max_bytes: usize) -> String {
    printable(&preview(&value.to_string(), max_bytes)).into_owned()
}
