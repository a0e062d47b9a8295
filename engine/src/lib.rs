//! The trusted parent of scapi-run. It holds the credentials and the policy, gives each program a
//! confined worker, and checks, sends and records the requests that the program asks for.
//!
//! Build an [`Engine`] from [`Options`], hand it an [`Execution`], and read the [`Run`]'s events
//! until its [`Outcome`] arrives. Workers are started from the `scapi-run` executable.
//!
//! ```no_run
//! use scapi_engine::{Engine, Execution, Limits, Options, config::Launch};
//!
//! # async fn example() {
//! let mut options = Options::new(Launch::from_process(), Limits::ASSISTANT);
//! options.executable = Some("/usr/local/bin/scapi-run".into());
//! let engine = Engine::new(options);
//! let outcome = engine.execute(Execution { code: "async () => 6 * 7".into(), ..Default::default() }).await;
//! println!("{:?}", outcome.result);
//! engine.shutdown().await;
//! # }
//! ```

mod approval;
mod auth;
mod bridge;
mod calls;
mod clock;
pub mod config;
mod console;
mod contracts;
mod engine;
mod execution;
mod gate;
mod http;
pub mod journal;
mod ledger;
mod options;
mod outcome;
pub mod policy;
mod private_files;
mod request;
mod run;
mod schemas_api;
mod secrets;
mod services;
mod slots;
pub mod snippets;
pub mod store;
pub mod text;
mod workers;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use scapi_protocol::{Class, Code, Failure, Layer, Level, Location, Report, preview};

pub use crate::approval::{Approval, Prompt};
pub use crate::auth::Scopes;
pub use crate::contracts::Contracts;
pub use crate::engine::Engine;
pub use crate::journal::{CallKind, CallStatus, Decision, WriteCounts, WriteFate};
pub use crate::ledger::{Operation, Progress};
pub use crate::options::{Limits, Options};
pub use crate::outcome::{Outcome, SchemaFailure};
pub use crate::request::{Change, PlannedWrite, encode_path, encode_query};
pub use crate::run::{Event, Execution, Monitor, Run, Search};
pub use crate::schemas_api::Synced;

/// No critical section here can leave its data half changed, so a poisoned lock is still good.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
