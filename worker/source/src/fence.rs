//! Finds the code in a text: inside its Markdown fence, after its byte-order mark and shebang.

use std::ops::Range;

use scapi_protocol::{Code, Failure};

use crate::draft::Draft;
use crate::lines::{is_line_break, is_space};

const LANGUAGES: &[&str] =
    &["javascript", "typescript", "js", "ts", "mjs", "cjs", "mts", "jsx", "tsx", "node"];

struct Block<'a> {
    /// Where the opening fence starts.
    start: usize,
    language: &'a str,
    code: Range<usize>,
    /// Where the closing fence ends.
    end: usize,
}

/// Narrows a text to its code.
pub fn unwrap(draft: Draft) -> Result<Draft, Failure> {
    let text = draft.code();
    let range = match program_blocks(text).as_slice() {
        [] => 0..text.len(),
        // A closing fence whose opening one was lost.
        [block] if block.language.is_empty() && text[block.code.start..].trim().is_empty() => 0..block.start,
        [block] => block.code.clone(),
        blocks @ [_, second, ..] => {
            let message = format!("The text holds {} code blocks, and only one can run.", blocks.len());
            let failure = draft.failure(Code::SyntaxError, message, second.start);
            return Err(failure.with_hint("Send the whole program as one block, or as plain code."));
        }
    };
    let mut code = text[range.clone()].trim_start_matches(is_space);
    if code.starts_with("#!") {
        code = code.trim_start_matches(|character| !is_line_break(character));
    }
    let start = range.end - code.len();
    Ok(draft.narrowed(start..start + code.trim_end_matches(is_space).len()))
}

fn is_script(language: &str) -> bool {
    LANGUAGES.iter().any(|known| known.eq_ignore_ascii_case(language))
}

/// The blocks that may be the program. Others often show its output or a command.
fn program_blocks(text: &str) -> Vec<Block<'_>> {
    let mut blocks: Vec<Block> = Vec::new();
    while let Some(block) = next_block(text, blocks.last().map_or(0, |block| block.end)) {
        if blocks.is_empty() && is_inside_code(text, block.start) {
            break;
        }
        blocks.push(block);
    }
    if blocks.iter().any(|block| is_script(block.language)) {
        blocks.retain(|block| is_script(block.language));
    } else if blocks.iter().any(|block| block.language.is_empty()) {
        blocks.retain(|block| block.language.is_empty());
    }
    blocks
}

/// Whether a fence stands in a comment or a template of a program that is not fenced itself.
fn is_inside_code(text: &str, fence: usize) -> bool {
    let before = &text[..fence];
    let backticks = before.matches('`').count() - before.matches("\\`").count();
    let is_stray_end =
        text[fence..].trim_matches(|character| character == '`' || is_space(character)).is_empty();
    !is_stray_end && (backticks % 2 == 1 || leaves_comment_open(before, false))
}

/// Whether a block comment is open after `text`. A `/*` inside a word is taken for part of a path.
fn leaves_comment_open(text: &str, was_open: bool) -> bool {
    let (rest, was_open) = text.rsplit_once("*/").map_or((text, was_open), |(_, rest)| (rest, false));
    was_open || rest.split(is_space).any(|word| word.starts_with("/*"))
}

/// Each line from `from` on, with the offset at which it starts.
fn lines_from(text: &str, from: usize) -> impl Iterator<Item = (usize, &str)> {
    text[from..].split_inclusive(['\n', '\r']).scan(from, |next, line| {
        *next += line.len();
        Some((*next - line.len(), line))
    })
}

fn next_block(text: &str, from: usize) -> Option<Block<'_>> {
    let first_mark = if from == 0 { text.find(|character| !is_space(character)) } else { None };
    let (start, line) = lines_from(text, from).find_map(|(at, line)| {
        let rest = line.trim_start_matches(is_space);
        let start = at + line.len() - rest.len();
        // A row of tildes further down is more likely a rule in a template.
        let opens = rest.starts_with("```") || (rest.starts_with("~~~") && first_mark == Some(start));
        opens.then_some((start, rest))
    })?;
    let mark = char::from(line.as_bytes()[0]);
    let info = line.trim_start_matches(mark);
    let fence = &line[..line.len() - info.len()];
    let language = info.split_whitespace().next().unwrap_or_default();
    let line_end = start + line.len();

    if let Some(inline) = info.trim_end().strip_suffix(fence) {
        let language = if is_script(language) { language } else { "" };
        let code_end = start + fence.len() + inline.len();
        let code = inline.trim_start().strip_prefix(language)?;
        return Some(Block { start, language, code: code_end - code.len()..code_end, end: line_end });
    }

    let mut in_comment = false;
    let mut closing = None;
    for (at, line) in lines_from(text, line_end) {
        let content = line.trim_end();
        if let Some(code) = content.strip_suffix(fence) {
            let code = if code.trim_matches(mark).trim().is_empty() { "" } else { code };
            let is_last = || text[at + line.len()..].chars().all(is_space);
            if code.is_empty() || is_last() {
                closing = Some((at + code.len(), at + line.len()));
                if !in_comment {
                    break;
                }
            }
        }
        in_comment = leaves_comment_open(line, in_comment);
    }
    let (code_end, end) = closing.unwrap_or((text.len(), text.len()));
    Some(Block { start, language, code: line_end..code_end, end })
}
