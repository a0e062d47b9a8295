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
const OBJECT_EMPHASIS: f32 = 1.15;
const DETAIL_EMPHASIS: f32 = 0.9;
const DETERMINERS: [&str; 12] =
    ["a", "an", "the", "some", "our", "my", "this", "these", "that", "those", "all", "every"];

pub(super) struct Query {
    pub(super) intent: Intent,
    pub(super) concepts: Vec<Concept>,
    /// Each two neighbouring words, as a term.
    pub(super) pairs: BTreeSet<String>,
    /// Whether it asks about several things, as "show the codes of a coupon" and "who has access" do.
    pub(super) is_plural: bool,
    /// Whether it speaks of a shopper, or of what only a shopper has, such as a cart.
    pub(super) is_for_shopper: bool,
}

/// Where a word stands. In "delete the products that we imported", products is the object and the rest is detail.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Opening,
    Object,
    Detail,
}

/// One word or phrase of the query.
pub(super) struct Concept {
    /// The ways of saying it, as typed first.
    pub(super) wordings: Vec<Wording>,
    pub(super) is_verb: bool,
    /// A factor for its score, by where it stands.
    pub(super) emphasis: f32,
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
            is_plural: typed.first().is_some_and(|word| word == "who"),
            is_for_shopper: false,
        };
        let (mut start, mut part) = (0, Part::Opening);
        while start < stems.len() {
            let longest = (start + 1..=stems.len().min(start + MAX_PHRASE_WORDS))
                .rev()
                .find_map(|end| Some((end, meanings(&stems[start..end].join(" "))?)));
            let (end, meanings) = longest.unwrap_or((start + 1, ""));
            let terms = (start..end).filter(|&at| !words::is_filler(&typed[at])).map(|at| stems[at].clone());
            // In "orders that were cancelled" the verb describes the orders, and asks for no change.
            let is_participle = typed[start] != stems[start]
                && ["ed", "ing"].iter().any(|end| typed[start].ends_with(end))
                && (start == 0 || typed[start - 1] != "by");
            // So does "empty" in "delete an empty category".
            let is_adjective = start > 0
                && query.intent != Intent::Unstated
                && DETERMINERS.contains(&typed[start - 1].as_str());
            if part == Part::Object && begins_detail(&typed[start]) {
                part = Part::Detail;
            }
            query.is_for_shopper |= meanings.contains("@shopper");
            let leads_command = end == 1 && is_command(&typed);
            if let Some(concept) = query.add(terms.collect(), meanings, is_participle || is_adjective) {
                // "Book a flight" is not about price books.
                concept.is_verb |= leads_command;
                if part == Part::Detail {
                    concept.emphasis = DETAIL_EMPHASIS;
                } else if !concept.is_verb {
                    (part, concept.emphasis) = (Part::Object, OBJECT_EMPHASIS);
                    query.is_plural |= words::is_plural(&typed[end - 1]);
                }
            }
            start = end;
            if leads_command && query.intent == Intent::Unstated {
                // Whatever the verb is, to "strike a thing from" or "off" another is to remove it.
                let removes = typed.iter().any(|word| matches!(word.as_str(), "from" | "off"));
                query.intent = if removes { Intent::Hinted(Action::Delete) } else { Intent::SomeChange };
            }
        }
        for term in text.split_whitespace().filter_map(kind_of_value) {
            let wordings = vec![Wording { terms: vec![term.into()], weight: DESCRIBING_WEIGHT }];
            query.push(wordings, false);
        }
        query
    }

    fn add(&mut self, terms: Vec<String>, meanings: &str, describes: bool) -> Option<&mut Concept> {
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
        self.push(concept, verb.is_some() || asks_for_change)
    }

    /// The new concept, unless it is empty or was said before.
    fn push(&mut self, wordings: Vec<Wording>, is_verb: bool) -> Option<&mut Concept> {
        if wordings.is_empty() || self.concepts.iter().any(|known| known.wordings == wordings) {
            return None;
        }
        self.concepts.push(Concept { wordings, is_verb, emphasis: 1.0 });
        self.concepts.last_mut()
    }
}

fn begins_detail(word: &str) -> bool {
    words::is_preposition(word)
        || matches!(word, "that" | "which" | "who" | "under" | "into" | "as" | "at" | "so" | "when" | "and")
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
    !words::is_filler(first)
        && first != "how"
        && !first.ends_with('s')
        && DETERMINERS.contains(&second.as_str())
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
