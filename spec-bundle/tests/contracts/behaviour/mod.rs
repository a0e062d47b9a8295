//! What each operation does.

mod access;
mod support;
mod table;
