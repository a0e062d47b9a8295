//! What the server keeps of applies. Nearly all of it is in the store, so that any replica can take the answer
//! to another's question, and report on or stop another's apply.

mod notes;
pub mod progress;
pub mod question;
pub mod running;
pub mod status;
