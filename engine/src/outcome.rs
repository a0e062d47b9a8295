//! How an execution ended.

use scapi_protocol::Failure;
use serde::Serialize;
use serde_json::value::RawValue;
use uuid::Uuid;

use crate::config::Resolution;
use crate::journal::WriteCounts;
use crate::ledger::Operation;
use crate::request::PlannedWrite;

/// Everything that is known of a finished execution.
#[derive(Debug)]
pub struct Outcome {
    /// The execution's id, which is also its journal's.
    pub id: Uuid,
    /// What the program returned, as JSON, or why it didn't.
    pub result: Result<Box<RawValue>, Failure>,
    /// What fits of a result that was too large.
    pub preview: Option<Box<RawValue>>,
    /// Whether the run was stopped by a person or the host, not by a fault.
    pub cancelled: bool,
    /// Where the configuration came from, if it could be read.
    pub resolution: Option<Resolution>,
    /// Every call, in the program's order.
    pub operations: Vec<Operation>,
    /// The console's lines.
    pub logs: Vec<String>,
    /// In a dry run, the writes that were not sent.
    pub plan: Option<Vec<PlannedWrite>>,
    /// Problems that didn't stop the run.
    pub warnings: Vec<String>,
    /// When live contracts were asked for: `live`, or `bundled` if they couldn't be had.
    pub schema_source: Option<&'static str>,
    /// Live contracts that couldn't be fetched.
    pub schema_failures: Vec<SchemaFailure>,
}

/// A contract that the tenant listed but didn't deliver.
#[derive(Debug, Clone, Serialize)]
pub struct SchemaFailure {
    /// The API's id.
    pub api: String,
    /// Why.
    pub error: String,
}

impl Outcome {
    /// An outcome with nothing but its result.
    pub fn new(id: Uuid, result: Result<Box<RawValue>, Failure>) -> Self {
        Self {
            id,
            result,
            preview: None,
            cancelled: false,
            resolution: None,
            operations: Vec::new(),
            logs: Vec::new(),
            plan: None,
            warnings: Vec::new(),
            schema_source: None,
            schema_failures: Vec::new(),
        }
    }

    /// What became of the run's writes. `None` if it tried none.
    pub fn writes(&self) -> Option<WriteCounts> {
        let counts: WriteCounts = self.operations.iter().filter_map(Operation::write_fate).collect();
        (counts.total() > 0).then_some(counts)
    }

    /// `completed`, `failed` or `cancelled`.
    pub fn status(&self) -> &'static str {
        match (&self.result, self.cancelled) {
            (Ok(_), _) => "completed",
            (Err(_), true) => "cancelled",
            (Err(_), false) => "failed",
        }
    }
}
