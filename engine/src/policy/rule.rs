//! One rule, and whether a request matches it.

use std::fmt;

use super::glob::Glob;
use super::path::{Spellings, fold};
use super::search::{is_search, may_be_search};
use super::{Action, Request};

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
    /// Whether the request is in the table of searches.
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
            job: glob("job", &written.job)?,
            path: glob("path", &written.path)?,
            method: glob("method", &written.method)?,
            operation_id: glob("operationId", &written.operation_id)?,
            api: glob("api", &written.api)?,
            written,
        })
    }

    /// Doubt about a path's meaning always counts against the request: an `allow` needs a match that is
    /// certain, and the other actions one that is possible.
    pub(super) fn matches(&self, request: &Request<'_>, path: &Spellings<'_>) -> bool {
        let canonical = path.canonical();
        let permits = self.action == Action::Allow;
        if self.written.command.is_some() || (permits && canonical.is_none()) {
            return false;
        }
        let holds = |negated: bool, certainly: &dyn Fn() -> bool, possibly: &dyn Fn() -> bool| {
            negated != if permits == negated { possibly() } else { certainly() }
        };
        if let Some(glob) = &self.job {
            let possible_ids: Vec<_> = path.readings().iter().flat_map(|reading| job_ids(reading)).collect();
            let certainly =
                || canonical.iter().flat_map(|path| job_ids(path)).any(|id| glob.matches_exactly(&[id]));
            let possibly = || {
                let named = |id: &&str| glob.matches_loosely(&[id]) || glob.matches_loosely(&split(id));
                possible_ids.iter().any(named)
            };
            return !possible_ids.is_empty() && holds(glob.negated, &certainly, &possibly);
        }
        self.has_request_matcher()
            && self.matches_names(request)
            && self
                .written
                .read_only_search
                .is_none_or(|wanted| holds(!wanted, &|| is_search(request), &|| may_be_search(request, path)))
            && self.path.as_ref().is_none_or(|glob| {
                let certainly = || canonical.as_ref().is_some_and(|path| glob.matches_exactly(path));
                let possibly = || path.readings().iter().any(|reading| glob.matches_loosely(reading));
                holds(glob.negated, &certainly, &possibly)
            })
    }

    /// Whether there is a condition besides `command` and `job`.
    pub(super) fn has_request_matcher(&self) -> bool {
        [&self.method, &self.path, &self.operation_id, &self.api].iter().any(|glob| glob.is_some())
            || self.written.read_only_search.is_some()
    }

    /// The conditions on method, API and operation id, where case never counts.
    pub(super) fn matches_names(&self, request: &Request<'_>) -> bool {
        let holds = |glob: &Option<Glob>, name: Option<&str>| match (glob, name) {
            (None, _) => true,
            (Some(glob), Some(name)) => glob.negated != glob.matches_loosely(&split(&fold(name))),
            (Some(glob), None) => glob.negated && self.action != Action::Allow,
        };
        holds(&self.method, Some(request.method))
            && holds(&self.api, Some(request.api))
            && holds(&self.operation_id, request.operation_id)
    }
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
        let search = read_only_search.map(|wanted| wanted.to_string());
        formatter.write_str(self.action.name())?;
        let keys = ["command", "job", "method", "path", "operationId", "api", "readOnlySearch"];
        for (key, value) in keys.into_iter().zip([command, job, method, path, operation_id, api, &search]) {
            if let Some(value) = value {
                write!(formatter, " {key}={}", value.escape_debug())?;
            }
        }
        Ok(())
    }
}
