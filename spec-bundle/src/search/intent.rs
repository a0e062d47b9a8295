//! What a task wants done, and how well an operation's action suits that.

use crate::image::action::Action::{self, Create, Delete, List, Read, Update};

/// How many words may come before a verb that still leads the task.
const LEADING_WORDS: usize = 1;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Intent {
    /// No verb, as in "orders from last week", which is mostly a question.
    Unstated,
    /// "The sale should end on Sunday", or a verb that we don't know, which more likely changes something than reads it.
    SomeChange,
    /// A verb deep in the sentence, which may not be what is asked.
    Hinted(Action),
    Stated(Action),
}

impl Intent {
    /// The intent after a verb that has `words_before` meaningful words before it.
    pub(super) fn with(self, action: Action, words_before: usize) -> Self {
        match self {
            Self::Unstated if words_before <= LEADING_WORDS => Self::Stated(action),
            Self::Unstated => Self::Hinted(action),
            // In "take a product offline" the last word says which change.
            Self::SomeChange if !matches!(action, Read | List) => Self::Hinted(action),
            decided => decided,
        }
    }

    /// A factor for the score, up to 1. `is_plural` tells "show the catalogs" from "show the catalog".
    pub(super) fn fit(self, action: Action, is_plural: bool) -> f32 {
        match (self, action) {
            (Self::Stated(Read), List) if is_plural => 1.0,
            (Self::Stated(Read), Read) if is_plural => 0.85,
            (Self::Stated(Read), List) => 0.85,
            (Self::Stated(wanted) | Self::Hinted(wanted), _) if wanted == action => 1.0,
            (Self::Hinted(_), _) => 0.75,
            (Self::Unstated, List) => 0.95,
            (Self::Unstated, Read) => 0.9,
            (Self::Unstated, _) => 0.8,
            (Self::SomeChange, Update | Create) => 1.0,
            (Self::SomeChange, _) => 0.7,
            (Self::Stated(List), Read) | (Self::Stated(Create), Update) => 0.7,
            (Self::Stated(Update), Create | Delete) | (Self::Stated(Delete), Update | Create) => 0.6,
            (Self::Stated(_), _) => 0.45,
        }
    }
}
