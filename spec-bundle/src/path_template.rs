//! Matches a path against the templates of one API.

use std::sync::{Arc, OnceLock};

use crate::image::Api;
use crate::image::operation::Operation;

/// The path templates of one API, in the order of its operations.
pub(crate) struct Routes(Vec<PathTemplate>);

struct PathTemplate {
    method: String,
    /// Those after the API's id.
    segments: Vec<Segment>,
    operation: OnceLock<Option<Arc<Operation>>>,
}

/// Literal text, then any placeholders, each with the literal text that follows it.
struct Segment {
    prefix: String,
    placeholders: Vec<(String, String)>,
}

impl Segment {
    fn new(text: &str) -> Self {
        let mut pieces = text.split('{');
        let prefix = pieces.next().unwrap_or_default().to_owned();
        let placeholders =
            pieces.map(|piece| piece.split_once('}').map(|(name, rest)| (name.into(), rest.into())));
        match placeholders.collect() {
            Some(placeholders) => Self { prefix, placeholders },
            None => Self { prefix: text.into(), placeholders: Vec::new() },
        }
    }

    /// A literal outranks any pattern, and a pattern with more literal text one with less.
    fn specificity(&self) -> usize {
        match self.placeholders.as_slice() {
            [] => usize::MAX,
            all => self.prefix.len() + all.iter().map(|(_, literal)| literal.len()).sum::<usize>(),
        }
    }

    fn capture<'a>(&'a self, text: &'a str, found: &mut Vec<(&'a str, &'a str)>) -> Option<()> {
        let mut rest = text.strip_prefix(&self.prefix)?;
        let Some(((last, suffix), others)) = self.placeholders.split_last() else {
            return rest.is_empty().then_some(());
        };
        for (name, literal) in others {
            let least = rest.chars().next()?.len_utf8();
            let end = least + rest[least..].find(literal)?;
            found.push((name, &rest[..end]));
            rest = &rest[end + literal.len()..];
        }
        found.push((last, rest.strip_suffix(suffix).filter(|value| !value.is_empty())?));
        Some(())
    }
}

impl PathTemplate {
    fn capture<'a>(&'a self, segments: &[&'a str]) -> Option<Vec<(&'a str, &'a str)>> {
        if segments.len() != self.segments.len() {
            return None;
        }
        let mut found = Vec::new();
        self.segments
            .iter()
            .zip(segments)
            .try_for_each(|(segment, text)| segment.capture(text, &mut found))?;
        Some(found)
    }

    fn specificity(&self) -> impl Iterator<Item = usize> {
        self.segments.iter().map(Segment::specificity)
    }
}

impl Routes {
    pub(crate) fn new(api: Api) -> Self {
        let templates = api.rows().map(|row| PathTemplate {
            method: row.method().into(),
            segments: row.path().split('/').skip(4).map(Segment::new).collect(),
            operation: OnceLock::new(),
        });
        Self(templates.collect())
    }

    /// The number and the placeholders' values of the most specific template that fits, judged from the left.
    pub(crate) fn best(&self, method: &str, segments: &[&str]) -> Option<(usize, Vec<(String, String)>)> {
        let (number, _, found) = (0..)
            .zip(&self.0)
            .filter(|(_, template)| template.method == method)
            .filter_map(|(number, template)| Some((number, template, template.capture(segments)?)))
            .min_by(|a, b| b.1.specificity().cmp(a.1.specificity()))?;
        Some((number, found.into_iter().map(|(name, value)| (name.into(), value.into())).collect()))
    }

    pub(crate) fn methods_of(&self, segments: &[&str]) -> Vec<&str> {
        self.0.iter().filter(|one| one.capture(segments).is_some()).map(|one| one.method.as_str()).collect()
    }

    pub(crate) fn slot(&self, number: usize) -> Option<&OnceLock<Option<Arc<Operation>>>> {
        self.0.get(number).map(|template| &template.operation)
    }
}

/// The names of a path template's placeholders.
pub(crate) fn placeholders(template: &str) -> impl Iterator<Item = String> {
    template.split('/').flat_map(|segment| Segment::new(segment).placeholders).map(|(name, _)| name)
}
