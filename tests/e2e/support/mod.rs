//! What the tests share.

mod checks;
mod client;
mod http;
pub mod node;
mod pipe;
mod process;
#[cfg(target_os = "linux")]
#[path = "../../../worker/tests/worker/root.rs"]
mod root;
#[path = "../../skip.rs"]
mod skip;
mod terminal;
mod world;

pub use checks::{assert_fails, statuses};
pub use client::{Client, EVERY_WAY, Era, Transport, envelope, execution, initialize, is_reply};
pub use http::{HttpServer, RUNTIME, TOKENS, http_client};
pub use pipe::full_pipe;
pub use process::{PATIENCE, Process, descendants, eventually, is_alive, memory_kib};
#[cfg(target_os = "linux")]
pub use root::skip_without_root;
pub use skip::shared_contracts;
pub use skip::skip;
pub use terminal::Terminal;
pub use world::{Finished, World, finish, system_tool};
