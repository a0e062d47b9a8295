//! Explains a failed look-up, and finds what was probably meant.

use std::collections::BTreeMap;

use crate::catalog::Catalog;
use crate::image::document::{METHODS, split_version};
use crate::image::words;

const MAX_SUGGESTIONS: usize = 3;
/// Longer than any real path or id. It bounds the message and the work of comparing.
const MAX_EXCERPT_CHARS: usize = 300;
const MAX_SEGMENTS: usize = 16;

const SYNC_HINT: &str = "If your tenant has this API, run `scapi-run spec sync` to fetch its contract.";
const CUSTOM_HINT: &str = "Run `scapi-run spec sync`, name its file with --scapi-schemas, or first read \
    GET /dx/scapi-schemas/v1/organizations/{organizationId}/schemas/";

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

/// The start of a user's text, safe to print.
pub(crate) fn excerpt(text: &str) -> String {
    let mut chars = text.chars().map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c });
    let start: String = chars.by_ref().take(MAX_EXCERPT_CHARS).collect();
    if chars.next().is_some() { start + "…" } else { start }
}

pub(crate) fn unknown_api(catalog: &Catalog, method: &str, path: &str, id: &str) -> NotFound {
    let is_version =
        |text: &str| text.strip_prefix('v').is_some_and(|rest| rest.starts_with(char::is_numeric));
    let names_api = id.split('/').nth(2).is_some_and(|third| is_version(third) || id.starts_with("custom/"));
    match names_api {
        true => not_loaded(catalog, id),
        false => unknown_path(catalog, method, path, Vec::new()),
    }
}

/// `id` may lack its version.
fn not_loaded(catalog: &Catalog, id: &str) -> NotFound {
    let id = excerpt(id);
    let unversioned = |id: &str| id.split('/').take(2).collect::<Vec<_>>().join("/").to_lowercase();
    let name = unversioned(&id);
    let near = nearest(catalog.api_ids().into_iter().filter_map(|loaded| {
        let other = unversioned(&loaded);
        let same_name = other.split('/').nth(1) == name.split('/').nth(1);
        let edits = strsim::damerau_levenshtein(&name, &other);
        (edits <= 2 || same_name).then_some((edits as f64, loaded))
    }));
    let near = if near.is_empty() { String::new() } else { format!("Did you mean {}? ", near.join(" or ")) };
    let (kind, hint) = match id.starts_with("custom/") {
        true => (NotFoundKind::CustomApiNotLoaded, format!("{near}{CUSTOM_HINT}{id} in the program.")),
        false => (NotFoundKind::ApiNotLoaded, format!("{near}{SYNC_HINT}")),
    };
    NotFound { kind, message: format!("No contract is loaded for the API {id}."), hint: Some(hint) }
}

/// `methods` are those that the path does have.
pub(crate) fn unknown_path(catalog: &Catalog, method: &str, path: &str, methods: Vec<&str>) -> NotFound {
    let (method, path) = (excerpt(method), excerpt(path));
    let hint = if methods.is_empty() {
        match nearest_paths(catalog, &method, &path).as_slice() {
            [] => "Find the operation with spec.search() or `scapi-run spec search`.".into(),
            paths => format!("The nearest paths are: {}.", paths.join("; ")),
        }
    } else {
        format!("This path has {}.", list_methods(&methods))
    };
    NotFound {
        kind: NotFoundKind::Path,
        message: format!("No operation matches {method} {path}."),
        hint: Some(hint),
    }
}

fn list_methods(methods: &[&str]) -> String {
    let all = METHODS.map(str::to_uppercase);
    all.into_iter().filter(|method| methods.contains(&method.as_str())).collect::<Vec<_>>().join(", ")
}

fn nearest_paths(catalog: &Catalog, method: &str, path: &str) -> Vec<String> {
    let mut templates: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for row in catalog.read().apis().flat_map(|api| api.rows()) {
        templates.entry(row.path()).or_default().push(row.method());
    }
    let asked = segments(path);
    nearest(templates.into_iter().filter_map(|(template, methods)| {
        let known = segments(template);
        let is_related = known.iter().any(|known| asked.iter().any(|asked| likeness(asked, known) > 0.0));
        let penalty = if methods.contains(&method) { 0.0 } else { 0.25 };
        is_related.then(|| {
            (path_distance(&asked, &known) + penalty, format!("{template} ({})", list_methods(&methods)))
        })
    }))
}

/// In lower case, without the organization, which every path has and which is often forgotten.
fn segments(path: &str) -> Vec<String> {
    let mut all: Vec<_> =
        path.split('/').filter(|text| !text.is_empty()).take(MAX_SEGMENTS).map(str::to_lowercase).collect();
    if let Some(start) = all.iter().position(|segment| segment == "organizations") {
        all.drain(start..all.len().min(start + 2));
    }
    all
}

/// From 0 for unrelated names to 1 for the same.
fn likeness(asked: &str, known: &str) -> f64 {
    if asked == known {
        return 1.0;
    }
    if known.starts_with('{') || asked.len() > 2 * known.len() + 8 {
        return 0.0;
    }
    let spelling = strsim::normalized_damerau_levenshtein(asked, known);
    let shares_word = known.split('-').any(|word| word.len() > 3 && asked.contains(word));
    if spelling >= 0.6 { spelling } else { 0.5 * f64::from(shares_word) }
}

/// An edit distance over whole segments, in which a placeholder takes any text at a small cost.
fn path_distance(asked: &[String], known: &[String]) -> f64 {
    let mut costs: Vec<f64> = (0..=known.len()).map(|count| count as f64).collect();
    for asked in asked {
        let mut diagonal = costs[0];
        costs[0] += 1.0;
        for (index, known) in known.iter().enumerate() {
            let change = if known.starts_with('{') { 0.6 } else { 1.5 * (1.0 - likeness(asked, known)) };
            let cost = (diagonal + change).min(costs[index] + 1.0).min(costs[index + 1] + 1.0);
            diagonal = std::mem::replace(&mut costs[index + 1], cost);
        }
    }
    costs[known.len()]
}

pub(crate) fn unknown_operation(catalog: &Catalog, id: &str) -> NotFound {
    let id = excerpt(id);
    let (scope, name) = id.rsplit_once('/').unwrap_or(("", &id));
    let is_in_scope = |api: &str| api == scope || split_version(api).0 == scope;
    let names_api = matches!(scope.split('/').count(), 2 | 3) && !scope.starts_with('/');
    if names_api && !catalog.read().apis().any(|api| is_in_scope(api.id())) {
        return not_loaded(catalog, scope);
    }
    let stems = |name: &str| -> Vec<String> {
        words::split_identifiers(name).iter().map(|word| words::stem(word)).collect()
    };
    let (lower_name, asked) = (name.to_lowercase(), stems(name));
    let near = nearest(catalog.operations().iter().filter(|operation| !operation.superseded).filter_map(
        |operation| {
            let known = operation.operation_id.as_deref()?;
            let spelling = strsim::normalized_damerau_levenshtein(&lower_name, &known.to_lowercase());
            let known = stems(known);
            let shared = known.iter().filter(|word| asked.contains(word)).count();
            let likeness = spelling.max(2.0 * shared as f64 / (known.len() + asked.len()).max(1) as f64);
            let bonus = if is_in_scope(&operation.api) { 0.25 } else { 0.0 };
            (likeness >= 0.5).then(|| (-likeness - spelling / 4.0 - bonus, operation.call_id()))
        },
    ));
    let hint = match near.as_slice() {
        [] => "Find its id with spec.search() or `scapi-run spec search`.".into(),
        ids => format!("The nearest ids are: {}.", ids.join(", ")),
    };
    NotFound { kind: NotFoundKind::Path, message: format!("No operation has the id {id}."), hint: Some(hint) }
}

/// Up to five loaded ids that share a word with `filter`.
pub(crate) fn related_apis(catalog: &Catalog, filter: &str) -> Vec<String> {
    let words = |text: &str| -> Vec<String> {
        text.split(['/', '-']).filter(|word| word.len() >= 3).map(str::to_lowercase).collect()
    };
    let asked = words(&excerpt(filter));
    let are_alike =
        |a: &str, b: &str| a.contains(b) || b.contains(a) || (a.len() > 4 && strsim::osa_distance(a, b) == 1);
    let is_related =
        |id: &String| words(id).iter().any(|known| asked.iter().any(|asked| are_alike(asked, known)));
    catalog.api_ids().into_iter().filter(is_related).take(5).collect()
}

fn nearest(distances: impl Iterator<Item = (f64, String)>) -> Vec<String> {
    let mut distances: Vec<_> = distances.collect();
    distances.sort_by(|a, b| a.0.total_cmp(&b.0));
    distances.into_iter().take(MAX_SUGGESTIONS).map(|(_, text)| text).collect()
}
