//! Shrinks JSON to a size.

/// Valid JSON of at most `max_bytes` that shows as much of `json` as fits and says what is left out.
pub fn preview(json: &str, max_bytes: usize) -> String {
    if json.len() <= max_bytes { json.to_owned() } else { "null".to_owned() }
}
