//! One side of a policy: a level, and rules that come before it.

use serde::Serialize;

use super::path::Spellings;
use super::search::{is_read, is_search};
use super::{Action, Request, Rule, Verdict};

/// `NO_UPDATE` blocks a POST when a segment of its path begins with one of these.
const DISRUPTIVE_WORDS: [&str; 4] = ["reset", "stop", "restart", "operations"];

/// What is blocked when no rule matches, weakest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Nothing.
    None,
    /// DELETE.
    NoDelete,
    /// DELETE, and a POST that resets, stops or restarts.
    NoUpdate,
    /// Everything but GET, HEAD and OPTIONS.
    ReadOnly,
}

impl Level {
    /// Every level, weakest first.
    pub const ALL: [Self; 4] = [Self::None, Self::NoDelete, Self::NoUpdate, Self::ReadOnly];

    /// Reads a level's name in any case, with `-` or `_`.
    pub fn parse(text: &str) -> Option<Self> {
        let name = text.trim().replace('-', "_");
        Self::ALL.into_iter().find(|level| level.name().eq_ignore_ascii_case(&name))
    }

    /// The name that configuration uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "NONE",
            Self::NoDelete => "NO_DELETE",
            Self::NoUpdate => "NO_UPDATE",
            Self::ReadOnly => "READ_ONLY",
        }
    }

    fn blocks(self, request: &Request<'_>, path: &Spellings<'_>) -> bool {
        let disruptive = |segment: &String| DISRUPTIVE_WORDS.iter().any(|word| segment.starts_with(word));
        match (self, request.method) {
            (Self::None, _) => false,
            (Self::ReadOnly, _) => !is_read(request),
            (_, "DELETE") => true,
            (Self::NoUpdate, "POST") => path.readings().iter().flatten().any(disruptive),
            _ => false,
        }
    }
}

/// A side as `doctor` shows it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Side {
    /// Whose it is.
    pub name: String,
    /// The strictest stated level, or `unset`.
    pub level: String,
    /// Whether the level asks instead of blocking.
    pub confirm: bool,
    /// The variables and files that contribute.
    pub sources: Vec<String>,
    /// In the order in which they are tried.
    pub rules: Vec<String>,
}

/// What one side states, merged from its sources.
#[derive(Debug, Clone)]
pub struct Terms {
    name: String,
    rules_home: String,
    level: Option<(Level, String)>,
    confirm: bool,
    rules: Vec<Rule>,
    sources: Vec<String>,
}

impl Terms {
    /// A side that states nothing yet. Hints send people to `rules_home` to add a rule to it.
    pub fn new(name: impl Into<String>, rules_home: impl Into<String>) -> Self {
        let (name, rules_home) = (name.into(), rules_home.into());
        Self { name, rules_home, level: None, confirm: false, rules: Vec::new(), sources: Vec::new() }
    }

    /// Merges a source in: the strictest level, any `confirm`, and its rules after the earlier ones.
    pub fn add(&mut self, source: &str, level: Option<Level>, confirm: bool, rules: Vec<Rule>) {
        if level.is_none() && !confirm && rules.is_empty() {
            return;
        }
        if level > self.level().map(|(level, _)| level) {
            self.level = level.map(|level| (level, source.to_owned()));
        }
        self.confirm |= confirm;
        self.rules.extend(rules);
        self.sources.push(source.to_owned());
    }

    pub(super) fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    pub(super) fn level(&self) -> Option<(Level, &str)> {
        self.level.as_ref().map(|(level, source)| (*level, source.as_str()))
    }

    pub(super) fn rules(&self) -> &[Rule] {
        &self.rules
    }

    pub(super) fn sources(&self) -> &[String] {
        &self.sources
    }

    /// `None` when no rule matches and the level has no objection.
    pub(super) fn judge(&self, request: &Request<'_>, path: &Spellings<'_>) -> Option<Verdict> {
        let outcome = |action| match action {
            Action::Allow => "allowed",
            Action::Confirm => "held for confirmation",
            Action::Block => "blocked",
        };
        if let Some(rule) = self.deciding_rule(request, path) {
            let reason = format!("{} by the rule `{rule}` ({})", outcome(rule.action), rule.source);
            return Some(Verdict { action: rule.action, reason, hint: None });
        }
        let (level, source) = self.level().filter(|(level, _)| level.blocks(request, path))?;
        let action = if self.confirm { Action::Confirm } else { Action::Block };
        let reason = format!("{} by the safety level {} ({source})", outcome(action), level.name());
        Some(Verdict { action, reason, hint: Some(self.hint(level, request, path)) })
    }

    /// The first that matches. An odd spelling can match more rules than the request that the server sees,
    /// so there an earlier `confirm` doesn't hide a `block`.
    fn deciding_rule(&self, request: &Request<'_>, path: &Spellings<'_>) -> Option<&Rule> {
        let mut matching = self.rules.iter().filter(|rule| rule.matches(request, path));
        let first = matching.next()?;
        let doubtful = first.action == Action::Confirm && path.canonical().is_none();
        Some(matching.take_while(|_| doubtful).find(|rule| rule.action == Action::Block).unwrap_or(first))
    }

    fn hint(&self, level: Level, request: &Request<'_>, path: &Spellings<'_>) -> String {
        let home = &self.rules_home;
        if level == Level::ReadOnly && is_search(request) {
            format!(
                r#"This POST only searches. To allow searches, add {{"readOnlySearch": true, "action": "allow"}} to {home}."#
            )
        } else if path.canonical().is_none() {
            "No allow rule applies to a path with a needless escape, an empty segment, `;` or an encoded `/`."
                .to_owned()
        } else {
            format!("Whoever owns this policy can make an exception with an allow rule in {home}.")
        }
    }

    pub(super) fn describe(&self) -> Side {
        Side {
            name: self.name.clone(),
            level: self.level().map_or("unset", |(level, _)| level.name()).to_owned(),
            confirm: self.confirm,
            sources: self.sources.clone(),
            rules: self.rules.iter().map(Rule::to_string).collect(),
        }
    }
}
