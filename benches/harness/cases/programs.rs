//! Programs that need nothing but a sandbox.

use std::time::Duration;

use super::{TRIVIAL_PROGRAM, field};
use crate::Result;
use crate::contender::Race;
use crate::figures::Figures;
use crate::peer::Peer;
use crate::stage::Stage;

const TRIVIAL: &str = "async () => 1, calls 100 ms apart";
pub const SUSTAINED: &str = "async () => 1, back to back";
pub const RECORDS: &str = "Parse, filter, group and sort 4,000 records, 20 times";

pub fn trivial(stage: &Stage, figures: &mut Figures) -> Result<()> {
    let race = Race { turns: 5, ..Race::paced(TRIVIAL, TRIVIAL_PROGRAM, 1) };
    race.run(&mut field(stage, &Peer::SANDBOXES, figures)?, figures)
}

/// With no rest, and far more runs than a pool holds, this includes making and ending each sandbox.
pub fn sustained(stage: &Stage, figures: &mut Figures) -> Result<()> {
    let pause = Duration::ZERO;
    let paced = Race::paced(SUSTAINED, TRIVIAL_PROGRAM, 1);
    let race = Race { turns: 2, samples_per_turn: 5, runs_per_sample: 50, pause, ..paced };
    race.run(&mut field(stage, &Peer::SANDBOXES, figures)?, figures)
}

pub fn records(stage: &Stage, figures: &mut Figures) -> Result<()> {
    let paced = Race::paced(RECORDS, include_str!("../../programs/records.js"), records_checksum());
    let peers = [&Peer::SANDBOXES[..], &[Peer::NodeWithOurV8]].concat();
    Race { turns: 5, samples_per_turn: 4, ..paced }.run(&mut field(stage, &peers, figures)?, figures)
}

/// What `records.js` must return: the sum of each region's 20 largest completed orders.
fn records_checksum() -> u64 {
    let of_region = |region| {
        let completed = (0..4000).filter(|n| n % 4 != 0 && n % 5 == region);
        let mut cents: Vec<u64> = completed.map(|n| n * 7919 % 10007).collect();
        cents.sort_unstable();
        cents.iter().rev().take(20).sum::<u64>()
    };
    (0..5).map(of_region).sum()
}
