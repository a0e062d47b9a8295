//! Parses a draft as JavaScript or TypeScript, mends the near misses, and explains what remains.

use oxc::allocator::Allocator;
use oxc::ast::ast::{Expression, Program, Statement};
use oxc::diagnostics::OxcDiagnostic;
use oxc::parser::{ParseOptions, Parser};
use oxc::span::{SourceType, Span};
use scapi_protocol::{Code, Failure};

use crate::comments::Comments;
use crate::draft::{Draft, Edit};
use crate::lines::{end_of_code, skip_comments};
use crate::outline::ENTRY;
use crate::typescript;

/// A module, for `export` and top-level `await`. The parser leaves strict mode to a later check, which
/// we don't run, so sloppy code passes.
const JAVASCRIPT: SourceType = SourceType::mjs();
const TYPESCRIPT: SourceType = SourceType::ts().with_module(true);

const RUN_ON_HINT: &str = "Look here for a missing operator, comma or `function`, or a bracket too many. \
    Prose belongs in a comment, or outside a Markdown fence.";

const HTML_HINT: &str = "The program was escaped for HTML on its way here. \
    Send it as plain text: `=>` for `=&gt;`, `<` for `&lt;`, `&` for `&amp;` and `\"` for `&quot;`.";

/// The draft as plain JavaScript, and the comments that it had.
pub fn to_javascript(draft: Draft) -> Result<(Draft, Comments), Failure> {
    let error = match read(&draft) {
        Ok(javascript) => return Ok(javascript),
        Err(error) => error,
    };
    let (code, offset) = (draft.code(), offset_of(&error));
    let mut mended =
        [parenthesize_callee(code, offset), parenthesize_object(code, offset), separate_arrow(code, offset)]
            .into_iter()
            .flatten();
    if let Some(javascript) = mended.find_map(|edits| read(&draft.edited(edits)).ok()) {
        return Ok(javascript);
    }
    if lacks_function_name(code, offset) {
        let named = draft.edited(vec![Edit::insert(offset, format!(" {ENTRY}"))]);
        return read(&named).map_err(|error| explain(&named, &error));
    }
    Err(explain(&draft, &error))
}

/// A TypeScript module as JavaScript.
pub fn without_types(draft: &Draft) -> Result<Draft, Failure> {
    let allocator = Allocator::default();
    let stripped = parse(&allocator, draft.code(), TYPESCRIPT)
        .and_then(|program| typescript::strip(&allocator, draft, program));
    stripped.map_err(|error| explain(draft, &error))
}

/// The syntax tree of what [`to_javascript`] gave.
pub fn parse_javascript<'a>(allocator: &'a Allocator, draft: &'a Draft) -> Result<Program<'a>, Failure> {
    parse(allocator, draft.code(), JAVASCRIPT).map_err(|error| explain(draft, &error))
}

fn parse<'a>(
    allocator: &'a Allocator,
    code: &'a str,
    kind: SourceType,
) -> Result<Program<'a>, OxcDiagnostic> {
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    let parsed = Parser::new(allocator, code, kind).with_options(options).parse();
    parsed.diagnostics.errors().min_by_key(|error| offset_of(error)).cloned().map_or(Ok(parsed.program), Err)
}

/// Of two errors, the later one comes from the language that the program is in.
fn read(draft: &Draft) -> Result<(Draft, Comments), OxcDiagnostic> {
    let allocator = Allocator::default();
    let (program, is_typescript) = match parse(&allocator, draft.code(), JAVASCRIPT) {
        Ok(program) if typescript::is_misread(&program) => {
            parse(&allocator, draft.code(), TYPESCRIPT).map_or((program, false), |typed| (typed, true))
        }
        Ok(program) => (program, false),
        Err(first) => match parse(&allocator, draft.code(), TYPESCRIPT) {
            Ok(program) => (program, true),
            Err(second) => return Err(if offset_of(&second) > offset_of(&first) { second } else { first }),
        },
    };
    if let Some(Span { start, end, .. }) = object_read_as_block(&allocator, &program) {
        return read(&draft.edited(parenthesize(start as usize, end as usize)));
    }
    let comments = Comments::of(draft, &program);
    Ok((if is_typescript { typescript::strip(&allocator, draft, program)? } else { draft.clone() }, comments))
}

/// A closing `{ total: 1 }` or `{ a, b }` is a block to the grammar, and the result to its author.
fn object_read_as_block(allocator: &Allocator, program: &Program) -> Option<Span> {
    let mut statements = program.body.iter().filter(|it| !matches!(it, Statement::EmptyStatement(_)));
    let Statement::BlockStatement(block) = statements.next_back()? else { return None };
    if !matches!(
        block.body.as_slice(),
        [] | [Statement::LabeledStatement(_) | Statement::ExpressionStatement(_)]
    ) {
        return None;
    }
    let text = block.span.source_text(program.source_text);
    let parsed = Parser::new(allocator, text, program.source_type).parse_expression();
    matches!(parsed, Ok(Expression::ObjectExpression(_))).then_some(block.span)
}

fn parenthesize(start: usize, end: usize) -> Vec<Edit> {
    vec![Edit::insert(start, ";("), Edit::insert(end, "\n)")]
}

/// For `function () {}()` and `() => {}()`, which call a function without parentheses around it.
fn parenthesize_callee(code: &str, error: usize) -> Option<Vec<Edit>> {
    let program = skip_comments(code);
    let start = code.len() - program.len();
    if program.strip_prefix("async").unwrap_or(program).trim_start().starts_with("function") {
        return Some(parenthesize(start, end_of_code(code)));
    }
    let (before, after) = code.split_at_checked(error)?;
    (before.ends_with('}') && after.starts_with('(')).then(|| parenthesize(start, error))
}

/// For a closing `{ a: 1, b: 2 }`.
fn parenthesize_object(code: &str, error: usize) -> Option<Vec<Edit>> {
    let starts_statement = |at: &usize| {
        let before = &code[..*at];
        before.is_empty() || before.ends_with('\n') || before.trim_end().ends_with(';')
    };
    let start = code.get(..error)?.rmatch_indices('{').map(|(at, _)| at).find(starts_statement)?;
    let end = code.rfind('}').filter(|end| *end > start)?;
    Some(parenthesize(start, end + 1))
}

/// For `(input) => …` on the line after a statement with no semicolon, which reads as a call.
fn separate_arrow(code: &str, error: usize) -> Option<Vec<Edit>> {
    let before = code.get(..error)?;
    let ahead = || code[error..].find("\n(").map(|at| error + at);
    let line_break = if code[error..].starts_with('(') && before.ends_with('\n') {
        error - 1
    } else {
        before.rfind("\n(").or_else(ahead)?
    };
    Some(vec![Edit::insert(line_break + 1, ";")])
}

fn lacks_function_name(code: &str, error: usize) -> bool {
    code.split_at_checked(error).is_some_and(|(before, after)| {
        after.starts_with(['(', '<'])
            && before.trim_end().trim_end_matches('*').trim_end().ends_with("function")
    })
}

/// The parser points at either character of a `\n` outside a string.
fn is_at_escaped_line_break(code: &str, error: usize) -> bool {
    [error, error.saturating_sub(1)]
        .iter()
        .any(|at| code.get(*at..).is_some_and(|rest| rest.starts_with("\\n")))
}

/// Whether the program was escaped for HTML: it has an arrow as `=&gt;`, or the parser stopped at an entity.
fn is_escaped_for_html(code: &str, error: usize) -> bool {
    let is_at_error =
        |(at, entity): (usize, &str)| (at.saturating_sub(2)..=at + entity.len() + 2).contains(&error);
    let entities = ["&gt;", "&lt;", "&amp;", "&quot;", "&apos;", "&#39;", "&#x27;", "&#34;", "&#96;"];
    code.contains("=&gt;") || entities.iter().any(|entity| code.match_indices(entity).any(is_at_error))
}

fn offset_of(error: &OxcDiagnostic) -> usize {
    let label = error.labels.iter().find(|label| label.primary()).or(error.labels.first());
    label.map_or(0, |label| label.offset() as usize)
}

/// What to do about a character at which a parser stopped, if it never belongs in code.
pub fn hint_for_stray(character: char) -> Option<String> {
    Some(match character {
        '“' | '”' | '‘' | '’' => "Use straight quotes: \" or '.".to_owned(),
        '\u{1b}' => "Remove the terminal's colour codes from the text.".to_owned(),
        '@' => "Decorators are not supported. Wrap the function by hand.".to_owned(),
        '\0' => "Remove the NUL character. If the file is UTF-16, save it as UTF-8.".to_owned(),
        '\u{85}' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' => {
            format!("Remove the invisible character U+{:04X}.", u32::from(character))
        }
        _ => return None,
    })
}

fn explain(draft: &Draft, error: &OxcDiagnostic) -> Failure {
    let offset = offset_of(error);
    let is_cut_short = offset >= draft.code().len();
    let message = match error.message.as_ref() {
        "Unexpected token" if is_cut_short => "Unexpected end of the program".to_owned(),
        message => message.replace("`EOF`", "the end of the program"),
    };
    let related = error.labels.iter().filter(|label| label.offset() as usize != offset).find_map(|label| {
        let place = draft.locate(label.offset() as usize)?;
        Some(format!("{}: line {}, column {}.", label.label()?, place.line, place.column))
    });
    let hint = match draft.code().get(offset..).and_then(|rest| rest.chars().next()) {
        _ if is_escaped_for_html(draft.code(), offset) => Some(HTML_HINT.to_owned()),
        Some(character) if let Some(hint) = hint_for_stray(character) => Some(hint),
        Some('\\' | 'n') if is_at_escaped_line_break(draft.code(), offset) => {
            Some("The line breaks arrived as `\\n`: the program was escaped once too often.".to_owned())
        }
        // The parser advises a semicolon, which is hardly ever what is missing.
        _ if message.starts_with("Expected a semicolon") => Some(RUN_ON_HINT.to_owned()),
        _ => related.or_else(|| error.help.as_deref().map(str::to_owned)),
    };
    Failure { hint, ..draft.failure(Code::SyntaxError, message, offset) }
}
