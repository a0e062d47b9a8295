//! Keeps secrets out of whatever leaves the parent: those that we hold, and those known by name.

mod held;
pub(crate) mod named;

pub(crate) use self::held::{REDACTED, Scrubber, Vault, form_encode, json_escaped};
