//! The commands that run, plan, apply and look back on a change to every product.

use std::fs;

use super::trial::{REBRAND_PROGRAM, Trial, expect, output_of, text};
use crate::Result;

const COUNT_PROGRAM: &str = include_str!("../../../programs/count-brands.js");

pub fn measure(trial: &mut Trial) -> Result<()> {
    let size = trial.size;
    let listed = trial
        .command("call --paginate, orders", &["call", "getOrders", "--paginate", "--format", "jsonl"])?;
    expect(listed.lines().count(), size)?;

    let planned = trial.report("plan", &["plan", "-e", REBRAND_PROGRAM])?;
    expect(planned["summary"]["writes"].clone(), size)?;
    let plan = text(&planned, "planId")?;
    let again = trial.report("plan --from", &["plan", "--from", plan])?;
    expect(again["summary"]["writes"].clone(), size)?;
    expect(trial.report("show", &["show", plan])?["summary"]["writes"].clone(), size)?;
    expect(trial.command("show --all", &["show", plan, "--all"])?.matches("PATCH").count(), size)?;
    expect(
        trial.command("show --format csv", &["show", plan, "--format", "csv"])?.lines().count(),
        size + 1,
    )?;
    trial.command("show -o, a workbook", &["show", plan, "-o", "review.xlsx"])?;
    expect(trial.path("review.xlsx").exists(), true)?;

    let run = &trial.apply("apply", &planned)?;
    expect(trial.report("A program that lists products", &["-e", COUNT_PROGRAM])?["result"].clone(), size)?;
    expect(trial.report("verify", &["verify", run])?["holding"].clone(), size)?;
    expect(trial.report("plans --all", &["plans", "--all"])?.as_array().map(Vec::len), Some(2))?;
    expect(trial.report("log RUN", &["log", run])?["writes"].clone(), size)?;
    expect(trial.report("log --since", &["log", "--since", "1d"])?.as_array().map(Vec::len), Some(size))?;
    trial.command("log -o", &["log", "--since", "1d", "-o", "changes.csv"])?;
    expect(fs::read_to_string(trial.path("changes.csv"))?.lines().count(), size + 1)?;
    expect(trial.report("undo", &["undo", run, "--yes"])?["summary"]["applied"].clone(), size)?;

    let sent = trial
        .report("A program that writes, one by one", &["-e", REBRAND_PROGRAM, "--max-calls", "50000"])?;
    expect(sent["writes"]["ok"].clone(), size)?;
    trial.command("log --prune", &["log", "--prune", "--older-than", "0s"])?;
    expect(output_of(&mut trial.scapi_run(&["log", "--json"]))?.trim(), "[]")
}
