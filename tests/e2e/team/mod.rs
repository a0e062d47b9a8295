//! A team server: callers, roles and OAuth.
