//! What the first release offered and stored, which every later one keeps. That release's executable wrote
//! the files in `fixtures/`, so never edit or regenerate them. The engine's tests hold its error codes.

mod interface;
mod stored;
