//! Anything that runs programs, and the one way in which all are timed.

use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::Result;
use crate::figures::{Figures, Unit};

pub trait Contender {
    /// Whether it takes TypeScript and bare statements, and not only one JavaScript function.
    fn takes_any_shape(&self) -> bool {
        true
    }

    /// Runs `code` so many times, back to back. Gives the time for all, and each result.
    fn run(&mut self, code: &str, times: usize) -> Result<(Duration, Vec<Value>)>;
}

/// A contender, and its name in the report.
pub type Entry<'a> = (&'static str, Box<dyn Contender + 'a>);

/// One program, timed on several contenders.
pub struct Race<'a> {
    pub case: &'static str,
    pub code: &'a str,
    pub expected: Value,
    /// The contenders take turns, so that a disturbance doesn't fall on one alone.
    pub turns: usize,
    pub samples_per_turn: usize,
    /// A sample is the mean of this many runs.
    pub runs_per_sample: usize,
    /// The rest before each sample.
    pub pause: Duration,
}

impl<'a> Race<'a> {
    /// Thirty single runs, 100 ms apart.
    pub fn paced(case: &'static str, code: &'a str, expected: impl Into<Value>) -> Self {
        let pause = Duration::from_millis(100);
        Self {
            case,
            code,
            expected: expected.into(),
            turns: 3,
            samples_per_turn: 10,
            runs_per_sample: 1,
            pause,
        }
    }

    pub fn run(&self, entries: &mut [Entry], figures: &mut Figures) -> Result<()> {
        for entry in entries.iter_mut() {
            // Not counted: caches fill, and a token is fetched.
            self.sample(entry)?;
        }
        for _ in 0..self.turns {
            for entry in entries.iter_mut() {
                for _ in 0..self.samples_per_turn {
                    sleep(self.pause);
                    figures.add(self.case, entry.0, Unit::Milliseconds, self.sample(entry)?);
                }
            }
        }
        Ok(())
    }

    fn sample(&self, (name, contender): &mut Entry) -> Result<f64> {
        let (time, results) =
            contender.run(self.code, self.runs_per_sample).map_err(|error| format!("{name}: {error}"))?;
        if results.len() != self.runs_per_sample || results.iter().any(|result| *result != self.expected) {
            return Err(format!("{name} answered {}, not {}", Value::from(results), self.expected).into());
        }
        Ok(time.as_secs_f64() * 1000.0 / self.runs_per_sample as f64)
    }
}

/// A whole process for each program, from its start to its exit. It prints its result as JSON.
pub struct Process<F>(pub F);

impl<F: FnMut(&str) -> Command> Contender for Process<F> {
    fn run(&mut self, code: &str, times: usize) -> Result<(Duration, Vec<Value>)> {
        let (mut time, mut results) = (Duration::ZERO, Vec::new());
        for _ in 0..times {
            let mut command = self.0(code);
            let began = Instant::now();
            let output = command.stdin(Stdio::null()).output()?;
            time += began.elapsed();
            if !output.status.success() {
                return Err(String::from_utf8_lossy(&output.stderr).into());
            }
            results.push(serde_json::from_slice(&output.stdout)?);
        }
        Ok((time, results))
    }
}
