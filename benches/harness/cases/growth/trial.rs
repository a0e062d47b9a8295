//! A new store of one size and a new home, in which steps are timed one after another.

use std::fmt::Debug;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::Value;
use tempfile::TempDir;

use crate::Result;
use crate::cases::updates::SPARE_PRODUCTS;
use crate::figures::{Figures, Unit, name};
use crate::stage::{Stage, new_home, scapi_run};
use crate::tenant_process::TenantProcess;

/// Gives each product of the store another brand.
pub const REBRAND_PROGRAM: &str = include_str!("../../../programs/job-rebrand.js");

pub struct Trial<'a> {
    /// How many orders the store has, and how many products with an id from `product_id`.
    pub size: usize,
    subject: &'static str,
    figures: &'a mut Figures,
    tenant: TenantProcess,
    home: TempDir,
}

impl<'a> Trial<'a> {
    pub fn start(
        stage: &Stage,
        figures: &'a mut Figures,
        subject: &'static str,
        size: usize,
    ) -> Result<Self> {
        let tenant = TenantProcess::start(stage, size + SPARE_PRODUCTS, size)?;
        Ok(Self { size, subject, figures, tenant, home: new_home()? })
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.home.path().join(file)
    }

    pub fn scapi_run(&self, arguments: &[&str]) -> Command {
        let mut command = scapi_run(self.home.path());
        command.envs(self.tenant.environment.clone()).args(arguments);
        command
    }

    pub fn time<T>(&mut self, case: &str, step: impl FnOnce() -> Result<T>) -> Result<T> {
        let began = Instant::now();
        let outcome = step().map_err(|error| format!("{case}, {}: {error}", self.subject))?;
        let milliseconds = began.elapsed().as_secs_f64() * 1000.0;
        eprintln!("  {case}, {}: {milliseconds:.0} ms", self.subject);
        self.figures.add(name(case.to_owned()), self.subject, Unit::Milliseconds, milliseconds);
        Ok(outcome)
    }

    /// Times a command that must succeed, and gives what it printed.
    pub fn command(&mut self, case: &str, arguments: &[&str]) -> Result<String> {
        let mut command = self.scapi_run(arguments);
        self.time(case, || output_of(&mut command))
    }

    /// The same with `--json`.
    pub fn report(&mut self, case: &str, arguments: &[&str]) -> Result<Value> {
        Ok(serde_json::from_str(&self.command(case, &[arguments, &["--json"]].concat())?)?)
    }

    /// Times the apply of a plan whose checks are all accepted, and gives the run's id.
    pub fn apply(&mut self, case: &str, planned: &Value) -> Result<String> {
        let findings = planned["summary"]["findings"].as_array().into_iter().flatten();
        let checks = findings.filter(|finding| finding["level"] == "check");
        let mut arguments = vec!["apply", text(planned, "planId")?, "--yes"];
        arguments
            .extend(checks.filter_map(|check| check["code"].as_str()).flat_map(|code| ["--accept", code]));
        Ok(text(&self.report(case, &arguments)?, "executionId")?.to_owned())
    }
}

pub fn output_of(command: &mut Command) -> Result<String> {
    let output = command.stdin(Stdio::null()).output()?;
    let (printed, said) = (String::from_utf8(output.stdout)?, String::from_utf8_lossy(&output.stderr));
    match output.status.success() {
        true => Ok(printed),
        false => Err(format!("it ended with {}: {said:.1000} {printed:.1000}", output.status).into()),
    }
}

/// From 1.
pub fn product_id(number: usize) -> String {
    format!("SKU-{number:05}")
}

pub fn text<'a>(answer: &'a Value, member: &str) -> Result<&'a str> {
    Ok(answer[member].as_str().ok_or_else(|| format!("no {member} in {:.1000}", answer.to_string()))?)
}

#[track_caller]
pub fn expect<Found: PartialEq<Expected> + Debug, Expected: Debug>(
    found: Found,
    expected: Expected,
) -> Result<()> {
    let place = std::panic::Location::caller();
    if found == expected { Ok(()) } else { Err(format!("{place}: got {found:?}, not {expected:?}").into()) }
}
