//! The job that the pacing and bulk cases share: give so many products another brand.

use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::time::Duration;

use scapi_demo::Options;
use serde_json::json;
use tempfile::TempDir;

use crate::Result;
use crate::stage::{at_home, executable, new_home};
use crate::watch::{Watched, watch};

pub const LATENCY: Range<Duration> = Duration::from_millis(80)..Duration::from_millis(300);
/// The last products of a simulated tenant have ids of another form, so the job leaves them out.
pub const SPARE_PRODUCTS: usize = 4;

pub struct Updates {
    pub count: usize,
    pub environment: Vec<(String, String)>,
    pub executable: OsString,
    pub home: TempDir,
}

/// A tenant with enough products for `count` updates.
pub fn tenant_options(count: usize) -> Options {
    Options { products: count + SPARE_PRODUCTS, record: false, gzip: false, ..Options::default() }
}

impl Updates {
    /// `environment` points at the tenant.
    pub fn new(count: usize, environment: Vec<(String, String)>) -> Result<Self> {
        Ok(Self { count, environment, executable: executable(), home: new_home()? })
    }

    /// The program awaits each write. Gives the plan's id too.
    pub fn plan(&self) -> Result<(String, Watched)> {
        let planned = self.run(&["plan"], self.program(1))?;
        match planned.answer["planId"].as_str() {
            Some(id) if planned.answer["summary"]["writes"] == self.count => Ok((id.to_owned(), planned)),
            _ => Err(format!("the plan is not whole: {}", planned.answer["error"]).into()),
        }
    }

    pub fn apply(&self, plan: &str, flags: &[&str]) -> Result<Watched> {
        self.run(&["apply", plan, "--yes"], flags)
    }

    pub fn undo(&self, applied: &Watched) -> Result<Watched> {
        let run = applied.answer["executionId"].as_str().ok_or("the apply named no run")?;
        self.run(&["undo", run], ["--yes"])
    }

    pub fn run_plainly(&self, concurrency: usize) -> Result<Watched> {
        let limit = concurrency.to_string();
        self.run(&["--max-concurrency", &limit], self.program(concurrency))
    }

    /// How many products have the new brand, by the tenant's word.
    pub fn in_place(&self) -> Result<usize> {
        let counted = self.run(&["-e"], [include_str!("../../programs/count-brands.js")])?.answer;
        Ok(counted["result"].as_u64().ok_or_else(|| format!("counting failed: {}", counted["error"]))?
            as usize)
    }

    pub fn expect_in_place(&self, expected: usize, after: &Watched) -> Result<()> {
        match self.in_place()? {
            found if found == expected => Ok(()),
            found => Err(format!(
                "{found} products have the new brand, not {expected}: {:.600}",
                after.answer.to_string()
            )
            .into()),
        }
    }

    fn program(&self, concurrency: usize) -> [String; 4] {
        let input = json!({ "count": self.count, "concurrency": concurrency }).to_string();
        ["-e", include_str!("../../programs/update-brands.js"), "--input", &input].map(String::from)
    }

    fn run(&self, first: &[&str], rest: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Watched> {
        let mut command = at_home(&self.executable, self.home.path());
        watch(command.envs(self.environment.clone()).args(first).args(rest).arg("--json"))
    }
}
