//! What the tests share.

mod checks;
mod client;
mod http;
pub mod node;
mod process;
mod terminal;
mod world;

pub use checks::{assert_fails, statuses};
pub use client::{Client, EVERY_WAY, Era, Transport, envelope, execution, initialize, is_reply};
pub use http::{HttpServer, RUNTIME, TOKENS, http_client};
pub use process::{PATIENCE, Process, descendants, eventually, is_alive};
pub use terminal::Terminal;
pub use world::{Finished, World, finish, shared_contracts, system_tool};
