//! The tables that people have open, so that turning a page doesn't review the plan again.
//!
//! Nothing is decided from these. A table that is gone, or is on another replica, is made again.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use scapi_engine::Caller;
use scapi_engine::plans::Review;
use serde::Deserialize;

use super::table::Table;

/// Also the longest that a tightened policy can still show a value that it has shown before.
const TABLE_LIFE: Duration = Duration::from_secs(5 * 60);
const MAX_TABLES: usize = 64;
/// Beyond the newest table, which is kept whatever its size.
const MAX_ROWS: usize = 300_000;

#[derive(Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RowSource {
    Plan(String),
    /// What a run changed.
    Run(String),
    /// The rows of its plan that an apply did not put in place.
    ExceptionsOf(String),
}

#[derive(Clone)]
pub struct OpenTable {
    pub table: Arc<Table>,
    /// Only for a plan.
    pub review: Option<Review>,
}

struct Entry {
    viewer: String,
    source: RowSource,
    made: Instant,
    open: OpenTable,
}

/// The newest first.
#[derive(Default)]
pub struct OpenTables(Mutex<VecDeque<Entry>>);

impl OpenTables {
    /// Each viewer has their own, since policy hides different values from each.
    pub fn find(&self, viewer: &Caller, source: &RowSource) -> Option<OpenTable> {
        let mut entries = self.0.lock();
        entries.retain(|entry| entry.made.elapsed() < TABLE_LIFE);
        let found = entries.iter().find(|entry| entry.viewer == viewer.name() && entry.source == *source);
        found.map(|entry| entry.open.clone())
    }

    /// For every viewer, once somebody has decided on it.
    pub fn forget_plan(&self, plan_id: &str) {
        self.0.lock().retain(|entry| !matches!(&entry.source, RowSource::Plan(id) if id == plan_id));
    }

    pub fn keep(&self, viewer: &Caller, source: RowSource, open: OpenTable) {
        let mut entries = self.0.lock();
        entries.retain(|entry| entry.viewer != viewer.name() || entry.source != source);
        entries.truncate(MAX_TABLES - 1);
        while entries.iter().map(|entry| entry.open.table.rows.len()).sum::<usize>() > MAX_ROWS {
            entries.pop_back();
        }
        entries.push_front(Entry { viewer: viewer.name().to_owned(), source, made: Instant::now(), open });
    }
}
