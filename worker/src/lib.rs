//! The confined child that runs one program on V8, and the fork server that starts such children.
//!
//! `process` is the operating system's side, and knows nothing of `runtime`, which drives V8.

mod process {
    pub mod confinement;
    pub mod fork_server;
    pub mod inheritance;
    pub mod link;
    pub mod memory;
    pub mod socket;
}
mod runtime {
    mod boot;
    mod contracts;
    mod event_loop;
    mod hooks;
    mod modules;
    mod ops;
    mod program;
    mod rejections;
    mod script;
    mod state;
    mod strings;
    mod tables;
    mod timers;
    mod warm_up;
    pub mod worker;
}
mod web;

pub use process::confinement;
pub use scapi_protocol::control::SERVER_ARGUMENT;

/// Is the fork server, until the control socket on stdin closes. Call it before any thread starts.
pub fn serve(settings_json: &str) -> ! {
    runtime::worker::serve(process::fork_server::prepare(settings_json))
}
