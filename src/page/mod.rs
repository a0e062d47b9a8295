//! The page on which a person reviews and decides: in a browser, and in a chat as an MCP App.
//!
//! `document` is what they see, and `operations` is all that it can ask for. `http` carries those for a browser, behind
//! the gate of `local` or of a team server. `crate::mcp` carries them for a chat. Every rule is the engine's.

pub mod browser;
mod connection_owner;
pub mod document;
pub mod http;
pub mod local;
mod open_tables;
pub mod operations;
pub mod secret;
mod table;
mod tenants;

use std::sync::Arc;

use parking_lot::Mutex;
use scapi_engine::applies::Approver;
use scapi_engine::config::Selection;
use scapi_engine::{Caller, Engine};

use self::open_tables::OpenTables;

#[derive(Clone)]
pub struct Page {
    engine: Engine,
    tables: Arc<OpenTables>,
    /// The projects and instances that an assistant on this machine has named, the latest first.
    named_selections: Arc<Mutex<Vec<Selection>>>,
}

/// The person at the page, with their rights at the time of one request.
#[derive(Clone)]
pub struct Visitor {
    pub caller: Caller,
    pub role: Option<String>,
    /// How their decisions are recorded.
    pub way: Approver,
}

impl Page {
    pub fn new(engine: Engine) -> Self {
        Self { engine, tables: Arc::default(), named_selections: Arc::default() }
    }
}

/// What follows the page's origin in a link to a plan.
pub fn route_of_plan(plan_id: &str) -> String {
    format!("/#/plans/{plan_id}")
}

pub fn route_of_run(run_id: uuid::Uuid) -> String {
    format!("/#/runs/{run_id}")
}
