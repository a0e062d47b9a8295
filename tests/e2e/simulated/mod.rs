//! `--demo` and `demo`.
