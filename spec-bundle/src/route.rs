//! Matches a request's method and path to an operation.

use std::sync::{Arc, OnceLock};

use crate::image::Api;
use crate::{Catalog, Operation, suggest};

/// A matched request.
#[derive(Clone, Debug)]
pub struct Route {
    /// The operation that the service will run.
    pub operation: Arc<Operation>,
    /// Each placeholder's name and its text in the path, still percent-encoded.
    pub path_parameters: Vec<(String, String)>,
}

/// Why no operation was found, in words for the program's author.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct NotFound {
    /// Which way it failed.
    pub kind: NotFoundKind,
    /// What was asked for.
    pub message: String,
    /// What to try instead.
    pub hint: Option<String>,
}

/// The ways in which a look-up fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotFoundKind {
    /// No such path, method or operation id.
    Path,
    /// The standard API that was named has no contract here.
    ApiNotLoaded,
    /// The Custom API that was named has no contract here.
    CustomApiNotLoaded,
    /// Several APIs have that operation id.
    Ambiguous,
}

/// The path templates of one API, in the order of its operations.
pub(crate) struct Routes(Vec<Template>);

struct Template {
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

impl Template {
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
        let templates = api.rows().map(|row| Template {
            method: row.method().into(),
            segments: row.path().split('/').skip(4).map(Segment::new).collect(),
            operation: OnceLock::new(),
        });
        Self(templates.collect())
    }

    pub(crate) fn slot(&self, number: usize) -> Option<&OnceLock<Option<Arc<Operation>>>> {
        self.0.get(number).map(|template| &template.operation)
    }
}

/// The names of a path template's placeholders.
pub(crate) fn placeholders(template: &str) -> impl Iterator<Item = String> {
    template.split('/').flat_map(|segment| Segment::new(segment).placeholders).map(|(name, _)| name)
}

impl Catalog {
    /// Finds the operation for an upper-case method and a full, percent-encoded path. Among the
    /// templates that have the method, the most specific wins, judged from the left.
    pub fn route(&self, method: &str, path: &str) -> Result<Route, NotFound> {
        let (id, rest) = split_api(path);
        let Some(api) = self.read().find(id) else {
            return Err(suggest::unknown_api(self, method, path, id));
        };
        let segments: Vec<&str> = rest.split('/').skip(1).collect();
        let templates = &self.routes(api).0;
        let best = (0..)
            .zip(templates)
            .filter(|(_, template)| template.method == method)
            .filter_map(|(number, template)| Some((number, template, template.capture(&segments)?)))
            .min_by(|a, b| b.1.specificity().cmp(a.1.specificity()));
        let route = best.and_then(|(number, _, found)| {
            let path_parameters =
                found.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
            Some(Route { operation: self.operation_at(api, number)?, path_parameters })
        });
        route.ok_or_else(|| {
            let fitting = templates.iter().filter(|template| template.capture(&segments).is_some());
            suggest::unknown_path(
                self,
                method,
                path,
                fitting.map(|template| template.method.as_str()).collect(),
            )
        })
    }
}

/// A path's first three segments, and the rest.
fn split_api(path: &str) -> (&str, &str) {
    let Some(path) = path.strip_prefix('/') else { return ("", path) };
    path.split_at(path.match_indices('/').nth(2).map_or(path.len(), |(index, _)| index))
}
