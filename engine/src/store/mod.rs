//! Where the journal, plans, change records and snippets are kept.

mod file_store;
mod interface;
mod locked_file;
mod retention;

pub use self::file_store::FileStore;
pub use self::interface::{Collection, Log, Store, StoreError, Stored};
pub use self::retention::{Pruned, prune};
