//! Prepares programs as people write them, and runs them on V8.

#![allow(clippy::unwrap_used)]

mod errors;
mod nesting;
mod run;
mod shapes;
