//! Turns identifiers and prose into search terms, the same way for contracts and for queries.

use rust_stemmers::{Algorithm, Stemmer};

/// Names whose words mean something else alone: a gift certificate is no answer to "certificate".
const COMPOUNDS: [(&str, &str); 8] = [
    ("code", "upload"),
    ("code", "version"),
    ("customer", "list"),
    ("gift", "certificate"),
    ("page", "shield"),
    ("price", "book"),
    ("product", "list"),
    ("source", "code"),
];

/// Lower-case words, with identifiers split: `getCDNZoneById` gives get, cdn, zone, by, id. A compound
/// name is one word, in which `_` joins the parts.
pub fn split(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for word in split_identifiers(text) {
        let singular = word.strip_suffix('s').unwrap_or(&word);
        match words.last_mut() {
            Some(last) if COMPOUNDS.contains(&(last, singular)) => *last += &format!("_{word}"),
            _ => words.push(word),
        }
    }
    words
}

/// The same, without compounds.
pub fn split_identifiers(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()) {
        let letters: Vec<char> = run.chars().collect();
        let mut word = String::new();
        for (index, &letter) in letters.iter().enumerate() {
            let ends_acronym = || {
                let rest = &letters[index + 1..];
                rest.first().is_some_and(|next| next.is_lowercase()) && rest != ['s']
            };
            let begins_word = |previous: char| match letter.is_uppercase() {
                true => !previous.is_uppercase() || ends_acronym(),
                // `http3` is two words, but `v2` and `s3` are one.
                false => letter.is_numeric() && previous.is_alphabetic() && word.len() > 2,
            };
            if index > 0 && begins_word(letters[index - 1]) {
                words.push(std::mem::take(&mut word));
            }
            word.extend(letter.to_lowercase());
        }
        words.push(word);
    }
    words
}

pub fn stem(word: &str) -> String {
    match word {
        // The stemmer would confuse these with custom, set, promotion and management.
        "customer" | "customers" => "customer".into(),
        "setting" | "settings" => "setting".into(),
        "promote" | "manager" => word.into(),
        _ => Stemmer::create(Algorithm::English).stem(word).into_owned(),
    }
}

/// The stems of the words that are no fillers.
pub fn stems(text: &str) -> Vec<String> {
    split(text).iter().filter(|word| !is_filler(word)).map(|word| stem(word)).collect()
}

/// Each two neighbours as one term, with a space between them.
pub fn pairs(stems: &[String]) -> impl Iterator<Item = String> {
    stems.windows(2).map(|pair| pair.join(" "))
}

/// Whether a word says nothing of which operation is meant.
pub fn is_filler(word: &str) -> bool {
    is_preposition(word)
        || matches!(word, "a" | "an" | "the" | "and" | "or" | "but" | "if" | "as" | "at" | "into" | "about")
        || matches!(word, "i" | "we" | "me" | "us" | "my" | "our" | "you" | "your" | "it" | "its")
        || matches!(word, "they" | "them" | "their" | "he" | "him" | "his" | "she" | "her")
        || matches!(word, "is" | "are" | "was" | "were" | "be" | "been" | "do" | "does" | "did")
        || matches!(word, "has" | "have" | "can" | "will" | "would" | "should" | "want" | "wants")
        || matches!(word, "need" | "please" | "now" | "right" | "just" | "still" | "too" | "so" | "also")
        || matches!(word, "then" | "than" | "really" | "currently" | "only" | "s" | "t" | "id" | "ids")
        || matches!(word, "this" | "that" | "these" | "those" | "there" | "some" | "any" | "one")
}

pub fn is_plural(word: &str) -> bool {
    word.ends_with('s') && !word.ends_with("ss") && !word.ends_with("us") && !is_filler(word)
}

pub fn is_preposition(word: &str) -> bool {
    matches!(word, "for" | "in" | "from" | "to" | "of" | "by" | "on" | "with")
}
