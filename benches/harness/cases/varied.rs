//! Programs that nobody knows in advance, at a script's pace and at an assistant's.

use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;

use super::{OURS_AS_INSTALLED, field};
use crate::Result;
use crate::contender::Entry;
use crate::draw::{self, Kind, Program};
use crate::figures::{Figures, Unit, name};
use crate::mcp::{Mcp, Tool};
use crate::peer::Peer;
use crate::stage::Stage;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    BackToBack,
    Brisk,
    Seldom,
}

impl Pace {
    pub const fn case(self) -> &'static str {
        match self {
            Self::BackToBack => "Varied programs, back to back",
            Self::Brisk => "Varied programs, 100 ms apart",
            Self::Seldom => "Varied programs, 2 s apart",
        }
    }

    /// How many programs a contender runs before the next one's turn, and the rest before each.
    fn turn(self, contenders: usize) -> (usize, Duration) {
        match self {
            Self::BackToBack => (100, Duration::ZERO),
            Self::Brisk => (8, Duration::from_millis(100)),
            Self::Seldom => (1, Duration::from_secs(2) / contenders as u32),
        }
    }
}

pub fn measure(stage: &Stage, figures: &mut Figures) -> Result<()> {
    if stage.contracts.is_none() {
        figures.skip("Varied programs", "the peers search the real contracts");
        return Ok(());
    }
    let mut entries = field(stage, &[Peer::QuickJs, Peer::IsolatedVm, Peer::NodeChild], figures)?;
    if entries.len() == 1 {
        figures.skip("Varied programs", "their answers are checked against the peers'");
        return Ok(());
    }
    entries.insert(1, (OURS_AS_INSTALLED, Box::new(Mcp::start(stage.scapi_run(None), Tool::Execute)?)));
    // Not counted: a peer's JavaScript and WebAssembly get compiled as it works.
    time(&mut entries, &draw::programs(25), Pace::BackToBack)?;
    for (pace, of_each_kind) in [(Pace::Brisk, 30), (Pace::Seldom, 15), (Pace::BackToBack, 100)] {
        let programs = draw::programs(of_each_kind);
        for (times, (subject, _)) in time(&mut entries, &programs, pace)?.iter().zip(&entries) {
            let of_kind = |kind| {
                let timed = programs.iter().zip(times).filter(move |(program, _)| program.kind == kind);
                timed.map(|(_, &time)| time).collect::<Vec<_>>()
            };
            add_figures(pace, subject, Kind::ALL.map(of_kind), figures);
        }
    }
    Ok(())
}

/// A sample is the mean of one program of each kind, since a median of them all would fall between two kinds.
fn add_figures(pace: Pace, subject: &'static str, by_kind: [Vec<f64>; 4], figures: &mut Figures) {
    for round in 0..by_kind[0].len() {
        let mean = by_kind.iter().map(|times| times[round]).sum::<f64>() / by_kind.len() as f64;
        figures.add(pace.case(), subject, Unit::Milliseconds, mean);
    }
    if pace == Pace::Brisk {
        for (kind, times) in Kind::ALL.into_iter().zip(by_kind) {
            let case = name(format!("Of those: {}", kind.name()));
            times.into_iter().for_each(|time| figures.add(case, subject, Unit::Milliseconds, time));
        }
    }
}

/// Each contender's milliseconds for each program. All must give the same answers.
pub fn time(entries: &mut [Entry], programs: &[Program], pace: Pace) -> Result<Vec<Vec<f64>>> {
    for program in draw::programs(1) {
        // Not counted: a token is fetched, and the contracts are compiled or indexed.
        entries.iter_mut().try_for_each(|entry| run(entry, &program).map(drop))?;
    }
    let (per_turn, pause) = pace.turn(entries.len());
    let mut runs = vec![Vec::new(); entries.len()];
    for turn in programs.chunks(per_turn) {
        for (entry, runs) in entries.iter_mut().zip(&mut runs) {
            for program in turn {
                sleep(pause);
                runs.push(run(entry, program)?);
            }
        }
    }
    for ((name, _), theirs) in entries.iter().zip(&runs) {
        for ((program, (_, answer)), (_, first)) in programs.iter().zip(theirs).zip(&runs[0]) {
            if answer != first {
                return Err(format!("{name} answered {answer}, not {first}, to {}", program.plain).into());
            }
        }
    }
    Ok(runs.iter().map(|runs| runs.iter().map(|(time, _)| *time).collect()).collect())
}

fn run((name, contender): &mut Entry, program: &Program) -> Result<(f64, Value)> {
    let code = if contender.takes_any_shape() { &program.as_written } else { &program.plain };
    let (time, answers) = contender.run(code, 1).map_err(|error| format!("{name}: {error}, for {code}"))?;
    Ok((time.as_secs_f64() * 1000.0, answers.into()))
}
