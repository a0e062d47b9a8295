//! Past changes in brief, for a list of runs, and in full, as the rows of a sheet.

use jiff::Timestamp;
use scapi_engine::history::PastChange;
use scapi_engine::plans::resource_of;
use scapi_engine::text::cell;
use serde::Serialize;
use serde_json::Value;
use uuid::Uuid;

/// Naming what a run changed reads no more of its writes than this, so that a list of large runs stays quick.
const EXAMINED_WRITES: usize = 200;
const MAX_NAMES: usize = 10;

/// What one run changed.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Changed {
    operations: Vec<String>,
    fields: Vec<String>,
    /// One of the resources.
    example: String,
    /// Whether there may be further operations and fields.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    partial: bool,
    #[serde(skip)]
    writes: usize,
}

impl Changed {
    /// Takes the run's next write. False once it has seen enough.
    pub fn add(&mut self, change: &PastChange) -> bool {
        if self.writes == EXAMINED_WRITES {
            self.partial = true;
            return false;
        }
        self.writes += 1;
        self.example = resource_of(&change.path).to_owned();
        self.partial |= !add_name(&mut self.operations, &change.operation);
        for field in change.changes.iter().flatten() {
            self.partial |= !add_name(&mut self.fields, &field.field);
        }
        true
    }

    pub fn is_empty(&self) -> bool {
        self.writes == 0
    }
}

/// False if the name is new and there is no room for it.
fn add_name(names: &mut Vec<String>, name: &str) -> bool {
    if names.iter().any(|known| known == name) {
        return true;
    }
    let has_room = names.len() < MAX_NAMES;
    if has_room {
        names.push(name.to_owned());
    }
    has_room
}

pub const COLUMNS: [&str; 11] = [
    "time",
    "title",
    "resource",
    "field",
    "before",
    "after",
    "remark",
    "caller",
    "tenant",
    "operation",
    "run",
];

#[derive(Clone, Serialize)]
pub struct Row<'a> {
    time: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<&'a str>,
    resource: &'a str,
    field: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<Value>,
    remark: &'static str,
    caller: &'a str,
    tenant: &'a str,
    operation: &'a str,
    run: Uuid,
}

/// A row for each changed field. A write with none has a row too, which says why.
pub fn rows(change: &PastChange) -> Vec<Row<'_>> {
    let remark = match change.changes.as_deref() {
        _ if change.is_unknown => "It may or may not have been taken.",
        None => "Its values were not read, or may not be shown.",
        Some([]) => "No field got another value.",
        Some(_) => "",
    };
    let write = Row {
        time: change.at,
        title: change.title.as_deref(),
        resource: resource_of(&change.path),
        field: "",
        before: None,
        after: None,
        remark,
        caller: &change.caller,
        tenant: &change.organization_id,
        operation: &change.operation,
        run: change.execution_id,
    };
    let mut rows = Vec::new();
    for field in change.changes.iter().flatten() {
        let (before, after) = (field.before.clone().map(cell), field.after.clone().map(cell));
        rows.push(Row { field: &field.field, before, after, ..write.clone() });
    }
    if rows.is_empty() { vec![write] } else { rows }
}
