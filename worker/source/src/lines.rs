//! Lines and columns, as JavaScript counts them and as people do.

use scapi_protocol::Location;

/// Whether JavaScript ends a line here.
pub fn is_line_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{2028}' | '\u{2029}')
}

/// Whether JavaScript skips this between tokens.
pub fn is_space(character: char) -> bool {
    character == '\u{feff}' || (character.is_whitespace() && character != '\u{85}')
}

/// `code` from its first token on.
pub fn skip_comments(mut code: &str) -> &str {
    loop {
        code = code.trim_start_matches(is_space);
        if code.starts_with("//") {
            code = code.trim_start_matches(|character| !is_line_break(character));
        } else if let Some(comment) = code.strip_prefix("/*") {
            code = comment.split_once("*/").map_or("", |(_, rest)| rest);
        } else {
            return code;
        }
    }
}

/// Where `text` ends without its trailing spaces and semicolons.
pub fn end_of_code(text: &str) -> usize {
    text.trim_end_matches(|character| character == ';' || is_space(character)).len()
}

/// The offset at which each of JavaScript's lines starts.
fn starts(text: &str) -> impl Iterator<Item = usize> {
    let breaks = text.match_indices(is_line_break).filter(|(at, _)| !text[*at..].starts_with("\r\n"));
    std::iter::once(0).chain(breaks.map(|(at, found)| at + found.len()))
}

/// The offset of a 0-based JavaScript line and UTF-16 column.
pub fn offset_of(text: &str, line: u32, column: u32) -> Option<usize> {
    let mut offset = starts(text).nth(line as usize)?;
    let mut units = 0;
    for character in text[offset..].chars().take_while(|character| !is_line_break(*character)) {
        units += character.len_utf16();
        if units > column as usize {
            break;
        }
        offset += character.len_utf8();
    }
    Some(offset)
}

/// The 0-based JavaScript line and UTF-16 column of an offset.
pub fn position_of(text: &str, offset: usize) -> Option<(u32, u32)> {
    let (line, start) = starts(text).take_while(|start| *start <= offset).enumerate().last()?;
    Some((line as u32, text.get(start..offset)?.encode_utf16().count() as u32))
}

/// An offset as an editor shows it: U+2028 ends no line, and a byte-order mark takes no column.
pub fn location_of(text: &str, offset: usize) -> Option<Location> {
    let (before, after) = text.split_at_checked(offset)?;
    let before = before.strip_prefix('\u{feff}').unwrap_or(before);
    let line = 1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
    let head = before.rsplit(['\n', '\r']).next()?;
    let tail = after.split(['\n', '\r']).next()?;
    Some(Location::new(line as u32, head.chars().count() as u32 + 1, &format!("{head}{tail}")))
}
