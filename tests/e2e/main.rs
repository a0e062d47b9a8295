//! End-to-end tests: the real executable, real V8, and the simulated tenant over HTTP on loopback.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod authentication;
mod configuration;
mod contracts;
mod mcp;
mod programs;
mod requests;
mod runner;
mod safety;
mod snippets;
mod support;
