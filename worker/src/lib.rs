//! The confined child that runs one program on V8, and the fork server that starts such children.

mod boot;
pub mod confinement;
mod contracts;
mod event_loop;
mod hooks;
mod host;
mod link;
mod memory;
mod natives;
mod outcome;
mod program;
mod rejections;
mod server;
mod strings;
mod timers;
mod warm_up;
mod web;
mod worker;

pub use scapi_protocol::control::SERVER_ARGUMENT;
pub use server::serve;
