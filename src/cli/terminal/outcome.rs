//! Shows how a run ended: its result or its failure, and what was sent.

use scapi_engine::text::printable;
use scapi_engine::{CallStatus, Failure, Location, Operation, Outcome, preview};

use super::plan::show_plan;
use super::print::{print_json_text, say, styled, warning};
use super::text::{counted, escape_lines, table, word};
use crate::cli::exit::Exit;
use crate::envelope::Envelope;

const LISTED_CALLS: usize = 10;
const SHOWN_PREVIEW_BYTES: usize = 1000;

/// For a failure outside a run.
pub fn report_failure(failure: &Failure, json: bool) -> Exit {
    if !json || print_json_text(&Envelope::of_failure(failure).to_json()).is_err() {
        show_failure(failure, "");
    }
    Exit::of(failure)
}

/// `name` stands for the program in the location of an error.
pub fn show_outcome(outcome: &Outcome, name: &str, json: bool) -> Result<(), Failure> {
    if json {
        return print_json_text(&Envelope::of_execution(outcome).to_json());
    }
    outcome.warnings.iter().for_each(|text| warning(text));
    outcome.plan.as_deref().into_iter().for_each(show_plan);
    let failure = match &outcome.result {
        Ok(result) => return print_json_text(result.get()),
        Err(failure) => failure,
    };
    show_failure(failure, name);
    if let Some(part) = &outcome.preview {
        let shortened = preview(part.get(), SHOWN_PREVIEW_BYTES);
        say(format_args!("{} {}", styled("preview:").bold(), printable(&shortened)));
    }
    show_calls(&outcome.operations);
    Ok(())
}

fn show_failure(failure: &Failure, name: &str) {
    let label = styled(format!("error: {}:", failure.code)).red().bold();
    say(format_args!("{label} {}", styled(escape_lines(&failure.message)).bold()));
    if let Some(location) = &failure.location {
        show_source(location, name);
    }
    if let Some(hint) = &failure.hint {
        say(format_args!("{} {}", styled("hint:").cyan().bold(), escape_lines(hint)));
    }
}

fn show_source(location: &Location, name: &str) {
    let shown = |text: &str| printable(text).replace('\t', "    ");
    let ahead: String = location.source.chars().take(location.offset_in_source()).collect();
    let indent = " ".repeat(console::measure_text_width(&shown(&ahead)));
    let (number, bar) = (location.line.to_string(), styled("|").blue());
    let margin = " ".repeat(number.len());
    say(format_args!(
        "{margin}{} {}:{number}:{}\n{} {bar} {}\n{margin} {bar} {indent}{}",
        styled("-->").blue(),
        printable(name),
        location.column,
        styled(&number).blue(),
        shown(&location.source),
        styled("^").red().bold(),
    ));
}

/// Of many calls, those of unknown fate matter most, then the latest writes.
fn show_calls(calls: &[Operation]) {
    if calls.is_empty() {
        return;
    }
    let mut listed: Vec<_> = calls.iter().enumerate().collect();
    listed.sort_by_key(|(place, call)| {
        std::cmp::Reverse((call.write && call.status == CallStatus::Unknown, call.write, *place))
    });
    listed.truncate(LISTED_CALLS);
    listed.sort_by_key(|(place, _)| *place);
    let rows: Vec<_> = (listed.iter())
        .map(|(_, call)| {
            [
                word(&call.status),
                call.http_status.map(|status| status.to_string()).unwrap_or_default(),
                call.method.clone().unwrap_or_else(|| word(&call.kind)),
                printable(call.path.as_deref().unwrap_or_default()).into_owned(),
            ]
        })
        .collect();
    let rest = if rows.len() < calls.len() {
        format!(", {} of them shown (`scapi-run log` has all)", rows.len())
    } else {
        String::new()
    };
    say(format_args!("{}{rest}:\n{}", styled(counted(calls.len(), "call")).bold(), table(&rows, "  ")));
}
