//! What a policy decides.

use serde::{Deserialize, Serialize};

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

impl Verdict {
    /// `cause` completes "blocked by ...".
    pub(super) fn new(action: Action, cause: &str, hint: Option<String>) -> Self {
        let outcome = match action {
            Action::Allow => "allowed",
            Action::Confirm => "held for confirmation",
            Action::Block => "blocked",
        };
        Self { action, reason: format!("{outcome} by {cause}"), hint }
    }

    /// The first of the strictest.
    pub(super) fn strictest(verdicts: impl IntoIterator<Item = Self>) -> Option<Self> {
        verdicts.into_iter().min_by_key(|verdict| std::cmp::Reverse(verdict.action))
    }
}
