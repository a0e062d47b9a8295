//! Indents JSON as text, since parsing it would round long numbers.

/// Valid JSON with one member on each line.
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
