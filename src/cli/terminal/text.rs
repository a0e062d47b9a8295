//! Lays text out for a person. Nothing here prints.

use scapi_engine::text::printable;
use serde::Serialize;

/// Escapes all that could act on a terminal, but keeps the lines.
pub fn escape_lines(text: &str) -> String {
    text.replace("\r\n", "\n").split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

/// Rows with their columns lined up. The cells must be escaped already.
pub fn table<const N: usize>(rows: &[[String; N]], indent: &str) -> String {
    let width = |column: usize| rows.iter().map(|row| console::measure_text_width(&row[column])).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or_default());
    let line = |row: &[String; N]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| console::pad_str(cell, width, console::Alignment::Left, None));
        format!("{indent}{}", cells.collect::<Vec<_>>().join("  ").trim_end())
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// `1 write`, `2 writes`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The word that JSON has for a status, verdict or decision, with spaces.
pub fn word(value: &impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().replace('_', " ")
}

/// Valid JSON with one member on each line. It is not parsed, which would round long numbers.
pub fn indented(json: &str) -> String {
    let mut text = String::with_capacity(2 * json.len());
    let (mut depth, mut in_string, mut is_escaped) = (0_usize, false, false);
    let mut last = ' ';
    for character in json.chars() {
        if in_string {
            in_string = is_escaped || character != '"';
            is_escaped = !is_escaped && character == '\\';
            text.push(character);
            continue;
        }
        if character.is_ascii_whitespace() {
            continue;
        }
        let (has_opened, closes) = (matches!(last, '[' | '{'), matches!(character, ']' | '}'));
        depth = (depth + usize::from(has_opened)).saturating_sub(usize::from(closes));
        if last == ',' || has_opened != closes {
            text.push('\n');
            text.extend(std::iter::repeat_n("  ", depth));
        } else if last == ':' {
            text.push(' ');
        }
        text.push(character);
        (last, in_string) = (character, character == '"');
    }
    text
}
