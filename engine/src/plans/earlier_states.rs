//! Works out what each write of a dry run will find, once the writes before it are applied.
//!
//! [`Sources`] decides in the plan's order which writes need a read. The reads go side by side, and [`EarlierStates`]
//! then takes their answers in order again. So a resource is read at most twice, however often it is written.

use std::collections::{HashMap, VecDeque};

use scapi_protocol::Failure;
use scapi_spec::Catalog;
use scapi_spec::behaviour::{Effect, EffectKind, Members, Reading, Request};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::held_writes::HeldWrites;
use super::plan_file::PlanWrite;
use crate::applies::key_of;
use crate::spool::Place;
use crate::writes::Conflict;
use crate::writes::drift::{Baseline, compare, ignored_changes};
use crate::writes::seen::{Entry, Seen};
use crate::writes::sightings::{Belief, belief};

const STATES_IN_MEMORY: usize = 8;

/// Where a write's earlier values come from.
pub(super) enum Source {
    /// A read that is yet to be made, or what it gave. `Err` says why it failed.
    Tenant(Option<Result<Option<Value>, String>>),
    /// The program saw all of the resource. The apply will find any edit since.
    Program,
    /// The plan's last write to the resource.
    LastWrite,
}

/// A write's place among those to its resource.
pub(super) struct Turn {
    pub source: Source,
    /// Whether the state after it is kept for the next.
    is_kept: bool,
}

#[derive(Default)]
pub(super) struct Sources(HashMap<u64, LastWrite>);

struct LastWrite {
    number: usize,
    is_kept: bool,
    was_seen: bool,
}

fn key_of_read(Reading { request, .. }: &Reading) -> u64 {
    key_of(&(&request.path, &request.query))
}

impl Sources {
    /// `None` for a write that has no read. Writes must come in the order of their numbers.
    pub fn choose(
        &mut self,
        held: &HeldWrites,
        number: usize,
        effect: &Effect,
        sightings: &[Entry],
    ) -> Option<Turn> {
        let (reading, was_seen) = (effect.reading()?, !sightings.is_empty());
        let last = self.0.get(&key_of_read(reading));
        let follows_on = last.is_some_and(|last| {
            last.is_kept
                && last.was_seen == was_seen
                && !held.disturb(&reading.request.path, last.number + 1..number)
        });
        let source = match sightings.last() {
            _ if follows_on => Source::LastWrite,
            Some(sighting) if sighting.is_whole() => Source::Program,
            _ => Source::Tenant(None),
        };
        // Most resources are written once.
        let is_kept = last.is_some() || effect.kind() == EffectKind::EditsList;
        self.0.insert(key_of_read(reading), LastWrite { number, is_kept, was_seen });
        Some(Turn { source, is_kept })
    }
}

#[derive(Serialize, Deserialize)]
struct State {
    actual: Option<Value>,
    /// As the program believes it to be, if that is different.
    believed: Option<Belief>,
}

enum Kept {
    InMemory(Box<State>),
    Spooled(Place),
    List(Members),
    Unread(String),
}

/// Its methods block.
#[derive(Default)]
pub(super) struct EarlierStates {
    kept: HashMap<u64, Kept>,
    /// The keys of the states that were kept last, oldest first.
    latest: VecDeque<u64>,
    /// The most members that the plan leaves in any list.
    pub longest_list: usize,
}

/// What a write's earlier values are worked out from.
#[derive(Clone, Copy)]
pub(super) struct Evidence<'a> {
    pub catalog: &'a Catalog,
    pub held: &'a HeldWrites,
    pub seen: &'a Seen,
    pub sightings: &'a [Entry],
    pub expected: Option<&'a Value>,
}

impl EarlierStates {
    /// Notes in `write` what it will find. Writes must come in the order of their numbers.
    pub fn set_before(
        &mut self,
        write: &mut PlanWrite,
        effect: &Effect,
        turn: Turn,
        evidence: Evidence<'_>,
    ) -> Result<(), Failure> {
        let Some(reading) = effect.reading() else { return Ok(()) };
        let (key, mut members) = (key_of_read(reading), None);
        let state = match (turn.source, self.kept.remove(&key)) {
            (Source::LastWrite, Some(Kept::InMemory(state))) => Ok(*state),
            (Source::LastWrite, Some(Kept::Spooled(place))) => Ok(evidence.held.spool().get(place)?),
            (Source::LastWrite, Some(Kept::List(list))) => {
                Ok(State { actual: effect.document_of(members.insert(list)), believed: None })
            }
            (Source::LastWrite, Some(Kept::Unread(cause))) | (Source::Tenant(Some(Err(cause))), _) => {
                Err(cause)
            }
            (Source::Tenant(Some(Ok(actual))), _) => {
                let believed = belief(evidence.seen.sightings(evidence.sightings)?, actual.as_ref());
                let believed = Some(believed).filter(|believed| believed.document != actual);
                Ok(after_earlier_writes(
                    State { actual, believed },
                    write.number,
                    effect,
                    reading,
                    evidence.held,
                )?)
            }
            (Source::Program, _) => {
                let actual = belief(evidence.seen.sightings(evidence.sightings)?, None).document;
                Ok(after_earlier_writes(
                    State { actual, believed: None },
                    write.number,
                    effect,
                    reading,
                    evidence.held,
                )?)
            }
            (Source::LastWrite, None) | (Source::Tenant(None), _) => Err("they were not read".to_owned()),
        };
        let mut state = match state {
            Ok(state) => state,
            Err(cause) => {
                self.kept.extend(turn.is_kept.then(|| (key, Kept::Unread(cause.clone()))));
                write.unread = Some(cause);
                return Ok(());
            }
        };
        note_in_write(write, effect, &state, evidence);
        if let Some(mut members) = members.or_else(|| effect.members_in(state.actual.as_ref())) {
            effect.apply_to_members(&mut members);
            self.longest_list = self.longest_list.max(members.count());
            self.kept.insert(key, Kept::List(members));
        } else if turn.is_kept {
            for document in state.documents() {
                *document = effect.applied_to_own(document.take());
            }
            self.keep(key, state, evidence.held)?;
        }
        Ok(())
    }

    /// The states of the resources that were written last stay in memory, and older ones go to the spool.
    fn keep(&mut self, key: u64, state: State, held: &HeldWrites) -> Result<(), Failure> {
        self.kept.insert(key, Kept::InMemory(Box::new(state)));
        self.latest.retain(|other| *other != key);
        self.latest.push_back(key);
        if self.latest.len() > STATES_IN_MEMORY
            && let Some(oldest) = self.latest.pop_front().and_then(|key| self.kept.get_mut(&key))
            && let Kept::InMemory(state) = oldest
        {
            *oldest = Kept::Spooled(held.spool().push(state)?);
        }
        Ok(())
    }
}

impl State {
    fn documents(&mut self) -> impl Iterator<Item = &mut Option<Value>> {
        self.believed.iter_mut().map(|believed| &mut believed.document).chain([&mut self.actual])
    }
}

fn after_earlier_writes(
    mut state: State,
    number: usize,
    effect: &Effect,
    reading: &Reading,
    held: &HeldWrites,
) -> Result<State, Failure> {
    let Request { path, query, .. } = &reading.request;
    let is_list = reading.is_paged || effect.kind() == EffectKind::EditsList;
    for document in state.documents() {
        *document = held.applied(path, query, is_list, document.take(), 0..number)?;
    }
    Ok(state)
}

/// A plan's earlier values are those that its author saw, so that an apply finds every edit since.
fn note_in_write(write: &mut PlanWrite, effect: &Effect, state: &State, evidence: Evidence<'_>) {
    let actual = state.actual.as_ref();
    write.ignored = ignored_changes(effect, actual);
    write.resets_counter = effect.resets_counter(actual);
    let believed = state.believed.as_ref().map_or(actual, |believed| believed.document.as_ref());
    let before = match evidence.expected {
        Some(expected) => effect.touched(effect.with_values(believed, expected).as_ref()),
        None if state.believed.is_some() => effect.touched(believed),
        None => return write.set_before(effect.touched(actual)),
    };
    let baseline = Baseline { before: before.as_ref(), ..Baseline::default() };
    let comparison = compare(evidence.catalog, &write.request(), effect, baseline, actual);
    let is_harmless = comparison.conflict.is_none() && comparison.rebased.is_none();
    let rests_on_search = state.believed.as_ref().is_some_and(|believed| believed.rests_on_search);
    write.conflict = comparison.conflict.map(|conflict| Conflict { rests_on_search, ..conflict });
    write.set_before(if is_harmless { effect.touched(actual) } else { before });
}
