//! Builds one API's part of the search index.

use std::collections::BTreeMap;

use super::document::Declared;
use super::operation::Operation;
use super::{table, words};

/// The `Terms` and `Postings` sections.
pub fn index(operations: &[(Operation, Declared)]) -> (Vec<u8>, Vec<u8>) {
    let mut postings: BTreeMap<String, Vec<u8>> = BTreeMap::new();
    for (number, (facts, _)) in (0u32..).zip(operations) {
        for word in words::split(&format!("{} {}", facts.call_id(), facts.path)) {
            postings.entry(words::stem(&word)).or_default().extend(number.to_le_bytes());
        }
    }
    (table::write(postings.keys()), table::write(postings.values()))
}
