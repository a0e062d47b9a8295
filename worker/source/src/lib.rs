//! Turns a program, as it was written, into a script for V8.
