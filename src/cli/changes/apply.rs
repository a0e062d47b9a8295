//! `scapi-run apply`: asks once, sends a plan's writes, and says what became of each.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::Fuse;
use scapi_engine::applies::{
    Application, ApplyOptions, ApplyProgress, Approver, OnConflict, Overwrite, Report,
};
use scapi_engine::plans::{FindingCode, Review};
use scapi_engine::text::printable;
use scapi_engine::{Code, Decision, Failure};
use tokio::time::{Instant, sleep, timeout};

use super::{plan_file, sheets, show};
use crate::cli::context::Context;
use crate::cli::deadline;
use crate::cli::exit::{Exit, usage};
use crate::cli::table::Destination;
use crate::cli::terminal::{self, Progress, counted};
use crate::next_step;
use crate::output::say;
use crate::signals::stop_requested_again;
use crate::views::changes;

/// A SHA-256 in hexadecimal.
const ID_CHARS: usize = 64;

#[derive(clap::Args)]
pub struct Arguments {
    /// A plan's id, the start of one, or a file
    plan: PathBuf,
    /// Refuse any plan but the one with this whole id
    #[arg(long, value_name = "ID")]
    expect: Option<String>,
    #[command(flatten)]
    sending: SendingFlags,
}

#[derive(clap::Args)]
pub struct SendingFlags {
    /// What to do with a write whose fields somebody else has changed since
    #[arg(long, value_enum, value_name = "WHAT", default_value_t = ConflictChoice::Skip)]
    on_conflict: ConflictChoice,
    /// Repeat a write that can't be read back, such as starting a job, if it may or may not have been taken
    #[arg(long)]
    resend_unknown: bool,
    /// Leave out these writes, such as 3,17, and go on with those that would wait for them
    #[arg(long, value_name = "N", value_delimiter = ',')]
    skip: Vec<usize>,
    /// With --yes: accept the findings with these codes, such as price-jump
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    accept: Vec<FindingCode>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum ConflictChoice {
    Skip,
    Stop,
    Overwrite,
}

pub async fn run(arguments: &Arguments, context: &Context) -> Result<Exit, Failure> {
    let expected = arguments.expect.as_deref().map(str::trim);
    if expected.is_some_and(|id| id.len() != ID_CHARS) {
        return Err(usage(
            format!("--expect takes a plan's whole id, of {ID_CHARS} characters."),
            "A short one could be matched by a forged plan. `plan` and `show` print the whole id.",
        ));
    }
    let review = plan_file::open(&arguments.plan, context).await?;
    if expected.is_some_and(|id| !id.eq_ignore_ascii_case(review.id())) {
        let message = format!("This is plan {}, not the one that --expect names.", review.id());
        return Err(Failure::new(Code::PlanInvalid, message).with_hint("Nothing was sent."));
    }
    ask_and_apply(review, &arguments.sending, context).await
}

pub async fn ask_and_apply(review: Review, flags: &SendingFlags, context: &Context) -> Result<Exit, Failure> {
    let writes = review.summary().writes;
    if let Some(most) = context.flags.requests.max_calls.filter(|most| writes > *most) {
        let message = format!("The plan has {}, and --max-calls allows {most}.", counted(writes, "write"));
        return Err(
            Failure::new(Code::CallLimit, message).with_hint("Nothing was sent. Leave out --max-calls.")
        );
    }
    let mut options = ApplyOptions::default();
    options.resend_unknown = flags.resend_unknown;
    options.skip = flags.skip.iter().copied().collect();
    options.on_conflict = match flags.on_conflict {
        ConflictChoice::Skip => OnConflict::Skip,
        ConflictChoice::Stop => OnConflict::Stop,
        ConflictChoice::Overwrite => OnConflict::Overwrite,
    };
    options.accepted = flags.accept.iter().map(FindingCode::to_string).collect();
    terminal::unless_stopped(review.check()).await.map_err(|failure| with_way_to_tenant(failure, &review))?;
    let open = review.open_checks(&options);
    options.approver = terminal::unless_interrupted(approver(&review, open.len(), flags, context)).await?;
    if options.approver == Approver::Terminal {
        options.accepted.extend(open.iter().map(FindingCode::to_string));
    }
    let sheet = Destination::of(&context.flags)?.zip(Some(review.writes()?));
    let skip_flag = skipping(&review, &open);
    let report = watch(
        terminal::unless_stopped(review.apply(options))
            .await
            .map_err(|failure| with_way_to_approve(failure, &open, skip_flag))?,
    )
    .await?;
    if context.json {
        terminal::print_json(&changes::report(&report))?;
    } else {
        terminal::show_report(&report)?;
        say_what_can_follow(&report, context);
    }
    let exit = match &report.stopped_by {
        _ if report.is_complete() => Exit::SUCCESS,
        Some(stop) if matches!(stop.code, Code::ExecutionCancelled | Code::ExecutionTimeout) => {
            Exit::of(stop)
        }
        _ => Exit::FAILED,
    };
    if let Some((destination, writes)) = sheet
        && let Err(failure) = sheets::write_outcomes(writes, report, destination).await
    {
        // On standard error even with --json, whose one document is the report.
        return Ok(terminal::report_failure(&failure, false));
    }
    Ok(exit)
}

async fn approver(
    review: &Review,
    open_checks: usize,
    flags: &SendingFlags,
    context: &Context,
) -> Result<Approver, Failure> {
    let (summary, cautions) =
        (review.summary(), cautions(flags, context) + &overwrites(review, flags, context).await?);
    let heading = show::screen(review, false, context) + &cautions;
    let show_unasked = || (!context.json).then(|| say(format_args!("{heading}\n")));
    if context.flags.yes || summary.writes == 0 {
        show_unasked();
        return Ok(if context.flags.yes { Approver::Flag } else { Approver::Nobody });
    }
    let kind = if summary.production { " (PRODUCTION)" } else { "" };
    let verb = match open_checks {
        0 => "Apply".to_owned(),
        1 => "Accept the finding, and apply".to_owned(),
        _ => format!("Accept the {open_checks} findings, and apply"),
    };
    let question =
        format!("{verb} {} to {}{kind}?", counted(summary.writes, "write"), summary.organization_id);
    let asked_at = Instant::now();
    let decision =
        timeout(context.engine.options().approval_timeout, terminal::confirm(&heading, &question)).await;
    deadline::postpone(asked_at.elapsed());
    if decision == Ok(Decision::Unsupported) {
        show_unasked();
    }
    review.take_answer(Approver::Terminal, decision.ok()).await
}

fn with_way_to_tenant(failure: Failure, review: &Review) -> Failure {
    match show::way_to_its_tenant(review.summary()) {
        Some(way_out) => failure.with_hint(format!("Nothing was sent. {way_out}")),
        None => failure,
    }
}

/// The flag that avoids these findings, if each is about some writes. A sheet's row numbers would name others.
fn skipping(review: &Review, open: &[FindingCode]) -> Option<String> {
    const MAX_NAMED_WRITES: usize = 30;
    let mut numbers = BTreeSet::new();
    for finding in review.summary().findings.iter().filter(|finding| open.contains(&finding.code)) {
        numbers.extend(Some(&finding.writes).filter(|writes| !writes.is_empty())?);
    }
    Some(match numbers.len() {
        ..=MAX_NAMED_WRITES => {
            format!("--skip {}", numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(","))
        }
        _ => "--skip and their numbers, which `show --output` lists".to_owned(),
    })
}

fn with_way_to_approve(failure: Failure, open: &[FindingCode], skip_flag: Option<String>) -> Failure {
    let codes: Vec<_> = open.iter().map(|code| code.as_str()).collect();
    let accept = if codes.is_empty() { String::new() } else { format!(" --accept {}", codes.join(",")) };
    match failure.code {
        Code::FindingsOpen => {
            let skip = skip_flag.map(|flag| format!(" leave those writes out with {flag},"));
            let skip = skip.unwrap_or_default();
            failure.with_hint(format!(
                "Nothing was sent. Correct the plan,{skip} or add{accept} if it is right."
            ))
        }
        Code::ConfirmationUnsupported => {
            let message = "A plan needs a person's approval, and there is no terminal to ask on.".to_owned();
            Failure { message, ..failure }.with_hint(format!(
                "Nothing was sent. Run this on a terminal, or add --yes{accept} if the plan has been approved."
            ))
        }
        _ => failure,
    }
}

/// Under `--on-conflict overwrite`: each edit of somebody else that would be lost, for whoever is asked.
pub async fn overwrites(review: &Review, flags: &SendingFlags, context: &Context) -> Result<String, Failure> {
    if flags.on_conflict != ConflictChoice::Overwrite || context.flags.yes {
        return Ok(String::new());
    }
    let mut lines = Vec::new();
    for Overwrite { number, path, conflict, .. } in review.overwrites().await? {
        lines.push(format!("Write {number} overwrites {path}, though {conflict}."));
        lines.extend(conflict.values_in_words().iter().map(|sentence| format!("  {sentence}")));
    }
    Ok(lines.iter().map(|line| format!("\n{}", printable(line))).collect())
}

/// What this command adds to the risks that the summary names, a line each.
fn cautions(flags: &SendingFlags, context: &Context) -> String {
    let is_recorded = context.engine.options().journal && !context.flags.requests.no_undo;
    let cautions = [
        (flags.on_conflict == ConflictChoice::Overwrite, "Other people's later edits will be OVERWRITTEN."),
        (
            flags.resend_unknown,
            "A write whose fate is unknown will be sent again, and may then happen TWICE.",
        ),
        (!is_recorded, "No earlier values will be recorded, so NOTHING of this can be undone."),
    ];
    cautions.iter().filter(|(applies, _)| *applies).map(|(_, caution)| format!("\n{caution}")).collect()
}

/// Shows progress until the end, and passes on Ctrl-C and the end of `--timeout`.
async fn watch(application: Application) -> Result<Report, Failure> {
    let monitor = application.monitor();
    let mut first_signal = pin!(terminal::interrupted()?.fuse());
    let mut second_signal = pin!(Fuse::terminated());
    let mut time_limit = pin!(sleep(deadline::time_left()));
    let mut finished = pin!(application.finish());
    let (mut progress, mut is_late) = (Progress::new(), false);
    let mut report = loop {
        tokio::select! {
            report = &mut finished => break report?,
            () = &mut first_signal => {
                monitor.cancel();
                second_signal.set(stop_requested_again().fuse());
                terminal::note("Stopping. Waiting up to 5 s for the writes in flight; Ctrl-C again ends at once.");
            }
            () = &mut second_signal => monitor.abort(),
            () = &mut time_limit, if !is_late => {
                monitor.cancel();
                is_late = true;
            }
            () = progress.due() => progress.show(&describe_progress(monitor.progress())),
        }
    };
    if let Some(stop) =
        report.stopped_by.as_mut().filter(|stop| is_late && stop.code == Code::ExecutionCancelled)
    {
        (stop.code, stop.message) =
            (Code::ExecutionTimeout, "The apply was stopped by --timeout.".to_owned());
    }
    Ok(report)
}

fn describe_progress(progress: ApplyProgress) -> String {
    let (done, counts) = (progress.counts.total(), progress.counts);
    let troubled = done - counts.applied - counts.unchanged;
    let mut line = format!("{done} of {} done", counted(progress.total, "write"));
    line.extend((troubled > 0).then(|| format!(", {troubled} not in place")));
    let whole_seconds =
        |time: Duration| humantime::format_duration(Duration::from_secs(time.as_secs().max(1)));
    line.extend(progress.time_left.map(|time| format!(", about {} left", whole_seconds(time))));
    line
}

fn say_what_can_follow(report: &Report, context: &Context) {
    let (counts, flags) = (report.counts, &context.flags);
    if counts.failed + counts.unknown + counts.not_sent > 0 {
        terminal::note(&format!(
            "To try the rest again: {}",
            next_step::command("apply", &report.plan_id, context.engine.options())
        ));
    }
    if counts.conflict > 0 {
        terminal::note(
            "For the conflicts, make a new plan from the present values. --on-conflict overwrite would replace the others' edits, except those made after this plan's own write.",
        );
    }
    if counts.applied + counts.unknown > 0 && context.engine.options().journal && !flags.requests.no_undo {
        let run = report.execution_id.to_string();
        terminal::note(&format!(
            "To put it back: {}",
            next_step::command("undo", &run, context.engine.options())
        ));
    }
}
