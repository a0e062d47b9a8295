//! `scapi-run log`: what past runs sent.

use console::style;
use jiff::Timestamp;
use scapi_engine::journal::{Call, History, Transcript};
use scapi_engine::text::printable;
use scapi_engine::{CallStatus, Failure};
use serde::Serialize;
use uuid::Uuid;

use super::context::Context;
use super::exit::Exit;
use super::terminal::{self, counted, word};

/// Enough of an id to tell it from thousands of others.
const SHORT_ID_CHARS: usize = 8;

#[derive(clap::Args)]
pub struct Arguments {
    /// Show this run in full. The start of its id will do
    execution_id: Option<String>,
    /// How many runs to list, newest first
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20, conflicts_with = "execution_id")]
    limit: usize,
    /// List only the runs that sent a write
    #[arg(long, conflicts_with = "execution_id")]
    writes: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    execution_id: Uuid,
    started_at: Timestamp,
    organization_id: Option<String>,
    status: String,
    dry_run: bool,
    simulated: bool,
    calls: usize,
    /// Those that may have changed the tenant.
    writes: usize,
    /// Those of them that got no answer.
    unknown_writes: usize,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<Exit, Failure> {
    let history = History::new(context.engine.folders());
    if let Some(id) = &arguments.execution_id {
        let run = history.find(id)?;
        if context.json {
            terminal::print_json(&run)?
        } else {
            terminal::print(&describe(&run))?
        }
        return Ok(Exit::SUCCESS);
    }
    let readable = history
        .runs(arguments.writes)?
        .filter_map(|run| run.map_err(|failure| terminal::warning(&failure.message)).ok());
    let runs: Vec<_> = readable.take(arguments.limit).map(|run| summarize(&run)).collect();
    match runs.as_slice() {
        _ if context.json => terminal::print_json(&runs)?,
        [] => terminal::note("The journal holds no such run yet."),
        runs => terminal::print(&list(runs))?,
    }
    Ok(Exit::SUCCESS)
}

fn summarize(run: &Transcript) -> Summary {
    Summary {
        execution_id: run.start.execution_id,
        started_at: run.start.started_at,
        organization_id: run.start.organization_id.clone(),
        status: run.status.clone(),
        dry_run: run.start.dry_run,
        simulated: run.start.simulated,
        calls: run.calls.iter().filter(|call| !call.for_plan).count(),
        writes: run.writes().count(),
        unknown_writes: run.writes().filter(|call| call.status == CallStatus::Unknown).count(),
    }
}

fn list(runs: &[Summary]) -> String {
    let header = ["ID", "STARTED (UTC)", "TENANT", "STATUS", "CALLS", "WRITES"]
        .map(|title| style(title).bold().to_string());
    let row = |run: &Summary| {
        let unknown =
            if run.unknown_writes > 0 { format!(" ({} unknown)", run.unknown_writes) } else { String::new() };
        [
            run.execution_id.to_string()[..SHORT_ID_CHARS].to_owned(),
            time(run.started_at),
            tenant(run.organization_id.as_deref(), run.simulated),
            printable(&run.status).into_owned(),
            run.calls.to_string(),
            if run.dry_run { "dry run".to_owned() } else { format!("{}{unknown}", run.writes) },
        ]
    };
    terminal::table(&[header].into_iter().chain(runs.iter().map(row)).collect::<Vec<_>>(), "")
}

fn describe(run: &Transcript) -> String {
    let (start, end) = (&run.start, run.end.as_ref());
    let facts = [
        ("Execution", Some(start.execution_id.to_string())),
        ("Started", Some(format!("{} UTC", time(start.started_at)))),
        ("Took", end.map(|end| format!("{} ms", end.ended_at.duration_since(start.started_at).as_millis()))),
        ("Status", Some(format!("{}{}", run.status, if start.dry_run { " (dry run)" } else { "" }))),
        ("Code", end.and_then(|end| end.code.clone())),
        ("Tenant", Some(tenant(start.organization_id.as_deref(), start.simulated))),
        ("Origin", start.origin.clone()),
        ("Site", start.site_id.clone()),
        ("Instance", start.instance_name.clone()),
        ("Project", Some(start.project_directory.clone())),
        ("Unreadable", (run.damaged_lines > 0).then(|| counted(run.damaged_lines, "line"))),
        (
            "Unrecorded",
            end.filter(|end| end.unrecorded_reads > 0).map(|end| counted(end.unrecorded_reads, "read")),
        ),
    ];
    let facts: Vec<_> = facts
        .into_iter()
        .filter_map(|(name, value)| Some([name.to_owned(), printable(&value?).into_owned()]))
        .collect();
    let program = terminal::escape_lines(start.program.trim_end()).replace('\n', "\n  ");
    let calls: String = run.calls.iter().map(describe_call).collect();
    let heading = |text: String| style(text).bold();
    format!(
        "{}\n\n{}\n  {program}\n\n{}{calls}",
        terminal::table(&facts, ""),
        heading("Program".into()),
        heading(counted(run.calls.len(), "call"))
    )
}

fn describe_call(call: &Call) -> String {
    let title = [&call.method, &call.path].into_iter().flatten().cloned().collect::<Vec<_>>().join(" ");
    let title = if title.is_empty() {
        call.operation.clone().unwrap_or_else(|| "a malformed request".into())
    } else {
        title
    };
    let ending = [
        Some(word(&call.status)),
        call.http_status.map(|status| format!("HTTP {status}")),
        call.code.clone(),
        call.duration_ms.map(|duration| format!("{duration} ms")),
        (call.attempts > 1).then(|| format!("{} attempts", call.attempts)),
        call.correlation_id.as_ref().map(|id| format!("correlation id {id}")),
        call.for_plan.then(|| "read for the plan".to_owned()),
    ];
    let details = [
        Some(ending.into_iter().flatten().collect::<Vec<_>>().join(", ")),
        call.reason.as_ref().map(|reason| format!("policy: {reason}")),
        call.approval.map(|decision| format!("approval: {}", word(&decision))),
        call.body.as_ref().map(|body| format!("body: {body}")),
    ];
    let details: String =
        details.iter().flatten().map(|detail| format!("\n       {}", printable(detail))).collect();
    let title = style(printable(&title));
    format!("\n{:>5}. {}{details}", call.number, if call.write { title.bold() } else { title })
}

fn tenant(organization_id: Option<&str>, simulated: bool) -> String {
    format!("{}{}", printable(organization_id.unwrap_or("none")), if simulated { " (simulated)" } else { "" })
}

fn time(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S").to_string()
}
