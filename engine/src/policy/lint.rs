//! Finds rules that match no known operation, and their likely fix.

use std::collections::BTreeSet;

use super::rule::{job_ids, split};
use super::{Action, Matchers, Request, Rule, is_search};

/// How many typing errors a suggestion may correct in one word.
const MAX_EDITS: usize = 2;

pub(super) fn check(rule: &Rule, operations: &[Request<'_>]) -> Option<String> {
    let warning = |problem: &str| Some(format!("The rule `{rule}` ({}) {problem}", rule.source));
    if rule.written.command.is_some() {
        return None;
    } else if rule.job.is_some() && rule.has_request_matcher() {
        return warning("applies to every request for that job: `job` makes the other keys void.");
    } else if rule.job.is_none() && !rule.has_request_matcher() {
        return warning(
            "has no condition, so it matches nothing. To match everything, add \"path\": \"**\".",
        );
    } else if fits(rule, operations, false) {
        return None;
    }
    let works = |fixed: &Matchers| {
        Rule::new(rule.action, fixed.clone(), "").is_ok_and(|rule| fits(&rule, operations, false))
    };
    match fixes(&rule.written, operations).into_iter().find(|(_, fixed)| works(fixed)) {
        Some((fix, _)) => {
            warning(&format!("matches no known operation. Did you mean `{}`?", fix.escape_debug()))
        }
        None if fits(rule, operations, true) => None,
        None => warning("matches no known operation. `scapi-run spec search` shows methods, paths and ids."),
    }
}

fn fits(rule: &Rule, operations: &[Request<'_>], bare_id: bool) -> bool {
    operations.iter().any(|operation| {
        let template = split(operation.path);
        if rule.job.is_some() {
            return job_ids(&template).next().is_some();
        }
        let exact_case = rule.action == Action::Allow;
        rule.matches_names(operation)
            && rule.written.read_only_search.is_none_or(|wanted| wanted == is_search(operation))
            && rule.path.as_ref().is_none_or(|glob| glob.negated || glob.fits(&template, exact_case, bare_id))
    })
}

/// Each likely new value for one key, and the conditions with it in place.
fn fixes(written: &Matchers, operations: &[Request<'_>]) -> Vec<(String, Matchers)> {
    let mut fixes = Vec::new();
    let mut suggest = |key: fn(&mut Matchers) -> &mut Option<String>, value: String| {
        let mut fixed = written.clone();
        *key(&mut fixed) = Some(value.clone());
        fixes.push((value, fixed));
    };
    if let Some(path) = &written.path {
        let words = operations.iter().flat_map(|operation| split(operation.path)).collect();
        for path in [path.clone(), respell(path, &words)] {
            let tail = path.trim_start_matches(['*', '/']);
            let anywhere = if tail.is_empty() { "**".to_owned() } else { format!("**/{tail}") };
            for candidate in [path.clone(), anywhere.clone(), format!("{path}/**"), format!("{anywhere}/**")]
            {
                suggest(|matchers| &mut matchers.path, candidate);
            }
        }
    }
    if let Some(api) = &written.api {
        let api = respell(api, &operations.iter().flat_map(|operation| split(operation.api)).collect());
        for candidate in [api.clone(), format!("{api}/**"), format!("*/{api}/*")] {
            suggest(|matchers| &mut matchers.api, candidate);
        }
    }
    if let Some(id) = &written.operation_id {
        let ids = operations.iter().filter_map(|operation| operation.operation_id).collect();
        suggest(|matchers| &mut matchers.operation_id, respell(id.rsplit('/').next().unwrap_or(id), &ids));
    }
    if let Some(method) = &written.method {
        let methods = operations.iter().map(|operation| operation.method).collect();
        suggest(|matchers| &mut matchers.method, respell(method, &methods));
        suggest(
            |matchers| &mut matchers.method,
            format!("{{{}}}", method.replace('|', ",").replace(' ', "")),
        );
    }
    fixes
}

/// Replaces each segment that is nearly a known word with that word.
fn respell(pattern: &str, words: &BTreeSet<&str>) -> String {
    let nearest = |segment: &str| {
        let distance = |word: &str| strsim::osa_distance(&word.to_lowercase(), &segment.to_lowercase());
        let near = |edits: usize| edits <= MAX_EDITS.min(segment.len() / 3) && !segment.contains('*');
        let word = words.iter().map(|word| (distance(word), *word)).min().filter(|(edits, _)| near(*edits));
        word.map_or(segment, |(_, word)| word).to_owned()
    };
    pattern.split('/').map(nearest).collect::<Vec<_>>().join("/")
}
