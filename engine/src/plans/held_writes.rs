//! What a dry run's held-back writes would have made of each resource so far.

use std::collections::HashMap;
use std::ops::Range;

use parking_lot::Mutex;
use scapi_protocol::Failure;
use scapi_spec::Catalog;
use scapi_spec::behaviour::{Effect, EffectKind, Reading};
use serde_json::{Value, json};

use super::plan_file::{PlanWrite, site_in};
use crate::applies::order::{ancestors, key_of};
use crate::cache::{self, Cache};
use crate::spool::{Place, Spool};

/// How many resources that are read again and again keep their latest document.
const LATEST_DOCUMENTS: u64 = 32;

/// The writes lie in a spool, and only an index of them in memory. Its methods block.
pub(crate) struct HeldWrites {
    catalog: Box<dyn Fn() -> Catalog + Send + Sync>,
    spool: Spool,
    /// By the path of the read that shows each write, in the program's order.
    by_path: Mutex<HashMap<u64, Vec<Held>>>,
    /// By a program's GET and its answer: how many writes were applied to it, and what they made of it.
    overlays: Cache<u64, (usize, Option<Value>)>,
}

#[derive(Clone, Copy)]
struct Held {
    number: usize,
    kind: EffectKind,
    place: Place,
}

impl HeldWrites {
    pub fn new(catalog: impl Fn() -> Catalog + Send + Sync + 'static) -> Self {
        let (spool, by_path) = Default::default();
        Self { catalog: Box::new(catalog), spool, by_path, overlays: cache::bounded(LATEST_DOCUMENTS) }
    }

    pub fn spool(&self) -> &Spool {
        &self.spool
    }

    /// Writes must come in the order of their numbers.
    pub fn hold(&self, write: &PlanWrite, effect: &Effect) -> Result<Place, Failure> {
        let place = self.spool.push(write)?;
        if let Some(reading) = effect.reading() {
            let held = Held { number: write.number, kind: effect.kind(), place };
            self.by_path
                .lock()
                .entry(key_of(&reading.request.path))
                .or_insert_with(|| Vec::with_capacity(1))
                .push(held);
        }
        Ok(place)
    }

    pub fn load(&self, place: Place) -> Result<PlanWrite, Failure> {
        self.spool.get(place)
    }

    fn with_held_at<T>(&self, path: &str, numbers: Range<usize>, look: impl FnOnce(&[Held]) -> T) -> T {
        let by_path = self.by_path.lock();
        let all = by_path.get(&key_of(&path)).map_or(&[][..], Vec::as_slice);
        let [start, end] =
            [numbers.start, numbers.end].map(|number| all.partition_point(|held| held.number < number));
        look(all.get(start..end).unwrap_or_default())
    }

    /// Whether any of these writes bears on what a read of `path` gives.
    pub fn bear_on(&self, path: &str, numbers: Range<usize>) -> bool {
        self.with_held_at(path, numbers.clone(), |held| !held.is_empty())
            || self.last_above(path, EffectKind::Deletes, numbers).is_some()
    }

    /// Whether any of them bears on it, or makes anew what holds it.
    pub fn disturb(&self, path: &str, numbers: Range<usize>) -> bool {
        self.bear_on(path, numbers.clone()) || self.last_above(path, EffectKind::Replaces, numbers).is_some()
    }

    /// The last of these writes that is of this kind, to a resource above `path`.
    fn last_above(&self, path: &str, kind: EffectKind, numbers: Range<usize>) -> Option<usize> {
        let last_in = |held: &[Held]| held.iter().rfind(|held| held.kind == kind).map(|held| held.number);
        ancestors(path).filter_map(|ancestor| self.with_held_at(ancestor, numbers.clone(), last_in)).max()
    }

    /// `document`, which a read of this path and query gave, after the writes with these numbers.
    pub fn applied(
        &self,
        path: &str,
        query: &str,
        is_list: bool,
        mut document: Option<Value>,
        mut numbers: Range<usize>,
    ) -> Result<Option<Value>, Failure> {
        // What lies below a resource goes with it, and a list below a new one starts empty.
        if let Some(deleted_at) = self.last_above(path, EffectKind::Deletes, numbers.clone()) {
            (document, numbers.start) = (None, deleted_at);
        }
        if is_list
            && document.is_none()
            && self.last_above(path, EffectKind::Replaces, numbers.clone()).is_some()
        {
            document = Some(json!({ "data": [] }));
        }
        let catalog = (self.catalog)();
        for held in self.with_held_at(path, numbers, <[Held]>::to_vec) {
            let effect = catalog.effect(&self.load(held.place)?.request());
            if effect.reading().is_some_and(|reading| is_shown_by(reading, query)) {
                document = effect.applied_to_own(document);
            }
        }
        Ok(document)
    }

    /// What a program's GET that gave `body`, or 404, shows after the first `writes`. A program that reads and writes
    /// one resource again and again has each write applied only once.
    pub fn overlaid(
        &self,
        path: &str,
        query: &str,
        body: Option<&str>,
        writes: usize,
    ) -> Result<Option<Value>, Failure> {
        let key = key_of(&(path, query, body));
        let (first, document) = match self.overlays.get(&key).filter(|(applied, _)| *applied <= writes) {
            Some((applied, document)) => (applied + 1, document),
            None => (0, body.and_then(|body| serde_json::from_str(body).ok())),
        };
        let document = self.applied(path, query, false, document, first..writes + 1)?;
        self.overlays.insert(key, (writes, document.clone()));
        Ok(document)
    }
}

/// Whether a read with `query` is of the same site as `reading`. A campaign belongs to one site, a product to all.
fn is_shown_by(reading: &Reading, query: &str) -> bool {
    site_in(&reading.request.query).is_none_or(|site| Some(site) == site_in(query))
}
