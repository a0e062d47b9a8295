//! Finds and replaces a resource inside the document that shows it, such as an address in its order.

use serde_json::{Value, json};

use super::values::id_text;

/// One step from a document towards the resource.
#[derive(Clone, Debug)]
pub(super) enum Step {
    Member(&'static str),
    /// The array's item whose `key` is `id`.
    Item {
        key: &'static str,
        id: String,
    },
}

/// Reads `shipments[shipmentId={id}].shippingAddress`. `id_for` gives a placeholder's value.
pub(super) fn steps(at: &'static str, id_for: impl Fn(&str) -> String) -> Vec<Step> {
    let pieces = at.split(['.', '[', ']']).filter(|piece| !piece.is_empty());
    pieces
        .map(|piece| match piece.split_once('=') {
            Some((key, placeholder)) => Step::Item { key, id: id_for(placeholder) },
            None => Step::Member(piece),
        })
        .collect()
}

fn position(list: &Value, key: &str, id: &str) -> Option<usize> {
    list.as_array()?.iter().position(|item| id_text(&item[key]).is_some_and(|found| found == id))
}

pub(super) fn find<'a>(document: &'a Value, steps: &[Step]) -> Option<&'a Value> {
    steps.iter().try_fold(document, |value, step| match step {
        Step::Member(name) => value.get(name).filter(|member| !member.is_null()),
        Step::Item { key, id } => value.get(position(value, key, id)?),
    })
}

/// Sets the resource, or removes it for `None`. Nothing happens if what would hold it is missing.
pub(super) fn put(document: &mut Value, steps: &[Step], resource: Option<Value>) {
    match (steps, document) {
        ([Step::Member(name)], Value::Object(fields)) => match resource {
            Some(resource) => drop(fields.insert((*name).to_owned(), resource)),
            None => drop(fields.shift_remove(*name)),
        },
        // The service leaves an empty list out, so it may have to be made.
        ([Step::Member(name), Step::Item { key, id }], Value::Object(fields)) => {
            let list = fields.entry(*name).or_insert_with(|| json!([]));
            let found = position(list, key, id);
            let Value::Array(items) = list else { return };
            match (found, resource) {
                (Some(index), Some(resource)) => items[index] = resource,
                (Some(index), None) => drop(items.remove(index)),
                (None, Some(Value::Object(mut resource))) => {
                    resource.insert((*key).to_owned(), id.as_str().into());
                    items.push(resource.into());
                }
                (None, _) => {}
            }
            let count = items.len();
            if let Some(total) = fields.get_mut("total") {
                *total = count.into();
            }
        }
        ([step, rest @ ..], document) => {
            let inner = match step {
                Step::Member(name) => document.get_mut(name),
                Step::Item { key, id } => {
                    position(document, key, id).and_then(|index| document.get_mut(index))
                }
            };
            if let Some(inner) = inner {
                put(inner, rest, resource);
            }
        }
        ([], _) => {}
    }
}
