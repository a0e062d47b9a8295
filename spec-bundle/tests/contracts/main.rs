//! The crate's tests, through its public API.

#![expect(clippy::unwrap_used, reason = "a test's helpers should fail loudly")]

mod annotations;
mod behaviour;
mod bundle;
mod declarations;
mod image;
mod loading;
mod published;
mod routing;
mod search;
#[path = "../../../tests/skip.rs"]
mod skip;
mod support;
mod unknown_fields;
mod view;
