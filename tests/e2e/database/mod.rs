//! The journal, plans and snippets in PostgreSQL. `journal/store.rs` holds it to what every store must do.

mod caller;
mod commands;
mod connecting;
mod locks;
mod products;
mod replicas;
mod server;
mod throughput;

pub use self::server::Database;
