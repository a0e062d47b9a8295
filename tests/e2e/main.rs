//! End-to-end tests: the real executable, real V8, and the simulated tenant over HTTP on loopback.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod configuration;
mod mcp;
mod snippets;
mod programs;
mod support;
