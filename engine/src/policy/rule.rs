//! One rule, and whether a request matches it.

use std::fmt;

use super::certainty::Certainty;
use super::glob::Glob;
use super::path::{Spellings, fold};
use super::request::{Facts, Request};
use super::verdict::Action;

/// A rule's conditions as they were written.
#[derive(Debug, Clone, Default)]
pub struct Matchers {
    /// A command of Salesforce's CLI. Such a rule never matches a request.
    pub command: Option<String>,
    /// A glob on the id between `/jobs/` and `/executions`. It makes the remaining keys void.
    pub job: Option<String>,
    /// A glob on the method.
    pub method: Option<String>,
    /// A glob on the whole path.
    pub path: Option<String>,
    /// A glob on the operation's id.
    pub operation_id: Option<String>,
    /// A glob on the API's id.
    pub api: Option<String>,
    /// Whether the request is a POST that only reads.
    pub read_only_search: Option<bool>,
}

/// A glob that can't be given its intended meaning.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RuleError {
    /// The rule's key.
    pub key: &'static str,
    /// Completes a sentence that starts with the key.
    pub problem: &'static str,
}

/// An action for the requests that match.
#[derive(Debug, Clone)]
pub struct Rule {
    pub(super) action: Action,
    pub(super) source: String,
    pub(super) written: Matchers,
    pub(super) destructive: Option<bool>,
    pub(super) job: Option<Glob>,
    pub(super) path: Option<Glob>,
    method: Option<Glob>,
    operation_id: Option<Glob>,
    api: Option<Glob>,
}

impl Rule {
    /// Compiles a rule. `source` says where it was written.
    pub fn new(action: Action, written: Matchers, source: impl Into<String>) -> Result<Self, RuleError> {
        let glob = |key, pattern: &Option<String>| {
            let pattern = pattern.as_deref().filter(|_| written.command.is_none());
            pattern.map(Glob::new).transpose().map_err(|problem| RuleError { key, problem })
        };
        Ok(Self {
            action,
            source: source.into(),
            destructive: None,
            job: glob("job", &written.job)?,
            path: glob("path", &written.path)?,
            method: glob("method", &written.method)?,
            operation_id: glob("operationId", &written.operation_id)?,
            api: glob("api", &written.api)?,
            written,
        })
    }

    /// Adds the key `destructive`: `Some(true)` matches only requests that destroy data, whatever their
    /// method, and `Some(false)` only the others.
    #[must_use]
    pub fn destructive(self, destructive: Option<bool>) -> Self {
        Self { destructive, ..self }
    }

    /// Whether the rule applies to a request whose operation goes by `names`. Doubt counts against the
    /// request: an `allow` needs a match that is certain, and the other actions one that is possible.
    pub(super) fn matches(&self, facts: &Facts<'_>, names: &[&str]) -> bool {
        let certainty = self.certainty(facts, names);
        match self.action {
            Action::Allow => certainty == Certainty::Certainly && facts.path.canonical().is_some(),
            Action::Confirm | Action::Block => certainty != Certainty::No,
        }
    }

    /// How sure it is that every condition holds.
    fn certainty(&self, facts: &Facts<'_>, names: &[&str]) -> Certainty {
        if self.written.command.is_some() {
            return Certainty::No;
        }
        if let Some(glob) = &self.job {
            return job_matches(glob, &facts.path);
        }
        let conditions = [
            self.names_match(&facts.request, names),
            self.path.as_ref().map(|glob| path_matches(glob, &facts.path)),
            self.written.read_only_search.map(|wanted| facts.searches().negated_if(!wanted)),
            self.destructive.map(|wanted| facts.destroys().negated_if(!wanted)),
        ];
        // A rule with no condition matches nothing.
        conditions.into_iter().flatten().min().unwrap_or(Certainty::No)
    }

    /// Whether there is a condition besides `command` and `job`.
    pub(super) fn has_request_matcher(&self) -> bool {
        [&self.method, &self.path, &self.operation_id, &self.api].iter().any(|glob| glob.is_some())
            || self.written.read_only_search.is_some()
            || self.destructive.is_some()
    }

    /// The conditions on the method, the API and the operation's names, if the rule has any of them.
    pub(super) fn names_match(&self, request: &Request<'_>, names: &[&str]) -> Option<Certainty> {
        let conditions = [
            self.method.as_ref().map(|glob| name_matches(glob, &[request.method])),
            self.api.as_ref().map(|glob| name_matches(glob, &[request.api])),
            self.operation_id.as_ref().map(|glob| name_matches(glob, names)),
        ];
        conditions.into_iter().flatten().min()
    }
}

/// `names` are all names of one thing. Their case never counts.
fn name_matches(glob: &Glob, names: &[&str]) -> Certainty {
    let matching = names.iter().filter(|name| glob.matches_loosely(&split(&fold(name)))).count();
    if !glob.negated {
        return Certainty::of(matching > 0, false);
    }
    // `!get*` possibly applies to an operation that has no name, or that has `getRole` and `readRole`.
    if names.is_empty() {
        return Certainty::Possibly;
    }
    Certainty::of(matching == 0, matching < names.len())
}

fn path_matches(glob: &Glob, path: &Spellings<'_>) -> Certainty {
    let certainly = path.canonical().is_some_and(|segments| glob.matches_exactly(&segments));
    let possibly = path.readings().iter().any(|reading| glob.matches_loosely(reading));
    Certainty::of(certainly, possibly).negated_if(glob.negated)
}

fn job_matches(glob: &Glob, path: &Spellings<'_>) -> Certainty {
    let possible_ids: Vec<_> = path.readings().iter().flat_map(|reading| job_ids(reading)).collect();
    // Even `!nightly` is only about jobs.
    if possible_ids.is_empty() {
        return Certainty::No;
    }
    let canonical = path.canonical().unwrap_or_default();
    let certainly = job_ids(&canonical).any(|id| glob.matches_exactly(&[id]));
    // An id that holds a `/` is one segment for `*`, and two for `a/b`.
    let possibly =
        possible_ids.iter().any(|id| glob.matches_loosely(&[id]) || glob.matches_loosely(&split(id)));
    Certainty::of(certainly, possibly).negated_if(glob.negated)
}

pub(super) fn split(path: &str) -> Vec<&str> {
    path.split('/').collect()
}

pub(super) fn job_ids<S: AsRef<str>>(path: &[S]) -> impl Iterator<Item = &str> {
    path.windows(3)
        .filter(|window| window[0].as_ref() == "jobs" && window[2].as_ref() == "executions")
        .map(|window| window[1].as_ref())
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Matchers { command, job, method, path, operation_id, api, read_only_search } = &self.written;
        let conditions = [
            ("command", command),
            ("job", job),
            ("method", method),
            ("path", path),
            ("operationId", operation_id),
            ("api", api),
            ("readOnlySearch", &read_only_search.map(|wanted| wanted.to_string())),
            ("destructive", &self.destructive.map(|wanted| wanted.to_string())),
        ];
        formatter.write_str(self.action.name())?;
        for (key, value) in conditions {
            if let Some(value) = value {
                write!(formatter, " {key}={}", value.escape_debug())?;
            }
        }
        Ok(())
    }
}
