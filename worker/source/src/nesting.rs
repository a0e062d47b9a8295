//! Refuses code that is nested too deeply, before it is parsed.
//!
//! oxc recurses without a limit and keeps its lexer private, so this scan bounds the depth of the syntax
//! tree from tokens alone. Each open bracket adds to it, and so does each operator of an unfinished
//! expression, since `a + b + c` is as deep as it is long.

use scapi_protocol::{Code, Failure};

use crate::draft::Draft;
use crate::lines::{is_space, skip_comments};

/// The stack that parsing may use in a debug build: half of what a main thread usually has.
pub const STACK_BYTES: usize = 4 * 1024 * 1024;
/// Allows some 250 brackets or 2,000 operators, and keeps oxc within [`STACK_BYTES`].
const MAX_DEPTH: usize = 2000;
/// A bracket takes the parser through every level of precedence.
const BRACKET_DEPTH: usize = 7;

/// Words that start a statement which holds another.
const CONTROLS: &[&str] = &["if", "for", "while", "with", "do"];
/// Words that carry on what came before them.
const INFIXES: &[&str] =
    &["else", "in", "of", "instanceof", "as", "satisfies", "extends", "is", "catch", "finally"];
/// Words that an operand follows.
const PREFIXES: &[&str] = &[
    "abstract", "asserts", "async", "await", "case", "class", "delete", "function", "infer", "keyof", "new",
    "readonly", "return", "throw", "typeof", "unique", "var", "void", "yield",
];

/// The kind of the token before this one.
#[derive(Clone, Copy, PartialEq)]
enum Previous {
    Operand,
    Operator,
    Dot,
    Control,
    Semicolon,
    /// A `}`, which may end a statement or an operand.
    Brace,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Bracket {
    #[default]
    Plain,
    /// The parentheses after `if`, `for` or `while`.
    Header,
    /// `${` in a template.
    Substitution,
}

/// What is counted between one pair of brackets.
#[derive(Default)]
struct Level {
    bracket: Bracket,
    /// The depth at the opening bracket.
    base: usize,
    /// Statements such as `else if` that are still open.
    controls: usize,
    /// Operators since the last comma or statement.
    operators: usize,
    /// Each `<` without its `>`: a comma between type arguments ends nothing.
    angles: usize,
    /// The height of the tallest brackets among those operators' operands.
    operand: usize,
    /// The greatest height so far.
    height: usize,
}

impl Level {
    fn end_expression(&mut self) {
        (self.operators, self.angles, self.operand) = (0, 0, 0);
    }
}

struct Scan<'a> {
    rest: &'a str,
    previous: Previous,
    level: Level,
    outer: Vec<Level>,
}

/// Fails at the first token that is too deep.
pub fn check(draft: &Draft) -> Result<(), Failure> {
    let code = draft.code();
    let mut scan =
        Scan { rest: code, previous: Previous::Operator, level: Level::default(), outer: Vec::new() };
    while let Some(first) = scan.skip_to_token() {
        let offset = code.len() - scan.rest.len();
        scan.previous = scan.token(first);
        let level = &mut scan.level;
        level.height = level.height.max(level.controls + level.operators + level.operand);
        if level.base + level.height > MAX_DEPTH {
            let message = "The program is nested too deeply, or one expression is too long.";
            let hint = "Split it into several statements, and pass large data as `input`.";
            return Err(draft.failure(Code::SyntaxError, message, offset).with_hint(hint));
        }
    }
    Ok(())
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric()
        || matches!(character, '_' | '$' | '#' | '\\')
        || !(character.is_ascii() || is_space(character))
}

impl Scan<'_> {
    fn skip_to_token(&mut self) -> Option<char> {
        self.rest = skip_comments(self.rest);
        self.rest.chars().next()
    }

    fn token(&mut self, first: char) -> Previous {
        if is_word(first) {
            return self.word();
        }
        self.rest = &self.rest[1..];
        let after_operand = self.previous == Previous::Operand;
        match first {
            '(' if self.previous == Previous::Control => self.open(Bracket::Header),
            '(' | '[' | '{' => self.open(Bracket::Plain),
            ')' | ']' | '}' => self.close(first),
            '`' => self.template(),
            '"' | '\'' => self.literal(first),
            '/' if !after_operand && self.previous != Previous::Brace => self.literal('/'),
            ';' => {
                self.level.end_expression();
                Previous::Semicolon
            }
            ',' if self.level.angles == 0 => {
                self.level.end_expression();
                Previous::Operator
            }
            _ => self.operator(first, after_operand),
        }
    }

    fn word(&mut self) -> Previous {
        let (word, rest) = self.rest.split_at(self.rest.find(|c| !is_word(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        if self.previous == Previous::Dot {
            return Previous::Operand;
        }
        let is_infix = INFIXES.contains(&word);
        let follows_an_end =
            matches!(self.previous, Previous::Operand | Previous::Semicolon | Previous::Brace);
        if (follows_an_end && !is_infix) || word == "case" {
            self.level.controls = 0;
            self.level.end_expression();
        }
        if CONTROLS.contains(&word) {
            self.level.controls += 2;
            Previous::Control
        } else if word == "else" {
            self.level.end_expression();
            Previous::Operator
        } else if is_infix || PREFIXES.contains(&word) {
            self.level.operators += 2;
            // `for await (` still opens a header.
            if self.previous == Previous::Control { Previous::Control } else { Previous::Operator }
        } else {
            Previous::Operand
        }
    }

    fn operator(&mut self, first: char, after_operand: bool) -> Previous {
        // Operators that group to the right make the parser itself recurse.
        self.level.operators += match first {
            '<' | '=' | '?' | ':' | '@' => 4,
            _ if after_operand => 1,
            _ => 2,
        };
        match first {
            '<' => self.level.angles += 1,
            '>' => self.level.angles = self.level.angles.saturating_sub(1),
            '=' => self.rest = self.rest.trim_start_matches(['=', '>']),
            '.' if !self.rest.starts_with("..") => return Previous::Dot,
            '.' => self.rest = &self.rest[2..],
            // After `a++` or TypeScript's `a!`, a slash divides.
            '+' | '-' if self.rest.starts_with(first) => {
                self.rest = &self.rest[1..];
                return if after_operand { Previous::Operand } else { Previous::Operator };
            }
            '!' if after_operand => return Previous::Operand,
            _ => {}
        }
        Previous::Operator
    }

    fn open(&mut self, bracket: Bracket) -> Previous {
        self.level.operators += 1;
        let base = self.level.base + self.level.controls + self.level.operators + BRACKET_DEPTH;
        self.outer.push(std::mem::replace(&mut self.level, Level { bracket, base, ..Level::default() }));
        Previous::Operator
    }

    fn close(&mut self, closer: char) -> Previous {
        let Some(outer) = self.outer.pop() else { return Previous::Operand };
        let inner = std::mem::replace(&mut self.level, outer);
        self.level.operand = self.level.operand.max(inner.height + BRACKET_DEPTH);
        match inner.bracket {
            Bracket::Substitution => {
                // A template's substitutions stand side by side.
                self.level.operators -= 1;
                self.template_text()
            }
            Bracket::Header => Previous::Operator,
            Bracket::Plain if closer == '}' => Previous::Brace,
            Bracket::Plain => Previous::Operand,
        }
    }

    fn template(&mut self) -> Previous {
        self.level.operators += 1;
        self.template_text()
    }

    fn template_text(&mut self) -> Previous {
        let mut characters = self.rest.chars();
        while let Some(character) = characters.next() {
            match character {
                '\\' => drop(characters.next()),
                '`' => break,
                '$' if characters.as_str().starts_with('{') => {
                    self.rest = &characters.as_str()[1..];
                    return self.open(Bracket::Substitution);
                }
                _ => {}
            }
        }
        self.rest = characters.as_str();
        Previous::Operand
    }

    /// Skips a string or a regular expression. One that its line doesn't close was something else.
    fn literal(&mut self, quote: char) -> Previous {
        self.level.operators += usize::from(quote == '/');
        let mut characters = self.rest.chars();
        let mut in_class = false;
        while let Some(character) = characters.next() {
            match character {
                '\\' if characters.as_str().starts_with("\r\n") => drop(characters.nth(1)),
                '\\' => drop(characters.next()),
                '\n' | '\r' => break,
                '[' | ']' if quote == '/' => in_class = character == '[',
                _ if character == quote && !in_class => {
                    let rest = characters.as_str();
                    self.rest = if quote == '/' { rest.trim_start_matches(is_word) } else { rest };
                    return Previous::Operand;
                }
                _ => {}
            }
        }
        self.level.operators += 1;
        Previous::Operator
    }
}
