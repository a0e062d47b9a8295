//! What an operation does, whichever method it uses for it.

use super::operation::Operation;
use super::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Read,
    List,
    Create,
    Update,
    Delete,
}

impl Action {
    pub const ALL: [Self; 5] = [Self::Read, Self::List, Self::Create, Self::Update, Self::Delete];

    /// Its name in `purposes.txt` and `vocabulary.txt`.
    pub fn tag(self) -> &'static str {
        ["@read", "@list", "@create", "@update", "@delete"][self as usize]
    }

    /// What the method and the id suggest. `createOrUpdatePriceBook` does two things.
    pub fn of(operation: &Operation) -> &'static [Self] {
        let name = words::split(operation.operation_id.as_deref().unwrap_or_default());
        let has = |verbs: &[&str]| name.iter().any(|word| verbs.contains(&word.as_str()));
        let creates = has(&["create", "assign", "add", "register", "upload", "upsert"]);
        let updates = has(&["update", "replace", "upsert"]);
        let is_collection = !operation.path.ends_with('}') && name.iter().any(|word| words::is_plural(word));
        match operation.method.as_str() {
            "DELETE" => &[Self::Delete],
            "PATCH" => &[Self::Update],
            "POST" if has(&["search"]) => &[Self::List],
            "POST" if has(&["get", "lookup"]) => &[Self::Read],
            "POST" | "PUT" if has(&["delete"]) => &[Self::Delete],
            "POST" | "PUT" if creates && updates => &[Self::Create, Self::Update],
            "POST" if !updates => &[Self::Create],
            "PUT" if creates => &[Self::Create],
            "POST" | "PUT" => &[Self::Update],
            _ if has(&["search", "list"]) || is_collection => &[Self::List],
            _ => &[Self::Read],
        }
    }
}
