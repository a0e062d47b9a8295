//! Hides secrets that we don't hold, going by their names and shapes: a customer's password in a
//! body, a token pasted into a program.

use std::ops::Range;

use serde_json::Value;

use super::held::{REDACTED, SHORTEST_SECRET, Scrubber};

const SENSITIVE_WORDS: [&str; 9] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "authorization",
    "credential",
    "apikey",
    "privatekey",
];

pub(crate) fn is_sensitive(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    SENSITIVE_WORDS.iter().any(|word| name.contains(word))
}

/// Redacts `value` in place, and returns the strings and numbers that stood under sensitive names.
/// Its shape stays, so that `credentials: {enabled: false}` can still be read.
pub(crate) fn json(value: &mut Value, scrubber: &Scrubber) -> Vec<String> {
    let mut hidden = Vec::new();
    hide_leaves(value, false, scrubber, &mut hidden);
    hidden
}

/// The same for a value that stands under a sensitive name, if `sensitive`.
pub(crate) fn json_under(value: &mut Value, sensitive: bool, scrubber: &Scrubber) {
    hide_leaves(value, sensitive, scrubber, &mut Vec::new());
}

fn hide_leaves(value: &mut Value, sensitive: bool, scrubber: &Scrubber, hidden: &mut Vec<String>) {
    match value {
        Value::Object(members) => {
            for (name, member) in members.iter_mut() {
                hide_leaves(member, sensitive || is_sensitive(name), scrubber, hidden);
            }
            if members.keys().any(|name| name.len() >= SHORTEST_SECRET && text(name, scrubber) != *name) {
                let renamed = std::mem::take(members).into_iter();
                members.extend(renamed.map(|(name, member)| (text(&name, scrubber), member)));
            }
        }
        Value::Array(items) => {
            items.iter_mut().for_each(|item| hide_leaves(item, sensitive, scrubber, hidden))
        }
        Value::String(string) if sensitive => hidden.push(std::mem::replace(string, REDACTED.into())),
        Value::Number(_) if sensitive => hidden.push(std::mem::replace(value, REDACTED.into()).to_string()),
        Value::String(string) if string.len() >= SHORTEST_SECRET => *string = text(string, scrubber),
        _ => {}
    }
}

/// Text without known secrets and tokens.
pub(crate) fn text(text: &str, scrubber: &Scrubber) -> String {
    hide(&scrubber.text(text), token_spans)
}

/// A program's text without known secrets, tokens, and strings that it assigns to sensitive names.
pub(crate) fn program(source: &str, scrubber: &Scrubber) -> String {
    hide(&text(source, scrubber), assigned_secret_spans)
}

/// Whether the text holds something shaped like an access token.
pub(crate) fn holds_token(text: &str) -> bool {
    !token_spans(text).is_empty()
}

fn hide(text: &str, find: fn(&str) -> Vec<Range<usize>>) -> String {
    let (mut clean, mut copied) = (String::with_capacity(text.len()), 0);
    for span in find(text) {
        clean.extend([&text[copied..span.start], REDACTED]);
        copied = span.end;
    }
    clean + &text[copied..]
}

/// The runs of characters that `belongs` accepts, with their offsets.
fn words(text: &str, belongs: fn(char) -> bool) -> impl Iterator<Item = (usize, &str)> {
    let offset = move |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    text.split(move |character| !belongs(character))
        .filter(|word| !word.is_empty())
        .map(move |word| (offset(word), word))
}

/// JSON Web Tokens, which is what both token services issue, and whatever follows `Bearer`.
fn token_spans(text: &str) -> Vec<Range<usize>> {
    words(text, |character| character.is_ascii_alphanumeric() || "-_.".contains(character))
        .filter(|(_, word)| word.len() >= 20)
        .filter_map(|(start, word)| {
            let offset = if text[..start].ends_with("Bearer ") { 0 } else { jwt_offset(word)? };
            Some(start + offset..start + word.len())
        })
        .collect()
}

/// Within a word, as after `%20`, it takes the claims' `eyJ` too to tell a token from `surveyJson.a.b`.
fn jwt_offset(word: &str) -> Option<usize> {
    let offset = word.find("eyJ")?;
    let token = &word[offset..];
    (token.matches('.').count() >= 2 && (offset == 0 || token.contains(".eyJ"))).then_some(offset)
}

/// The contents of the literals in `password: "…"`, `"token": '…'`, `const secret: string = "…"`.
fn assigned_secret_spans(text: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (start, name) in
        words(text, |character| character.is_ascii_alphanumeric() || "_-".contains(character))
    {
        if spans.last().is_some_and(|span| start < span.end) || name.len() < 5 || !is_sensitive(name) {
            continue;
        }
        let rest = text[start + name.len()..].trim_start_matches(['"', '\'', ']']).trim_start();
        let rest = rest.strip_prefix(": string").unwrap_or(rest).trim_start();
        let Some(rest) = [":", "=", "??", "||"].iter().find_map(|sign| rest.strip_prefix(sign)) else {
            continue;
        };
        let mut literal = rest.trim_start().chars();
        let Some(quote) = literal.next().filter(|first| "\"'`".contains(*first)) else { continue };
        let contents = literal.as_str();
        let mut escaped = false;
        let length = contents.find(|character| {
            let closes = !escaped && (character == quote || (character == '\n' && quote != '`'));
            escaped = !escaped && character == '\\';
            closes
        });
        // With no end, it was no literal, and must not take the rest of the program with it.
        let length = length.or_else(|| contents.find('\n')).unwrap_or(contents.len());
        let start = text.len() - contents.len();
        spans.push(start..start + length);
    }
    spans
}
