//! Decides whether a request is sent, confirmed first or blocked.
//!
//! A policy has sides: the user's, the project's, and any that a tool call may not shed. Each side
//! judges alone and the strictest verdict wins, so no side can loosen another.

mod glob;
mod lint;
mod path;
mod rule;
mod search;
mod side;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::path::Spellings;
pub use self::rule::{Matchers, Rule, RuleError};
pub use self::search::{is_search, is_write};
pub use self::side::{Level, Side, Terms};

/// A request as it would be sent.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    /// In upper case.
    pub method: &'a str,
    /// Percent-encoded, with no query.
    pub path: &'a str,
    /// The API's id, such as `product/products/v1`.
    pub api: &'a str,
    /// The contract's name for the operation.
    pub operation_id: Option<&'a str>,
}

/// What happens to a request, mildest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// It is sent.
    Allow,
    /// It is sent if a person approves.
    Confirm,
    /// It is refused.
    Block,
}

impl Action {
    /// The action as a rule spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Confirm => "confirm",
            Self::Block => "block",
        }
    }
}

/// An action and its grounds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Verdict {
    /// What happens.
    pub action: Action,
    /// The level or rule that decided, and its source. It completes "The request is ...".
    pub reason: String,
    /// The way out, if there is one.
    pub hint: Option<String>,
}

/// Everything that judges the requests of one run. The default allows all.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    sides: Vec<Arc<Terms>>,
    read_only: bool,
    production: bool,
    /// These only restrict: a level stated in one doesn't replace this policy's production default.
    retained: Vec<Policy>,
}

impl Policy {
    /// A policy of these sides, less the ones that state nothing.
    pub fn new(sides: impl IntoIterator<Item = Terms>) -> Self {
        let sides = sides.into_iter().filter(|terms| !terms.is_empty()).map(Arc::new).collect();
        Self { sides, ..Self::default() }
    }

    /// Refuses every write, whatever the sides allow.
    #[must_use]
    pub fn read_only(self, read_only: bool) -> Self {
        Self { read_only, ..self }
    }

    /// Says whether the target is a production tenant, where writes need confirmation by default.
    #[must_use]
    pub fn production(self, production: bool) -> Self {
        Self { production, ..self }
    }

    /// Keeps `other` in force as well.
    #[must_use]
    pub fn retaining(mut self, other: Self) -> Self {
        self.retained.push(other);
        self
    }

    /// The strictest verdict of all sides.
    pub fn judge(&self, request: &Request<'_>) -> Verdict {
        self.judge_spellings(request, &Spellings::of(request.path)).unwrap_or_else(|| Verdict {
            action: Action::Allow,
            reason: "allowed: no level or rule restricts it".to_owned(),
            hint: None,
        })
    }

    fn judge_spellings(&self, request: &Request<'_>, path: &Spellings<'_>) -> Option<Verdict> {
        if self.read_only && is_write(request) {
            return Some(Verdict {
                action: Action::Block,
                reason: "blocked by --read-only".to_owned(),
                hint: Some("Reads and searches pass. No rule makes an exception to --read-only.".to_owned()),
            });
        }
        let mut verdicts: Vec<_> = self.sides.iter().filter_map(|side| side.judge(request, path)).collect();
        if verdicts.is_empty() && self.has_production_default() && is_write(request) {
            verdicts.push(Verdict {
                action: Action::Confirm,
                reason: "held for confirmation by the default for writes to a production tenant".to_owned(),
                hint: Some(
                    "Any stated safety level replaces this default: see SFCC_SAFETY_LEVEL.".to_owned(),
                ),
            });
        }
        verdicts.extend(self.retained.iter().filter_map(|policy| policy.judge_spellings(request, path)));
        verdicts.into_iter().reduce(|kept, next| if next.action > kept.action { next } else { kept })
    }

    fn has_production_default(&self) -> bool {
        self.production && self.sides.iter().all(|side| side.level().is_none())
    }

    /// This policy and all that it retains.
    fn parts(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.retained.iter().flat_map(Self::parts)).collect()
    }

    /// Every side once, though the user's is part of a retained policy too.
    fn all_sides(&self) -> Vec<&Terms> {
        let mut sides: Vec<&Terms> = Vec::new();
        for side in self.parts().into_iter().flat_map(|policy| &policy.sides) {
            if !sides.iter().any(|listed| listed.sources() == side.sources()) {
                sides.push(side);
            }
        }
        sides
    }

    /// What is in force, for people. Empty when nothing restricts a request.
    pub fn describe(&self) -> Vec<Side> {
        let built_in = |name: &str, confirm, source: &str| Side {
            name: name.to_owned(),
            level: Level::ReadOnly.name().to_owned(),
            confirm,
            sources: vec![source.to_owned()],
            rules: vec!["allow readOnlySearch=true".to_owned()],
        };
        let flag = self.read_only.then(|| built_in("read-only", false, "--read-only"));
        let default = (self.parts().into_iter().any(Self::has_production_default))
            .then(|| built_in("production default", true, "a production tenant with no stated level"));
        flag.into_iter().chain(self.all_sides().into_iter().map(Terms::describe)).chain(default).collect()
    }

    /// Whether [`Policy::warnings`] has anything to check.
    pub fn has_rules(&self) -> bool {
        self.all_sides().iter().any(|side| !side.rules().is_empty())
    }

    /// Rules that don't do what they seem to. The paths of `operations` are templates.
    pub fn warnings(&self, operations: &[Request<'_>]) -> Vec<String> {
        let rules = self.all_sides().into_iter().flat_map(Terms::rules);
        rules.filter_map(|rule| lint::check(rule, operations)).collect()
    }

    /// Levels that don't do what they seem to.
    pub fn notes(&self) -> Vec<String> {
        let levels = self.all_sides().into_iter().filter_map(Terms::level);
        levels
            .filter(|(level, _)| *level == Level::NoUpdate)
            .map(|(_, source)| {
                format!("NO_UPDATE ({source}) lets PUT and PATCH through. To stop updates, use READ_ONLY.")
            })
            .collect()
    }
}
