//! Globs with minimatch's meaning. Each feature is either supported or refused when it is loaded.
//!
//! Matching goes by segment, which lets `*` take an id that holds a `/` and lets a rule be compared with
//! a template. `globset` matches the wildcards inside a segment.

use std::sync::OnceLock;

use globset::{GlobBuilder, GlobMatcher};

use super::path::{decode_fully, fold};

/// Several times the longest SCAPI path.
const MAX_PATTERN_BYTES: usize = 2048;
/// Braces multiply, so their expansion needs a bound.
const MAX_ALTERNATIVES: usize = 256;

/// Why a pattern is refused. It never quotes the pattern.
type Refusal = &'static str;

#[derive(Debug, Clone)]
pub(super) struct Glob {
    /// The methods below ignore this: what negation means depends on the rule's action.
    pub negated: bool,
    alternatives: Vec<Vec<Segment>>,
}

#[derive(Debug, Clone)]
enum Segment {
    /// The empty segment before a leading `/`.
    Root,
    /// `**`
    Many,
    /// `*`
    One,
    Text {
        exact: Text,
        /// In lower case, as written and with its escapes decoded.
        loose: Vec<Text>,
    },
}

#[derive(Debug, Clone)]
enum Text {
    Literal(String),
    /// Compiled on first use, since configuration is loaded on every call.
    Wild(Box<globset::Glob>, OnceLock<Box<GlobMatcher>>),
}

impl Glob {
    pub fn new(pattern: &str) -> Result<Self, Refusal> {
        let body = pattern.trim_start_matches('!');
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err("is longer than 2048 bytes");
        } else if body.is_empty() {
            return Err("is empty");
        } else if body.starts_with('#') {
            return Err("starts with `#`, which makes it a comment that matches nothing");
        }
        let marks: Vec<_> = unescaped(pattern).collect();
        if marks.windows(2).any(|pair| pair[1] == (pair[0].0 + 1, '(') && "?*+@!".contains(pair[0].1)) {
            return Err("uses an extended glob such as `@(a|b)`, which is not supported: write `{a,b}`");
        } else if pattern.contains("[:") {
            return Err("uses a class such as `[[:alpha:]]`, which is not supported: write `[a-z]`");
        }
        let alternatives =
            expand_braces(body)?.iter().map(|text| segments(text)).collect::<Result<_, _>>()?;
        Ok(Self { negated: (pattern.len() - body.len()) % 2 == 1, alternatives })
    }

    /// Matches canonical segments, each as sent or as the id that it encodes. Case counts.
    pub fn matches_exactly(&self, path: &[&str]) -> bool {
        self.walk(path, |pattern, at, found| match &pattern[at] {
            // The match must hold in lower case too. Otherwise `[!a]` would allow `A`, which may be the same id.
            text @ Segment::Text { exact, .. } => [found, &decode_fully(found)]
                .into_iter()
                .any(|found| exact.matches(found) && text.matches_loosely(&fold(found))),
            other => other.matches_loosely(found),
        })
    }

    /// Matches segments that are in lower case.
    pub fn matches_loosely(&self, path: &[impl AsRef<str>]) -> bool {
        self.walk(path, |pattern, at, found| pattern[at].matches_loosely(found))
    }

    /// Whether the glob could match some path of a template's shape, such as `/products/{productId}`.
    ///
    /// A placeholder takes any text, except text that directly follows `**`. Otherwise the misspelt
    /// `**/prodcuts` would pass as a product's id. `bare_id` lifts that exception for the glob's last
    /// segment, as in `**/sku-1`.
    pub fn fits(&self, template: &[&str], exact_case: bool, bare_id: bool) -> bool {
        self.walk(template, |pattern, at, found| match &pattern[at] {
            text @ Segment::Text { loose, .. } if found == "{organizationId}" => {
                let named =
                    |text: &Text| text.source().starts_with("f_ecom") || text.source().starts_with('*');
                loose.iter().any(named) || text.matches_loosely("f_ecom_")
            }
            Segment::Text { .. } if found.contains('{') => {
                !matches!(pattern[..at], [.., Segment::Many]) || (bare_id && at + 1 == pattern.len())
            }
            Segment::Text { exact, .. } if exact_case => exact.matches(found),
            other => other.matches_loosely(&fold(found)),
        })
    }

    /// Tracks every position that the pattern can have reached, so that `**` never backtracks.
    fn walk(&self, path: &[impl AsRef<str>], hit: impl Fn(&[Segment], usize, &str) -> bool) -> bool {
        self.alternatives.iter().any(|pattern| {
            let mut reached = vec![false; path.len() + 1];
            reached[0] = true;
            for (at, segment) in pattern.iter().enumerate() {
                let Some(first) = reached.iter().position(|reached| *reached) else { return false };
                if matches!(segment, Segment::Many) {
                    // A final `**` needs a segment: `/a/**` does not match `/a`.
                    reached[first..].fill(true);
                    reached[first] = at + 1 < pattern.len();
                } else {
                    for (index, found) in path.iter().enumerate().rev() {
                        reached[index + 1] = reached[index] && hit(pattern, at, found.as_ref());
                    }
                    reached[0] = false;
                }
            }
            reached[path.len()]
        })
    }
}

impl Segment {
    fn matches_loosely(&self, found: &str) -> bool {
        match self {
            Self::Root => found.is_empty(),
            Self::Many | Self::One => !found.is_empty(),
            Self::Text { loose, .. } => loose.iter().any(|text| text.matches(found)),
        }
    }
}

impl Text {
    fn new(text: &str) -> Result<Self, Refusal> {
        if !text.contains(['*', '?', '[', '\\']) {
            return Ok(Self::Literal(text.to_owned()));
        }
        if !text.is_ascii() && unescaped(text).any(|(_, mark)| matches!(mark, '?' | '[')) {
            return Err(
                "has `?` or `[...]` beside a character beyond ASCII, which is not supported: write `*` or `{a,b}`",
            );
        }
        let glob = GlobBuilder::new(text).backslash_escape(true).build();
        let glob = glob.map_err(|_| "has an unclosed `[`, a backward range or a stray `\\`")?;
        Ok(Self::Wild(glob.into(), OnceLock::new()))
    }

    fn source(&self) -> &str {
        match self {
            Self::Literal(text) => text,
            Self::Wild(glob, _) => glob.glob(),
        }
    }

    fn matches(&self, found: &str) -> bool {
        match self {
            Self::Literal(text) => text == found,
            Self::Wild(glob, matcher) => {
                // `globset` takes one byte for `?` or a class, so any wider character is narrowed to one.
                let narrow = glob.glob().is_ascii();
                let found: String =
                    found.chars().map(|it| if narrow && !it.is_ascii() { '\x7f' } else { it }).collect();
                matcher.get_or_init(|| glob.compile_matcher().into()).is_match(found)
            }
        }
    }
}

fn segments(pattern: &str) -> Result<Vec<Segment>, Refusal> {
    let root = pattern.starts_with('/').then_some(Ok(Segment::Root));
    root.into_iter().chain(pattern.split('/').filter(|text| !text.is_empty()).map(segment)).collect()
}

fn segment(text: &str) -> Result<Segment, Refusal> {
    match text {
        "**" => return Ok(Segment::Many),
        "*" => return Ok(Segment::One),
        _ => {}
    }
    // `globset` reads a `\` in a class as a member.
    let mut classes =
        unescaped(text).filter(|(_, mark)| *mark == '[').filter_map(|(at, _)| text[at..].split(']').next());
    if classes.any(|class| class.contains('\\')) {
        return Err("has `\\` inside `[...]`, which is not supported: write `{a,b}`");
    }
    let folded = fold(text);
    // What an escape decodes to is plain text, never a wildcard.
    let guarded = ["%2a", "%3f", "%5b", "%5c", "%7b", "%7d"]
        .iter()
        .fold(folded.clone(), |text, escape| text.replace(escape, &format!("\\{escape}")));
    let decoded = fold(&decode_fully(&guarded));
    let mut loose = vec![Text::new(&folded)?];
    if decoded != folded {
        loose.push(Text::new(&decoded)?);
    }
    Ok(Segment::Text { exact: Text::new(text)?, loose })
}

/// The characters that no `\` escapes, with their offsets.
fn unescaped(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut escaped = false;
    text.char_indices().filter(move |(_, character)| {
        let plain = !escaped && *character != '\\';
        escaped = !escaped && *character == '\\';
        plain
    })
}

fn expand_braces(pattern: &str) -> Result<Vec<String>, Refusal> {
    let (mut pending, mut expanded) = (vec![pattern.to_owned()], Vec::new());
    while let Some(text) = pending.pop() {
        match first_group(&text)?.as_slice() {
            [_, _] => {
                return Err(
                    "has braces with no comma: write `*` for a placeholder, and `{1,2,3}` for a range",
                );
            }
            cuts @ [open, .., close] => {
                let (before, after) = (&text[..*open], &text[close + 1..]);
                pending
                    .extend(cuts.windows(2).map(|cut| [before, &text[cut[0] + 1..cut[1]], after].concat()));
            }
            _ => expanded.push(text),
        }
        if pending.len() + expanded.len() > MAX_ALTERNATIVES {
            return Err("expands to more than 256 alternatives");
        }
    }
    Ok(expanded)
}

/// The offsets of the first group's `{`, its own commas and its `}`. Empty when there is no group.
fn first_group(text: &str) -> Result<Vec<usize>, Refusal> {
    const UNBALANCED: Refusal = "has a `{` or `}` without its partner";
    let (mut cuts, mut depth) = (Vec::new(), 0_usize);
    for (at, character) in unescaped(text) {
        match (character, depth) {
            ('}', 0) => return Err(UNBALANCED),
            ('}', 1) => return Ok([cuts, vec![at]].concat()),
            ('{', 0) | (',', 1) => cuts.push(at),
            _ => {}
        }
        depth = depth + usize::from(character == '{') - usize::from(character == '}');
    }
    if depth == 0 { Ok(cuts) } else { Err(UNBALANCED) }
}
