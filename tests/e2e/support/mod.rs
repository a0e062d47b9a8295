//! What the tests share.

mod checks;
pub mod node;
mod terminal;
mod world;

pub use checks::{assert_fails, statuses};
pub use terminal::Terminal;
pub use world::{Finished, World, finish, shared_contracts};
