//! What past runs did: one file of JSON lines for each, private to the user.
//!
//! A write's intent is on the disk before the write is sent. Everything else is written by a thread
//! of its own, which no run waits for.

mod file;
mod folder;
mod mask;
mod read;
mod record;
mod status;
mod writer;

pub use self::read::{History, Transcript};
pub use self::record::{Call, End, Start, VERSION};
pub use self::status::{CallKind, CallStatus, Decision, WriteCounts, WriteFate};
pub(crate) use self::writer::{Journal, RunJournal};
