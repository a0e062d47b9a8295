//! Scores a view's operations against a query.
//!
//! Each concept adds its best wording's weight, by the rarity of the terms and by where the operation
//! has them. The sum is scaled by how many concepts it has, by how well its action suits the task's,
//! and by how much of its name was said, which prefers `updateProduct` to `updateProductOptionValue`.
//! Close calls go to everyday operations, and to Admin ones unless the task speaks of a shopper.

use std::collections::{BTreeSet, HashMap};

use super::intent::Intent;
use super::query::{Query, Wording};
use crate::image::auth::AuthTypes;
use crate::image::terms::Posting;
use crate::image::{Api, Section};
use crate::view::{Place, View};

/// What an operation keeps of its score when the query names none of its name.
const UNCOVERED: f32 = 0.6;
const UNCALLABLE: f32 = 0.85;
const COMMON: f32 = 1.1;
const RARE: f32 = 0.85;
/// For a Shopper operation when the task speaks of no shopper, and for an Admin one when it does.
const OTHER_AUDIENCE: f32 = 0.9;
/// Below this, a score may rest on one stray word, such as "today" in "what is the weather today".
const CONVINCING_SCORE: f32 = 2.0;
/// Rarity is measured against about the size of the bundle, so that a score means the same in any view.
const USUAL_OPERATIONS: f32 = 660.0;
const GUESS_WEIGHT: f32 = 0.6;
const MAX_GUESSES: usize = 4;

/// The operations that have a term, by their index in the view.
struct Matches {
    rarity: f32,
    postings: Vec<(usize, Posting)>,
}

/// The view's APIs, each with the index of its first operation.
struct Index<'a> {
    apis: Vec<(Api<'a>, usize, &'a [Place])>,
}

/// A score for each operation of the view: 0 where nothing matches, and everywhere if nothing fits.
pub(super) fn scores(view: &View, mut query: Query) -> Vec<f32> {
    let index = Index::new(view);
    let mut matches = HashMap::new();
    for concept in query.concepts.iter_mut().map(|concept| &mut concept.wordings) {
        if let [Wording { terms, weight }] = concept.as_slice()
            && let [term] = terms.as_slice()
            && *weight == 1.0
        {
            concept.extend(
                index.guesses(term).map(|guess| Wording { terms: vec![guess], weight: GUESS_WEIGHT }),
            );
        }
        for term in concept.iter().flat_map(|wording| &wording.terms) {
            matches.entry(term.clone()).or_insert_with(|| index.matches(term));
        }
    }

    let mut tallies = vec![Tally::default(); view.places.len()];
    for concept in &query.concepts {
        let mut best = vec![Tally::default(); tallies.len()];
        for wording in &concept.wordings {
            tally_wording(wording, &matches, &mut best);
        }
        for (tally, best) in tallies.iter_mut().zip(best).filter(|(_, best)| best.score > 0.0) {
            tally.score += best.score * concept.emphasis;
            tally.coverage += best.coverage;
            tally.matched += concept.wordings[0].weight;
            tally.nouns += usize::from(!concept.is_verb);
        }
    }
    for Matches { rarity, postings } in query.pairs.iter().map(|pair| index.matches(pair)) {
        for (at, posting) in postings {
            tallies[at].score += rarity * f32::from(posting.weight) / 100.0;
        }
    }
    let other_audience = if query.is_for_shopper { AuthTypes::ADMIN } else { AuthTypes::SHOPPER };
    let scored = view.places().zip(&tallies).map(|((api, number), tally)| {
        if tally.score == 0.0 {
            return 0.0;
        }
        let row = api.row(number);
        tally.score
            * tally.matched.sqrt()
            * (UNCOVERED + (1.0 - UNCOVERED) * tally.coverage.min(1.0))
            * row.actions().map(|action| query.intent.fit(action, query.is_plural)).fold(0.0, f32::max)
            * if row.is_common() { COMMON } else { 1.0 }
            * if row.is_rare() { RARE } else { 1.0 }
            * if row.auth_types() == other_audience { OTHER_AUDIENCE } else { 1.0 }
            * if row.executable() { 1.0 } else { UNCALLABLE }
    });
    let scores: Vec<f32> = scored.collect();
    let nouns = query.concepts.iter().filter(|concept| !concept.is_verb).count();
    // Only a verb that we know can do without its object: "reserve a kettle", but not "order a pizza".
    let needs_noun = nouns > 0 && !matches!(query.intent, Intent::Stated(_));
    let fits = |(score, tally): (&f32, &Tally)| {
        (*score >= CONVINCING_SCORE && (tally.nouns > 0 || !needs_noun))
            || (nouns > 0 && tally.nouns == nouns)
    };
    let best = scores.iter().zip(&tallies).max_by(|a, b| a.0.total_cmp(b.0));
    if query.concepts.len() == 1 || best.is_some_and(fits) { scores } else { vec![0.0; scores.len()] }
}

/// What one operation has gathered.
#[derive(Clone, Copy, Default)]
struct Tally {
    score: f32,
    /// The part of its name that was said.
    coverage: f32,
    /// How many terms or concepts it has.
    matched: f32,
    /// How many of those concepts are no verbs.
    nouns: usize,
}

/// Raises each operation's `best` to what `wording` gives it.
fn tally_wording(wording: &Wording, matches: &HashMap<String, Matches>, best: &mut [Tally]) {
    let mut found = vec![Tally::default(); best.len()];
    for Matches { rarity, postings } in wording.terms.iter().map(|term| &matches[term]) {
        for &(at, posting) in postings {
            found[at].score += rarity * f32::from(posting.weight) / 100.0;
            found[at].coverage += f32::from(posting.share) / 100.0;
            found[at].matched += 1.0;
        }
    }
    let length = wording.terms.len() as f32;
    for (best, found) in best.iter_mut().zip(found).filter(|(_, found)| found.matched > 0.0) {
        // Half of a phrase counts for a quarter.
        let part = found.matched / length;
        best.score = best.score.max(wording.weight * part * found.score / length.powf(0.75));
        best.coverage = best.coverage.max(part * found.coverage);
    }
}

impl<'a> Index<'a> {
    fn new(view: &'a View) -> Self {
        let (image, mut start) = (view.catalog.read(), 0);
        let apis = view.places.chunk_by(|a, b| a.0 == b.0).map(|places| {
            start += places.len();
            (image.api(places[0].0), start - places.len(), places)
        });
        Self { apis: apis.collect() }
    }

    fn matches(&self, term: &str) -> Matches {
        let mut postings = Vec::new();
        for &(api, start, places) in &self.apis {
            let Some(number) = api.table(Section::Terms).find(term) else { continue };
            postings.extend(Posting::read(api.table(Section::Postings).bytes(number)).filter_map(
                |posting| {
                    let offset = places.binary_search(&(api.position, posting.operation as usize)).ok()?;
                    Some((start + offset, posting))
                },
            ));
        }
        // A passing mention makes a term less common than a place in a name does.
        let frequency: f32 = postings.iter().map(|(_, posting)| f32::from(posting.weight) / 100.0).sum();
        Matches { rarity: (2.0 + USUAL_OPERATIONS / (frequency + 8.0)).ln(), postings }
    }

    /// For a term that no operation has, those that it begins or misspells.
    fn guesses(&self, term: &str) -> impl Iterator<Item = String> + use<> {
        let mut guesses = BTreeSet::new();
        let tables = || self.apis.iter().map(|(api, ..)| api.table(Section::Terms));
        if term.len() >= 4 && tables().all(|terms| terms.find(term).is_none()) {
            let initial = &term.as_bytes()[..1];
            for terms in tables() {
                let candidates = (terms.lower_bound(initial)..terms.len()).map(|number| terms.bytes(number));
                let alike = candidates.take_while(|known| known.starts_with(initial)).filter(|known| {
                    let is_typo = || term.len() > 4 && is_one_edit(term.as_bytes(), known);
                    (known.starts_with(term.as_bytes()) || is_typo()) && !known.contains(&b' ')
                });
                guesses.extend(alike.map(|known| String::from_utf8_lossy(known).into_owned()));
            }
        }
        guesses.into_iter().take(MAX_GUESSES)
    }
}

/// Whether one letter was added, dropped, changed or swapped with its neighbour. This runs over
/// thousands of terms, where a general edit distance would take most of a search's time.
fn is_one_edit(a: &[u8], b: &[u8]) -> bool {
    let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[same..], &b[same..]);
    let is_swap = matches!((a, b), ([p, q, a @ ..], [r, s, b @ ..]) if p == s && q == r && a == b);
    is_swap || a.get(1..) == Some(b) || b.get(1..) == Some(a) || a.get(1..) == b.get(1..)
}
