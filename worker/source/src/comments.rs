//! Finds calls that were commented out. Whoever did that wants the function not to run, so we don't call it either.

use oxc::ast::ast::Program;
use oxc::span::{GetSpan, Span};
use scapi_protocol::{Code, Failure};

use crate::draft::Draft;

/// How far around a name we look. It keeps the work linear on a very long line.
const CONTEXT_CHARS: usize = 200;

/// A program's comments, taken before TypeScript is printed anew without them.
pub struct Comments {
    draft: Draft,
    /// Each comment's text, and the top-level statement that it is inside of.
    comments: Vec<(Span, Option<Span>)>,
}

impl Comments {
    pub fn of(draft: &Draft, program: &Program) -> Self {
        let statement_around = |comment: Span| {
            let index = program.body.partition_point(|statement| statement.span().end <= comment.start);
            program.body.get(index).map(GetSpan::span).filter(|span| span.contains_inclusive(comment))
        };
        let comments = program.comments.iter().map(|it| (it.content_span(), statement_around(it.span)));
        Self { draft: draft.clone(), comments: comments.collect() }
    }

    /// Fails if a comment holds a call of this function, as `// await purge();` does.
    pub fn refuse_call_of(&self, name: &str) -> Result<(), Failure> {
        let code = self.draft.code();
        let found = self.comments.iter().find_map(|(comment, statement)| {
            let text = comment.source_text(code);
            // A comment inside the function itself, or an example in its documentation, is no call of ours.
            if statement.is_some_and(|it| defines(it.source_text(code), name)) || text.contains("@example") {
                return None;
            }
            let mut places = text.match_indices(name).map(|(at, _)| at);
            places
                .find(|&at| is_call(&text[..at], &text[at + name.len()..]))
                .map(|at| comment.start as usize + at)
        });
        found.map_or(Ok(()), |offset| Err(self.failure(&format!("`{name}`"), offset)))
    }

    /// Fails if only a call's brackets are commented out, as in `(async () => {…})/* () */`.
    pub fn refuse_bare_brackets(&self) -> Result<(), Failure> {
        let code = self.draft.code();
        let found = self.comments.iter().find(|(comment, statement)| {
            let ends_statement =
                statement.is_none_or(|it| it.end.saturating_sub(comment.end) <= "*/;".len() as u32);
            ends_statement
                && matches!(comment.source_text(code).trim().trim_end_matches(';'), "()" | "(input)")
        });
        found.map_or(Ok(()), |(comment, _)| Err(self.failure("the function", comment.start as usize)))
    }

    fn failure(&self, function: &str, offset: usize) -> Failure {
        let message = format!("Nothing was run: the only call of {function} is commented out.");
        let hint = "To run the function, restore the call or delete the comment. \
            To run the rest without it, end the program with `return`.";
        self.draft.failure(Code::SyntaxError, message, offset).with_hint(hint)
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// Whether a statement starts like `async function purge(` or `const purge =`.
fn defines(statement: &str, name: &str) -> bool {
    let head: String = statement.chars().take(CONTEXT_CHARS).take_while(|it| !"(={".contains(*it)).collect();
    head.split(|it| !is_in_name(it)).any(|word| word == name)
}

/// Whether the text around a name makes it code, unlike the prose `purge() removes old products`.
fn is_call(before: &str, after: &str) -> bool {
    if before.ends_with(|it| is_in_name(it) || it == '.') || after.starts_with(is_in_name) {
        return false;
    }
    let line: String = after.chars().take(CONTEXT_CHARS).take_while(|it| *it != '\n').collect();
    let (before, line) = (before.trim_end_matches(' '), line.trim());
    let follows_keyword =
        ["await", "return", "void", "default", "=", "=>"].iter().any(|it| before.ends_with(it));
    if line.starts_with(['(', '<']) || ["?.(", ".call(", ".apply("].iter().any(|it| line.starts_with(it)) {
        return follows_keyword || rest_after_arguments(line).is_none_or(continues_as_code);
    }
    // It is handed on, as in `ids.forEach(purge)` and `export default purge;`.
    let is_argument = before.strip_suffix('(').is_some_and(|callee| callee.ends_with(is_in_name));
    (is_argument && line.starts_with([')', ','])) || (follows_keyword && matches!(line, "" | ";"))
}

/// What follows the bracket that closes the first one, if that is on this line.
fn rest_after_arguments(line: &str) -> Option<&str> {
    let mut depth = 0;
    let (end, _) = line.char_indices().find(|(_, character)| {
        depth += i32::from(*character == '(') - i32::from(*character == ')');
        *character == ')' && depth == 0
    })?;
    Some(line[end + 1..].trim_start())
}

fn continues_as_code(rest: &str) -> bool {
    let is_member = rest.strip_prefix('.').is_some_and(|member| member.starts_with(is_in_name));
    rest.is_empty() || is_member || rest == "," || rest.starts_with([';', ')', ']', '}', '/'])
}
