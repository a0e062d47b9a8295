//! Reusable programs: the built-in ones, and those that the user saved.

mod builtin;
mod input;
mod search;
mod snippet;
mod store;

pub use self::search::Listing;
pub use self::snippet::{Effect, Snippet};
pub use self::store::Snippets;
