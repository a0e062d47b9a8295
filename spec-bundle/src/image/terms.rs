//! Builds one API's part of the search index.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::action::Action;
use super::annotation::Annotation;
use super::document::{Declared, ORGANIZATION, follow, items, members, split_version};
use super::operation::Operation;
use super::{table, words};

// How much a word counts, in percent, by the best place in which an operation has it.
const SUBJECT: u8 = 100;
const OTHER_NAME: u8 = 85;
const CONTEXT: u8 = 80;
const SUMMARY: u8 = 60;
const API: u8 = 65;
const PATH: u8 = 55;
const PURPOSE: u8 = 55;
/// Two words in a row, such as "price book", on top of what each counts alone.
const PAIR: u8 = 50;
const PART_OF_COMPOUND: u8 = 45;
const INPUT: u8 = 40;
const OUTPUT: u8 = 25;
const PROSE: u8 = 25;
/// Further on, a description turns to details and to other operations.
const DESCRIPTION_WORDS: usize = 60;

/// One operation's claim to a term.
#[derive(Clone, Copy, Default)]
pub struct Posting {
    pub operation: u32,
    /// In percent.
    pub weight: u8,
    /// The percentage of the operation's name that the term makes up.
    pub share: u8,
}

impl Posting {
    pub fn read(bytes: &[u8]) -> impl Iterator<Item = Self> {
        bytes.as_chunks().0.iter().map(|&[a, b, c, d, weight, share]| Self {
            operation: u32::from_le_bytes([a, b, c, d]),
            weight,
            share,
        })
    }

    fn write(self, bytes: &mut Vec<u8>) {
        bytes.extend(self.operation.to_le_bytes());
        bytes.extend([self.weight, self.share]);
    }
}

/// The `Terms` and `Postings` sections.
pub fn index<'a>(
    operations: impl Iterator<Item = (&'a Operation, &'a Declared<'a>, &'a Annotation)>,
) -> (Vec<u8>, Vec<u8>) {
    let mut postings: BTreeMap<String, Vec<u8>> = BTreeMap::new();
    for (operation, (facts, declared, annotation)) in (0..).zip(operations) {
        for (term, posting) in OperationTerms::of(facts, declared, annotation).0 {
            Posting { operation, ..posting }.write(postings.entry(term).or_default());
        }
    }
    (table::write(postings.keys()), table::write(postings.values()))
}

/// The terms of one operation.
#[derive(Default)]
struct OperationTerms(HashMap<String, Posting>);

impl OperationTerms {
    fn of(facts: &Operation, declared: &Declared, annotation: &Annotation) -> Self {
        let mut terms = Self::default();
        let own_path = declared.template.trim_start_matches(ORGANIZATION);
        terms.add_name(facts.operation_id.as_deref().unwrap_or(own_path));
        terms.add(facts.summary.as_deref().unwrap_or_default(), SUMMARY);
        terms.add(split_version(&facts.api).0, API);
        terms.add(own_path, PATH);
        annotation.purpose.split(';').for_each(|line| terms.add_purpose(line));
        terms.add(declared.method, OUTPUT);
        for tag in items(&declared.operation["tags"]).iter().filter_map(Value::as_str) {
            terms.add(tag, PATH);
        }
        let description = declared.operation["description"].as_str().unwrap_or_default();
        description.split_whitespace().take(DESCRIPTION_WORDS).for_each(|word| terms.add(word, PROSE));

        for parameter in declared.parameters().map(|parameter| follow(declared.document, parameter)) {
            // Nearly every operation has these, so they tell none apart.
            let name =
                parameter["name"].as_str().filter(|name| !matches!(*name, "siteId" | "limit" | "offset"));
            if let Some(name) = name.filter(|_| parameter["in"] == "query") {
                terms.add_field(declared, name, &parameter["schema"], INPUT);
            }
        }
        match Action::of(facts) {
            [Action::Read | Action::List] => {
                declared.successes().for_each(|response| terms.add_results(declared, response));
            }
            _ => {
                for (name, schema) in declared.fields(declared.request_body()) {
                    terms.add_field(declared, name, schema, INPUT);
                }
            }
        }
        terms
    }

    /// In `addItemToBasket`, item is the subject and basket the context. A plain verb is no part of
    /// the name, because the operation's [`Action`] stands for it.
    fn add_name(&mut self, name: &str) {
        const VERBS: [&str; 16] = [
            "get", "list", "retrieve", "search", "create", "add", "update", "patch", "upsert", "replace",
            "delete", "remove", "assign", "unassign", "register", "post",
        ];
        self.add(name, PART_OF_COMPOUND);
        let mut nouns = Vec::new();
        let mut weight = SUBJECT;
        for (position, word) in words::split(name).iter().enumerate() {
            if words::is_preposition(word) {
                weight = CONTEXT;
            } else if VERBS.contains(&word.as_str()) && (position == 0 || word != "list") {
                self.add(word, PATH);
            } else if !words::is_filler(word) {
                nouns.push((words::stem(word), weight));
            }
        }
        self.add_pairs(&nouns.iter().map(|(noun, _)| noun.clone()).collect::<Vec<_>>());
        let portion = |weight: u8| if weight == SUBJECT { 3 } else { 1 };
        let whole: usize = nouns.iter().map(|&(_, weight)| portion(weight)).sum();
        for (noun, weight) in nouns {
            let posting = self.0.entry(noun).or_default();
            posting.weight = posting.weight.max(weight);
            posting.share += (100 * portion(weight) / whole) as u8;
        }
    }

    /// A line such as `@common stock, stock level | units, sold out`.
    fn add_purpose(&mut self, line: &str) {
        let line = line.split(' ').filter(|word| !word.starts_with('@')).collect::<Vec<_>>().join(" ");
        let (names, related) = line.split_once('|').unwrap_or(("", &line));
        for phrase in related.split(',') {
            self.add(phrase, PURPOSE);
            self.add_pairs(&words::stems(phrase));
        }
        for name in names.split(',') {
            let stems = words::stems(name);
            self.add(name, OTHER_NAME);
            self.add_pairs(&stems);
            for stem in &stems {
                let posting = self.0.entry(stem.clone()).or_default();
                posting.share = posting.share.max((100 / stems.len()) as u8);
            }
        }
    }

    fn add_pairs(&mut self, stems: &[String]) {
        words::pairs(stems).for_each(|pair| self.0.entry(pair).or_default().weight = PAIR);
    }

    /// The fields of a response, or of its items if it is a page.
    fn add_results<'a>(&mut self, declared: &Declared<'a>, response: &'a Value) {
        for (name, schema) in declared.fields(response) {
            match name {
                "limit" | "offset" | "total" | "query" | "sorts" => {}
                "data" | "hits" => {
                    let lists = declared.parts(schema).into_iter();
                    let models = lists.flat_map(|list| declared.parts(list.get("items").unwrap_or(list)));
                    for (name, schema) in models.flat_map(|model| members(&model["properties"])) {
                        self.add_field(declared, name, schema, OUTPUT);
                    }
                }
                _ => self.add_field(declared, name, schema, OUTPUT),
            }
        }
    }

    fn add_field<'a>(&mut self, declared: &Declared<'a>, name: &str, schema: &'a Value, weight: u8) {
        self.add(name.strip_prefix("c_").unwrap_or(name), weight);
        for value in declared.parts(schema).into_iter().flat_map(|part| items(&part["enum"])) {
            self.add(value.as_str().unwrap_or_default(), weight);
        }
    }

    fn add(&mut self, text: &str, weight: u8) {
        for word in words::split(text).iter().filter(|word| !words::is_filler(word)) {
            self.add_word(word, weight);
            if word.contains('_') {
                word.split('_').for_each(|part| self.add_word(part, weight.min(PART_OF_COMPOUND)));
            }
        }
    }

    fn add_word(&mut self, word: &str, weight: u8) {
        let posting = self.0.entry(words::stem(word)).or_default();
        posting.weight = posting.weight.max(weight);
    }
}
