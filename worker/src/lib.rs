//! The confined child that runs one program on V8.
