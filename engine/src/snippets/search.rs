//! Finds snippets by the words of their names and descriptions.

use serde_json::{Value, json};

use super::snippet::Snippet;

const MAX_RESULTS: usize = 10;
const MAX_QUERY_WORDS: usize = 32;
const NAME_WEIGHT: f64 = 2.0;
/// Words that say nothing of a task.
const FILLERS: [&str; 12] = ["a", "an", "and", "for", "in", "is", "it", "its", "of", "or", "the", "to"];

/// Every snippet that could be read.
#[derive(Debug, Clone, Default)]
pub struct Listing {
    /// The built-in ones, then the user's by name.
    pub snippets: Vec<Snippet>,
    /// One for each file that was left out.
    pub warnings: Vec<String>,
}

impl Listing {
    /// What `codemode.search` returns: the best matches, or the first snippets for a blank query.
    pub fn search(&self, query: &str) -> Value {
        let terms: Vec<_> = words(query).take(MAX_QUERY_WORDS).collect();
        let mut matches: Vec<_> = self
            .snippets
            .iter()
            .map(|snippet| (score(snippet, &terms), snippet))
            .filter(|(score, _)| *score > 0.0 || query.trim().is_empty())
            .collect();
        matches.sort_by(|left, right| right.0.total_cmp(&left.0));
        let summary = |(_, Snippet { name, description, effect, .. }): &(f64, &Snippet)| json!({"kind": "snippet", "name": name, "description": description, "effect": effect});
        let results: Vec<_> = matches.iter().take(MAX_RESULTS).map(summary).collect();
        let mut found = json!({"total": matches.len(), "results": results});
        if !self.warnings.is_empty() {
            found["warnings"] = json!(self.warnings);
        }
        found
    }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|character: char| !character.is_alphanumeric())
        .map(str::to_lowercase)
        .filter(|word| !word.is_empty() && !FILLERS.contains(&word.as_str()))
}

fn score(snippet: &Snippet, terms: &[String]) -> f64 {
    let field = |text: &str| {
        let words: Vec<_> = words(text).collect();
        terms
            .iter()
            .map(|term| words.iter().map(|word| likeness(term, word)).fold(0.0, f64::max))
            .sum::<f64>()
    };
    NAME_WEIGHT * field(&snippet.name) + field(&snippet.description)
}

/// 1 for the same word, less for its beginning, its plural or a slip of the finger.
fn likeness(term: &str, word: &str) -> f64 {
    let slips = term.len().div_ceil(8);
    if term == word {
        1.0
    } else if word.starts_with(term) || term.strip_suffix('s') == Some(word) {
        0.7
    } else if term.len() > 4
        && term.len().abs_diff(word.len()) <= slips
        && strsim::osa_distance(term, word) <= slips
    {
        0.5
    } else {
        0.0
    }
}
