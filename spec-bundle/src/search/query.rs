//! Reads a task: what it wants done, and to which things.

use std::collections::BTreeSet;

use super::intent::Intent;
use crate::image::action::Action;
use crate::image::table::Table;
use crate::image::words;

/// `vocabulary.txt`, compiled by the build script.
static VOCABULARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/vocabulary.table"));

/// The rest of a longer query is ignored.
const MAX_QUERY_CHARS: usize = 500;
const MAX_PHRASE_WORDS: usize = 3;
/// How far a particle may stand from its verb, as in "turn the spring promotion off".
const MAX_PARTICLE_DISTANCE: usize = 5;
const SYNONYM_WEIGHT: f32 = 0.85;
/// "Show" or "change" is mostly spent on the action, but an operation may also be named by it.
const VERB_WEIGHT: f32 = 0.35;
/// A verb that describes the things is mostly a filter's value, and seldom an operation's name.
const DESCRIBING_WEIGHT: f32 = 0.6;

pub(super) struct Query {
    pub(super) intent: Intent,
    pub(super) concepts: Vec<Concept>,
    /// Each two neighbouring words, as a term.
    pub(super) pairs: BTreeSet<String>,
    pub(super) has_plural: bool,
}

/// One word or phrase of the query.
#[derive(PartialEq)]
pub(super) struct Concept {
    /// The ways of saying it, as typed first.
    pub(super) wordings: Vec<Wording>,
    pub(super) is_verb: bool,
}

#[derive(PartialEq)]
pub(super) struct Wording {
    pub(super) terms: Vec<String>,
    pub(super) weight: f32,
}

impl Query {
    pub(super) fn parse(text: &str) -> Self {
        let text: String = text.chars().take(MAX_QUERY_CHARS).collect();
        let mut typed = words::split(&text);
        join_particles(&mut typed);
        let stems: Vec<_> = typed.iter().map(|word| words::stem(word)).collect();
        let mut query = Self {
            intent: if is_question(&typed) { Intent::Stated(Action::Read) } else { Intent::Unstated },
            concepts: Vec::new(),
            pairs: words::pairs(&words::stems(&text)).collect(),
            has_plural: typed.iter().any(|word| words::is_plural(word)),
        };
        let mut start = 0;
        while start < stems.len() {
            let longest = (start + 1..=stems.len().min(start + MAX_PHRASE_WORDS))
                .rev()
                .find_map(|end| Some((end, meanings(&stems[start..end].join(" "))?)));
            let (end, meanings) = longest.unwrap_or((start + 1, ""));
            let terms = (start..end).filter(|&at| !words::is_filler(&typed[at])).map(|at| stems[at].clone());
            // In "orders that were cancelled" the verb describes the orders, and asks for no change.
            let describes = typed[start] != stems[start]
                && ["ed", "ing"].iter().any(|end| typed[start].ends_with(end))
                && (start == 0 || typed[start - 1] != "by");
            query.add(terms.collect(), meanings, describes);
            start = end;
            if start == 1 && query.intent == Intent::Unstated && is_command(&typed) {
                // Whatever the verb is, to "strike a thing from" or "off" another is to remove it.
                let removes = typed.iter().any(|word| matches!(word.as_str(), "from" | "off"));
                query.intent = if removes { Intent::Hinted(Action::Delete) } else { Intent::SomeChange };
            }
        }
        for term in text.split_whitespace().filter_map(kind_of_value) {
            let wordings = vec![Wording { terms: vec![term.into()], weight: DESCRIBING_WEIGHT }];
            query.push(Concept { wordings, is_verb: false });
        }
        query
    }

    fn add(&mut self, terms: Vec<String>, meanings: &str, describes: bool) {
        let verb =
            meanings.split(',').find_map(|one| Action::ALL.into_iter().find(|action| action.tag() == one));
        let asks_for_change = meanings.contains("@change");
        if asks_for_change && !describes && verb.is_none() && self.intent == Intent::Unstated {
            self.intent = Intent::SomeChange;
        }
        let action = verb.filter(|_| !describes);
        let decides = self.intent == Intent::Unstated && action.is_some();
        if let Some(action) = action {
            self.intent = self.intent.with(action, self.concepts.len());
        }

        let synonyms: Vec<_> =
            meanings.split(',').filter(|one| !one.is_empty() && !one.starts_with('@')).collect();
        let is_plain_verb = action.is_some() && (decides || synonyms.is_empty());
        let mut concept = vec![Wording { terms, weight: if is_plain_verb { VERB_WEIGHT } else { 1.0 } }];
        concept.extend(synonyms.iter().map(|one| Wording {
            terms: one.split(' ').map(String::from).collect(),
            weight: SYNONYM_WEIGHT,
        }));
        concept.retain(|wording| !wording.terms.is_empty());
        if verb.is_some() && describes {
            concept.iter_mut().for_each(|wording| wording.weight *= DESCRIBING_WEIGHT);
        }
        self.push(Concept { wordings: concept, is_verb: verb.is_some() || asks_for_change });
    }

    fn push(&mut self, concept: Concept) {
        if !concept.wordings.is_empty() && !self.concepts.contains(&concept) {
            self.concepts.push(concept);
        }
    }
}

/// `$20` and `19.99` are prices, and `/sale` is a path.
fn kind_of_value(word: &str) -> Option<&'static str> {
    let has_cents =
        word.split_once('.').is_some_and(|(_, cents)| cents.len() == 2) && word.parse::<f32>().is_ok();
    if has_cents || word.contains(['$', '€', '£']) {
        Some("price")
    } else {
        (word.starts_with('/') && word.len() > 1).then_some("path")
    }
}

/// As in "has the import finished". "Are there" asks for a list, and "have the site use it" for a change.
fn is_question(typed: &[String]) -> bool {
    let [first, second, ..] = typed else { return false };
    matches!(first.as_str(), "is" | "are" | "was" | "were" | "does" | "did" | "has" | "have")
        && !matches!((first.as_str(), second.as_str()), ("are", "there") | ("have", "the"))
}

/// Whether the first word stands where a verb does, as in "archive the order".
fn is_command(typed: &[String]) -> bool {
    let [first, second, ..] = typed else { return false };
    let determiners =
        ["a", "an", "the", "some", "our", "my", "this", "these", "that", "those", "all", "every"];
    !words::is_filler(first)
        && first != "how"
        && !first.ends_with('s')
        && determiners.contains(&second.as_str())
}

/// Moves a particle next to its verb, where the two make a known phrase.
fn join_particles(typed: &mut [String]) {
    for at in 2..typed.len() {
        if matches!(
            typed[at].as_str(),
            "on" | "off" | "out" | "up" | "down" | "in" | "back" | "away" | "online"
        ) {
            let makes_phrase =
                |&verb: &usize| meanings(&format!("{} {}", typed[verb], words::stem(&typed[at]))).is_some();
            if let Some(verb) = (at.saturating_sub(MAX_PARTICLE_DISTANCE)..at).rfind(makes_phrase) {
                typed[verb + 1..=at].rotate_right(1);
            }
        }
    }
}

/// Separated by commas.
fn meanings(phrase: &str) -> Option<&'static str> {
    let vocabulary = Table::new(VOCABULARY);
    vocabulary.table(0).find(phrase).map(|number| vocabulary.table(1).text(number))
}
