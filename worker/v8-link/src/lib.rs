//! Supplies V8 to the linker.
