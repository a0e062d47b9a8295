//! What scapi-run aims for. Every target compares medians of one run.

use crate::cases::programs::{RECORDS, SUSTAINED};
use crate::cases::varied::Pace;
use crate::cases::{
    OURS, OURS_AS_INSTALLED, bridge, bulk, discovery, growth, history, jobs, memory, pacing, scale, tables,
};
use crate::figures::{Figures, Unit, rounded};
use crate::peer::Peer;

/// A case and a subject.
type Key = (&'static str, &'static str);

enum Goal {
    TimesFaster(f64, Rival),
    AtMostTimes(f64, Rival),
    /// A figure, and its unit.
    AtMost(f64, Unit),
    AtLeast(f64, Unit),
}

#[derive(Clone, Copy)]
enum Rival {
    /// Another subject of the same case.
    Subject(&'static str),
    /// Whichever of these peers is fastest in the same case, behind MCP.
    Fastest(&'static [Peer]),
    /// Our own scan of id and summary, after a rest.
    RestedScan,
}

const TARGETS: [(Key, Goal); 20] = {
    use Goal::{AtMost, AtMostTimes, TimesFaster};
    use Rival::{Fastest, RestedScan, Subject};
    [
        ((Pace::Brisk.case(), OURS), TimesFaster(1.5, Fastest(&Peer::SANDBOXES))),
        ((Pace::Seldom.case(), OURS), TimesFaster(1.5, Fastest(&Peer::SANDBOXES))),
        ((Pace::Brisk.case(), OURS_AS_INSTALLED), TimesFaster(1.5, Fastest(&Peer::SANDBOXES))),
        ((Pace::Seldom.case(), OURS_AS_INSTALLED), TimesFaster(1.5, Fastest(&Peer::SANDBOXES))),
        ((Pace::BackToBack.case(), OURS), TimesFaster(1.0, Fastest(&Peer::SANDBOXES))),
        ((SUSTAINED, OURS), TimesFaster(1.0, Fastest(&Peer::SANDBOXES))),
        ((discovery::UNRESTED_SCAN, OURS), AtMostTimes(2.0, RestedScan)),
        ((discovery::UNRESTED_SCAN, OURS_AS_INSTALLED), AtMostTimes(2.0, RestedScan)),
        ((bridge::EIGHT_AT_A_TIME, OURS), AtMostTimes(1.0, Fastest(&Peer::WITHOUT_SANDBOX))),
        ((RECORDS, OURS), AtMostTimes(1.15, Subject(Peer::NodeWithOurV8.name()))),
        ((discovery::SCANS[1].0, OURS), AtMostTimes(1.5, RestedScan)),
        ((discovery::SCANS[2].0, OURS), AtMostTimes(1.5, RestedScan)),
        ((discovery::SCANS[3].0, OURS), AtMostTimes(1.5, RestedScan)),
        ((discovery::SCANS[4].0, OURS), AtMostTimes(1.5, RestedScan)),
        ((memory::MEMORY, memory::WORKER), AtMost(10.0, Unit::Mebibytes)),
        ((memory::MEMORY, memory::SERVER), AtMost(50.0, Unit::Mebibytes)),
        ((scale::TRIVIAL, scale::TENFOLD), AtMostTimes(1.2, Subject(scale::ONCE))),
        ((scale::FILTER, scale::TENFOLD), AtMostTimes(10.0, Subject(scale::ONCE))),
        ((scale::SEARCH, scale::TENFOLD), AtMostTimes(10.0, Subject(scale::ONCE))),
        ((scale::EXPAND, scale::TENFOLD), AtMostTimes(10.0, Subject(scale::ONCE))),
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
    let of_long_cases = figures.rows.iter().filter_map(|row| {
        let key = (row.case, row.subject);
        Some((key, goal_of_long_case(key)?))
    });
    TARGETS.into_iter().chain(of_long_cases).map(|(key, goal)| verdict(figures, key, &goal)).collect()
}

/// The long cases repeat a few measures under many conditions, so their goals go by the measure.
fn goal_of_long_case((case, subject): Key) -> Option<Goal> {
    Some(match subject {
        pacing::LOST => Goal::AtMost(0.0, Unit::Writes),
        pacing::USED => Goal::AtLeast(90.0, Unit::Percent),
        pacing::REFUSED => Goal::AtMost(5.0, Unit::Percent),
        OURS if case == jobs::LIST => Goal::TimesFaster(4.0, Rival::Subject(jobs::SCRIPT)),
        OURS if case == jobs::REPRICE => Goal::TimesFaster(2.0, Rival::Subject(jobs::SCRIPT)),
        OURS if case == jobs::REPRICE_REQUESTS => Goal::AtMost(2.05, Unit::Requests),
        // Four times the writes, and a quarter more for noise.
        bulk::LARGE_TIME => Goal::AtMostTimes(5.0, Rival::Subject(bulk::SMALL_TIME)),
        bulk::LARGE_MEMORY => Goal::AtMost(200.0, Unit::Mebibytes),
        OURS if case == bulk::PLANNING_CPU => Goal::AtMostTimes(0.5, Rival::Subject(bulk::BASELINE)),
        // Ten times the size, and the same quarter.
        growth::LARGE => Goal::AtMostTimes(12.5, Rival::Subject(growth::SMALL)),
        history::FULL => Goal::AtMostTimes(2.0, Rival::Subject(history::EMPTY)),
        history::OUR_DISK => Goal::AtMostTimes(0.7, Rival::Subject(history::BASELINE_DISK)),
        tables::OUR_TIME => Goal::AtMostTimes(1.0, Rival::Subject(tables::NODE_TIME)),
        tables::OUR_MEMORY => Goal::AtMost(150.0, Unit::Mebibytes),
        _ => return None,
    })
}

impl Rival {
    /// Its name, and the median that a figure of ours is compared with.
    fn figure(self, figures: &Figures, (case, ours): Key) -> (&'static str, Option<f64>) {
        let of_subject = |subject| (subject, figures.median((case, subject)));
        match self {
            Self::Subject(subject) => of_subject(subject),
            Self::RestedScan => ("the rested scan", figures.median((discovery::SCANS[0].0, ours))),
            Self::Fastest(peers) if peers.iter().any(|peer| figures.skipped.contains_key(peer.name())) => {
                ("the fastest peer", None)
            }
            Self::Fastest(peers) => {
                let measured =
                    peers.iter().filter_map(|peer| Some((peer.name(), of_subject(peer.name()).1?)));
                let fastest = measured.min_by(|(_, left), (_, right)| left.total_cmp(right));
                fastest.map_or(("the fastest peer", None), |(name, median)| (name, Some(median)))
            }
        }
    }
}

fn verdict(figures: &Figures, key: Key, goal: &Goal) -> Verdict {
    let ours = figures.median(key);
    let (goal, outcome) = match *goal {
        Goal::TimesFaster(least, rival) => {
            let (name, theirs) = rival.figure(figures, key);
            let times = ours.zip(theirs).map(|(ours, theirs)| theirs / ours);
            (format!("{least} times as fast as {name}"), times.map(|times| (times, times >= least)))
        }
        Goal::AtMostTimes(most, rival) => {
            let (name, theirs) = rival.figure(figures, key);
            let times = ours.zip(theirs).map(|(ours, theirs)| ours / theirs);
            (format!("At most {most} times {name}"), times.map(|times| (times, times <= most)))
        }
        Goal::AtMost(most, unit) => {
            (format!("At most {most} {}", unit.symbol()), ours.map(|figure| (figure, figure <= most)))
        }
        Goal::AtLeast(least, unit) => {
            (format!("At least {least} {}", unit.symbol()), ours.map(|figure| (figure, figure >= least)))
        }
    };
    let what = if key.1 == OURS { key.0.to_owned() } else { format!("{} ({})", key.0, key.1) };
    Verdict { what, goal, outcome }
}
