//! What the tests share.

pub mod node;
mod world;

pub use world::{Finished, World, finish, shared_contracts};
