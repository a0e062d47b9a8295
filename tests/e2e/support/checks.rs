//! Assertions about envelopes.

use serde_json::Value;

/// Holds a failed envelope to its code, and to words that its message or hint must have.
#[track_caller]
pub fn assert_fails(envelope: &Value, code: &str, words: &[&str]) {
    assert_eq!(envelope["code"], code, "{envelope}");
    let told =
        format!("{} {}", envelope["error"].as_str().unwrap(), envelope["hint"].as_str().unwrap_or_default());
    assert!(told.starts_with(code), "{envelope}");
    for word in words {
        assert!(told.contains(word), "no {word:?} in {envelope}");
    }
}

/// The `status` of each call that an envelope lists.
pub fn statuses(envelope: &Value) -> Vec<&str> {
    let operations = envelope["operations"].as_array().unwrap_or_else(|| panic!("no operations: {envelope}"));
    operations.iter().map(|operation| operation["status"].as_str().unwrap()).collect()
}
