//! The writes that a dry run held back, and what each would change.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Serialize;
use serde_json::Value;

use crate::lock;
use crate::policy::Action;

/// Past this much memory, further writes are listed without their content.
const MAX_DETAIL_BYTES: usize = 64 * 1024 * 1024;
/// The most fields of one write that are compared.
pub(super) const MAX_CHANGES: usize = 1000;

/// One write that was not sent. Secrets in it are redacted.
#[derive(Debug, Clone, Serialize)]
pub struct PlannedWrite {
    /// The operation's id, as `scapi.call` takes it.
    pub operation: String,
    /// In upper case.
    pub method: String,
    /// The path and query.
    pub path: String,
    /// What would be sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Value>,
    /// What policy would do with it in a real run.
    pub verdict: Action,
    /// The level or rule behind the verdict.
    pub reason: String,
    /// Whether the path answers a GET today, if that could be found out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exists: Option<bool>,
    /// Each field that the write touches, if the present state could be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<Change>>,
    /// What looks like a mistake, or couldn't be checked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// One field, now and after a write.
#[derive(Debug, Clone, Serialize)]
pub struct Change {
    /// Its path, such as `name.default`. Empty for a whole document that is no object.
    pub field: String,
    /// `None` if it has no value now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Value>,
    /// `None` if the write removes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
}

#[derive(Default)]
pub(crate) struct Plan {
    /// By their place among the calls, since their reads end in any order.
    writes: Mutex<BTreeMap<usize, PlannedWrite>>,
    detail_bytes: AtomicUsize,
}

impl Plan {
    /// Takes room for a body, and says whether it fits.
    pub(super) fn admits_body(&self, body: &Value) -> bool {
        self.reserve(weight(body))
    }

    /// The same for a write's changes.
    pub(super) fn admits_changes(&self, changes: &[Change]) -> bool {
        let of_values =
            |change: &Change| change.before.iter().chain(&change.after).map(weight).sum::<usize>();
        self.reserve(changes.iter().map(|it| size_of::<Change>() + it.field.len() + of_values(it)).sum())
    }

    fn reserve(&self, bytes: usize) -> bool {
        let grow = |used: usize| Some(used + bytes).filter(|total| *total <= MAX_DETAIL_BYTES);
        self.detail_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, grow).is_ok()
    }

    pub(super) fn put(&self, place: usize, write: PlannedWrite) {
        lock(&self.writes).insert(place, write);
    }

    pub fn has_writes(&self) -> bool {
        !lock(&self.writes).is_empty()
    }

    pub fn into_writes(self) -> Vec<PlannedWrite> {
        std::mem::take(&mut *lock(&self.writes)).into_values().collect()
    }
}

/// About the memory that a value takes, which can be forty times its JSON.
fn weight(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(weight).sum(),
            Value::Object(members) => {
                members.iter().map(|(name, member)| size_of::<Value>() + name.len() + weight(member)).sum()
            }
            _ => 0,
        }
}

/// The fields of `after`, and with `replaces` also those that only `before` has. It stops one past
/// [`MAX_CHANGES`].
pub(super) fn compare(before: Option<&Value>, after: Option<&Value>, replaces: bool) -> Vec<Change> {
    let mut changes = Vec::new();
    collect(String::new(), before, after, replaces, &mut changes);
    changes
}

fn collect(
    field: String,
    before: Option<&Value>,
    after: Option<&Value>,
    replaces: bool,
    changes: &mut Vec<Change>,
) {
    let is_root = field.is_empty();
    let (old, new) = (before.and_then(Value::as_object), after.and_then(Value::as_object));
    let descends = match (before, after) {
        (None, None) => return,
        (_, None) => is_root && old.is_some(),
        (None, _) => new.is_some_and(|new| is_root || !new.is_empty()),
        _ => old.is_some() && new.is_some(),
    };
    if !descends {
        return changes.push(Change { field, before: before.cloned(), after: after.cloned() });
    }
    let added = new.into_iter().flat_map(|new| new.keys());
    let dropped = old.into_iter().flat_map(|old| old.keys());
    for name in added.chain(dropped.filter(|name| replaces && new.is_none_or(|new| !new.contains_key(*name))))
    {
        if changes.len() > MAX_CHANGES {
            return;
        }
        let inner = if is_root && !name.is_empty() { name.clone() } else { format!("{field}.{name}") };
        // Bounded, or a long name above many fields would be copied into each.
        let inner = crate::text::cut(&inner, 200).into_owned();
        collect(
            inner,
            old.and_then(|old| old.get(name)),
            new.and_then(|new| new.get(name)),
            replaces,
            changes,
        );
    }
}
