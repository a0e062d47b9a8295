//! What scapi-run aims for. Every target compares medians of one run.

use crate::cases::programs::{RECORDS, SUSTAINED, TRIVIAL};
use crate::cases::runner::{NODE_PRINT, RUNNER, WITH_CONTRACTS};
use crate::cases::{OURS, bridge, discovery, memory, scale};
use crate::figures::{Figures, rounded};
use crate::peer::Peer;

/// A case and a subject.
type Key = (&'static str, &'static str);

enum Goal {
    TimesFaster(f64, Key),
    AtMostTimes(f64, Key),
    AtMostMebibytes(f64),
}

const NODE_CHILD: &str = Peer::NodeChild.name();
const ISOLATED_VM: &str = Peer::IsolatedVm.name();
const NODE_FETCH: &str = Peer::NodeFetch.name();

const TARGETS: [(Key, Goal); 18] = {
    use Goal::{AtMostMebibytes, AtMostTimes, TimesFaster};
    [
        ((TRIVIAL, OURS), TimesFaster(60.0, (TRIVIAL, NODE_CHILD))),
        ((TRIVIAL, OURS), TimesFaster(2.0, (TRIVIAL, ISOLATED_VM))),
        ((TRIVIAL, OURS), TimesFaster(20.0, (RUNNER, NODE_PRINT))),
        ((discovery::FILTER, OURS), TimesFaster(20.0, (TRIVIAL, NODE_CHILD))),
        ((discovery::SEARCH, OURS), TimesFaster(20.0, (TRIVIAL, NODE_CHILD))),
        ((discovery::EXPAND, OURS), TimesFaster(20.0, (TRIVIAL, NODE_CHILD))),
        ((SUSTAINED, OURS), TimesFaster(10.0, (SUSTAINED, NODE_CHILD))),
        ((RUNNER, OURS), AtMostTimes(0.7, (RUNNER, NODE_CHILD))),
        ((RUNNER, WITH_CONTRACTS), AtMostTimes(0.7, (RUNNER, NODE_CHILD))),
        ((bridge::SMALL, OURS), AtMostTimes(1.0, (bridge::SMALL, NODE_FETCH))),
        ((bridge::LARGE, OURS), AtMostTimes(1.0, (bridge::LARGE, NODE_FETCH))),
        ((RECORDS, OURS), AtMostTimes(1.2, (RECORDS, ISOLATED_VM))),
        ((memory::MEMORY, memory::WORKER), AtMostMebibytes(10.0)),
        ((memory::MEMORY, memory::SERVER), AtMostMebibytes(50.0)),
        ((scale::TRIVIAL, scale::TENFOLD), AtMostTimes(1.2, (scale::TRIVIAL, scale::ONCE))),
        ((scale::FILTER, scale::TENFOLD), AtMostTimes(10.0, (scale::FILTER, scale::ONCE))),
        ((scale::SEARCH, scale::TENFOLD), AtMostTimes(10.0, (scale::SEARCH, scale::ONCE))),
        ((scale::EXPAND, scale::TENFOLD), AtMostTimes(10.0, (scale::EXPAND, scale::ONCE))),
    ]
};

pub struct Verdict {
    pub what: String,
    pub goal: String,
    /// The figure in the goal's terms, and whether it meets the goal. `None` if a side was not measured.
    pub outcome: Option<(f64, bool)>,
}

impl Verdict {
    pub fn measured(&self) -> String {
        self.outcome.map_or_else(String::new, |(figure, _)| rounded(figure))
    }

    pub fn status(&self) -> &'static str {
        self.outcome.map_or("not measured", |(_, is_met)| if is_met { "met" } else { "missed" })
    }
}

pub fn judge(figures: &Figures) -> Vec<Verdict> {
    TARGETS.iter().map(|(key, goal)| verdict(figures, *key, goal)).collect()
}

fn verdict(figures: &Figures, key: Key, goal: &Goal) -> Verdict {
    let ours = figures.median(key);
    let ratio = |other| Some(ours? / figures.median(other)?);
    let name = |(case, subject): Key| match case == key.0 || key.0 == TRIVIAL {
        true => subject.to_owned(),
        false => format!("{subject} on async () => 1"),
    };
    let (goal, outcome) = match *goal {
        Goal::TimesFaster(least, other) => (
            format!("{least} times faster than {}", name(other)),
            ratio(other).map(f64::recip).map(|times| (times, times >= least)),
        ),
        Goal::AtMostTimes(most, other) => (
            format!("At most {most} times {}", name(other)),
            ratio(other).map(|times| (times, times <= most)),
        ),
        Goal::AtMostMebibytes(most) => (format!("At most {most} MiB"), ours.map(|size| (size, size <= most))),
    };
    let what = if key.1 == OURS { key.0.to_owned() } else { format!("{} ({})", key.0, key.1) };
    Verdict { what, goal, outcome }
}
