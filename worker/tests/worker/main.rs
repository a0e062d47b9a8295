//! The worker as its parent sees it: a real fork server, real V8 and frames on a socket.

#![expect(clippy::unwrap_used, reason = "a test's helpers fail by panicking, as the test does")]

mod bridge;
#[cfg(target_os = "linux")]
mod confinement;
mod date_windows;
mod outcomes;
mod paginate;
#[cfg(target_os = "linux")]
mod root;
mod server;
#[path = "../../../tests/skip.rs"]
mod skip;
mod snippets;
mod spec;
mod support;

#[cfg(target_os = "linux")]
use skip::skip;
