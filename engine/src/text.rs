//! Makes untrusted text fit to show.

use std::borrow::Cow;

use serde_json::Value;

/// Excel's limit is 32,767 UTF-16 units, and a character takes up to two.
const MAX_CELL_CHARS: usize = 16_000;

/// Escapes what could move a terminal's cursor, reorder a line or hide in it. Tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_deceptive) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 16);
    for character in text.chars() {
        match character {
            '\n' => shown.push_str("\\n"),
            // JSON's own escape, so that escaped JSON keeps its value.
            _ if is_deceptive(character) => shown.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => shown.push(character),
        }
    }
    Cow::Owned(shown)
}

fn is_deceptive(character: char) -> bool {
    (character.is_control() && character != '\t')
        || matches!(character, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(character, '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// The first `max_chars` characters, with a mark if there were more.
pub fn cut(text: &str, max_chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => Cow::Owned(format!("{}… [{} more bytes]", &text[..end], text.len() - end)),
        None => Cow::Borrowed(text),
    }
}

/// A value for one cell of a sheet. A list or an object would spread over columns of its own, so it becomes JSON text.
pub fn cell(value: Value) -> Value {
    match value {
        Value::String(text) => fitted(text).into(),
        Value::Array(_) | Value::Object(_) => fitted(value.to_string()).into(),
        scalar => scalar,
    }
}

/// As much of a text as fits a cell.
pub(crate) fn fitted(text: String) -> String {
    cut(&text, MAX_CELL_CHARS).into_owned()
}
