//! The compiled form of contracts. The build script includes this module too, so it uses nothing else of the crate.

pub mod action;
pub mod annotation;
pub mod auth;
mod compile;
pub mod document;
mod facts;
mod layout;
pub mod operation;
pub mod table;
pub mod template;
pub mod terms;
pub mod words;

pub use compile::{Compiled, compile};
pub use layout::*;
