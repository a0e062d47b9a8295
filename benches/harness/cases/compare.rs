//! Other builds of scapi-run against this one, on the varied programs, to learn whether a change pays.

use std::ffi::OsString;
use std::path::PathBuf;

use super::OURS;
use super::varied::{self, Pace};
use crate::Result;
use crate::contender::{Contender, Entry, Process};
use crate::draw;
use crate::figures::{Figures, Unit, name};
use crate::mcp::{Mcp, Tool};
use crate::stage::{self, Stage};

/// A process can be lucky in its memory layout, so each round starts new ones, in a new order.
const ROUNDS: usize = 10;
/// Student's t for a 95% interval from that many rounds.
const STUDENT_T: f64 = 2.262;

pub fn brisk(stage: &Stage, figures: &mut Figures) -> Result<()> {
    as_servers(stage, figures, Pace::Brisk, 2)
}

pub fn seldom(stage: &Stage, figures: &mut Figures) -> Result<()> {
    as_servers(stage, figures, Pace::Seldom, 2)
}

pub fn back_to_back(stage: &Stage, figures: &mut Figures) -> Result<()> {
    as_servers(stage, figures, Pace::BackToBack, 25)
}

pub fn whole_processes(stage: &Stage, figures: &mut Figures) -> Result<()> {
    compare("Varied programs, whole processes", figures, Pace::BackToBack, 2, |executable, home| {
        let process = Process(move |code: &str| {
            let mut command = stage.rival(&executable, &home, stage.contracts.as_deref());
            command.args(["-e", code]);
            command
        });
        Ok(Box::new(process))
    })
}

fn as_servers(stage: &Stage, figures: &mut Figures, pace: Pace, of_each_kind: usize) -> Result<()> {
    compare(pace.case(), figures, pace, of_each_kind, |executable, home| {
        Ok(Box::new(Mcp::start(stage.rival(&executable, &home, stage.contracts.as_deref()), Tool::Execute)?))
    })
}

fn compare<'a>(
    case: &'static str,
    figures: &mut Figures,
    pace: Pace,
    of_each_kind: usize,
    start: impl Fn(OsString, PathBuf) -> Result<Box<dyn Contender + 'a>>,
) -> Result<()> {
    let rivals = stage::rivals()?.into_iter().map(|path| (name(path.display().to_string()), path.into()));
    let builds: Vec<_> = [(OURS, stage::executable())].into_iter().chain(rivals).collect();
    // Builds of different versions would evict each other's compiled contracts from one home.
    let homes = builds.iter().map(|_| stage::new_home()).collect::<Result<Vec<_>>>()?;
    // For each build, each round's mean of the logarithms of its times.
    let mut means = vec![Vec::new(); builds.len()];
    for _ in 0..ROUNDS {
        let mut order: Vec<_> = (0..builds.len()).collect();
        fastrand::shuffle(&mut order);
        let enter = |&build: &usize| {
            Ok((builds[build].0, start(builds[build].1.clone(), homes[build].path().into())?))
        };
        let mut entries = order.iter().map(enter).collect::<Result<Vec<Entry>>>()?;
        for (build, times) in
            order.into_iter().zip(varied::time(&mut entries, &draw::programs(of_each_kind), pace)?)
        {
            means[build].push(mean(times.iter().map(|time| time.ln())));
            times.iter().for_each(|&time| figures.add(case, builds[build].0, Unit::Milliseconds, time));
        }
    }
    for ((rival, _), theirs) in builds.iter().zip(&means).skip(1) {
        let differences = || theirs.iter().zip(&means[0]).map(|(theirs, ours)| theirs - ours);
        let centre = mean(differences());
        let spread = (mean(differences().map(|one| (one - centre).powi(2))) / (ROUNDS - 1) as f64).sqrt();
        let [least, likely, most] = [-STUDENT_T, 0.0, STUDENT_T].map(|t| (centre + t * spread).exp());
        println!("{case}: {rival} takes {likely:.2} times as long (95% interval: {least:.2} to {most:.2}).");
    }
    Ok(())
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}
