//! Programs that nobody knows in advance, at a script's pace and at an assistant's.

use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;

use super::OURS;
use crate::Result;
use crate::contender::Entry;
use crate::draw::{self, Kind, Program};
use crate::figures::{Figures, Unit, name};
use crate::mcp::{Mcp, Tool};
use crate::peer::Peer;
use crate::stage::Stage;

#[derive(Clone, Copy)]
pub enum Pace {
    BackToBack,
    Brisk,
    Seldom,
}

impl Pace {
    pub fn name(self) -> &'static str {
        match self {
            Self::BackToBack => "back to back",
            Self::Brisk => "100 ms apart",
            Self::Seldom => "2 s apart",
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
    let Some(contracts) = stage.contracts.as_deref() else {
        figures.skip("Varied programs", "the peers search the real contracts");
        return Ok(());
    };
    let ours = Mcp::start(stage.scapi_run(Some(contracts)), Tool::Execute)?;
    let mut entries: Vec<Entry> = vec![(OURS, Box::new(ours))];
    let peers = [Peer::QuickJs, Peer::IsolatedVm, Peer::NodeChild];
    entries.extend(peers.iter().filter_map(|peer| peer.enter(stage, figures)));
    if entries.len() == 1 {
        figures.skip("Varied programs", "their answers are checked against the peers'");
        return Ok(());
    }
    for (pace, of_each_kind) in [(Pace::Brisk, 30), (Pace::Seldom, 15)] {
        let programs = draw::programs(of_each_kind);
        let times = time(&mut entries, &programs, pace)?;
        for kind in Kind::ALL {
            let case = name(format!("{}, {}", kind.name(), pace.name()));
            for ((subject, _), times) in entries.iter().zip(&times) {
                let of_kind = programs.iter().zip(times).filter(|(program, _)| program.kind == kind);
                of_kind.for_each(|(_, &time)| figures.add(case, subject, Unit::Milliseconds, time));
            }
        }
    }
    Ok(())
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
