//! JSON text with holes for references, so that expanding one is copying bytes.
//!
//! A hole is the target's number between two U+0001 characters, which JSON text can't hold. A stored
//! template is a table of the full text and the outline, which is empty where the two are the same.

use std::fmt::Write;

use serde_json::Value;

use super::document::{MAX_HOPS, pointer};
use super::layout::{Api, Section};
use super::table::{self, Table};

const HOLE: char = '\u{1}';
/// Over ten times the largest operation of the standard APIs. Past it, deep references stay as they are.
const MAX_EXPANDED_BYTES: usize = 2 << 20;

/// How an outline treats the keys of an object.
#[derive(Clone, Copy, PartialEq)]
pub enum Keys {
    /// They are OpenAPI's, and those for prose are dropped.
    Keywords,
    /// They are the author's, as in `properties`, where `description` may be a real field.
    Names,
    /// Everything is kept, at every depth.
    Data,
}

impl Keys {
    /// The kind of keys inside the member `key`, or nothing if an outline drops the member.
    pub fn inside(self, key: &str) -> Option<Self> {
        match (self, key) {
            (Self::Data, _) => Some(Self::Data),
            (Self::Names, _) => Some(Self::Keywords),
            (_, "description" | "example" | "examples") => None,
            (_, "default" | "enum" | "const" | "security" | "mapping") => Some(Self::Data),
            (_, "properties" | "patternProperties" | "headers" | "content" | "responses" | "schemas")
            | (_, "scopes" | "links" | "callbacks" | "securitySchemes") => Some(Self::Names),
            _ => Some(Self::Keywords),
        }
    }
}

/// Writes `value` as a template. `target` numbers a pointer; a reference that it doesn't know stays.
pub fn text(value: &Value, keys: Keys, target: &impl Fn(&str) -> Option<usize>) -> String {
    let mut text = String::new();
    write(value, keys, target, &mut text);
    text
}

fn write(value: &Value, keys: Keys, target: &impl Fn(&str) -> Option<usize>, text: &mut String) {
    if let Some(number) = pointer(value).and_then(target) {
        let _ = write!(text, "{HOLE}{number}{HOLE}");
        return;
    }
    match value {
        Value::Array(items) => {
            text.push('[');
            for (index, item) in items.iter().enumerate() {
                text.push_str(if index == 0 { "" } else { "," });
                write(item, keys, target, text);
            }
            text.push(']');
        }
        Value::Object(members) => {
            text.push('{');
            let kept = members.iter().filter_map(|(key, member)| Some((key, member, keys.inside(key)?)));
            for (index, (key, member, keys)) in kept.enumerate() {
                text.push_str(if index == 0 { "" } else { "," });
                text.push_str(&quote(key));
                text.push(':');
                write(member, keys, target, text);
            }
            text.push('}');
        }
        scalar => text.push_str(&scalar.to_string()),
    }
}

pub fn quote(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

/// The stored form of `value`.
pub fn store(value: &Value, keys: Keys, target: &impl Fn(&str) -> Option<usize>) -> Vec<u8> {
    let (full, outline) = (text(value, Keys::Data, target), text(value, keys, target));
    table::write([full.as_str(), if outline == full { "" } else { &outline }])
}

/// One text of a stored template.
pub fn load(stored: Table<'_>, outline: bool) -> &str {
    stored.text(usize::from(outline && !stored.bytes(1).is_empty()))
}

/// The JSON of a stored template that has no hole, and is the same in an outline.
pub fn constant(stored: Table<'_>) -> Option<&str> {
    Some(stored.text(0)).filter(|text| stored.bytes(1).is_empty() && !text.contains(HOLE))
}

/// Fills the templates of one API.
#[derive(Clone, Copy)]
pub struct Expander<'a> {
    pointers: Table<'a>,
    targets: Table<'a>,
    outline: bool,
}

impl<'a> Expander<'a> {
    pub fn new(api: Api<'a>, outline: bool) -> Self {
        Self { pointers: api.table(Section::Pointers), targets: api.table(Section::Targets), outline }
    }

    /// JSON with references replaced by their targets, except one to its own ancestor. References
    /// can multiply exponentially, so the depth is lowered, evenly, until the text fits.
    pub fn expand(self, template: &str) -> String {
        let (mut json, limit) = (String::new(), template.len() + MAX_EXPANDED_BYTES);
        for depth in [MAX_HOPS, 12, 8, 6, 4, 3, 2, 1] {
            if self.fill(template, depth, &mut Vec::new(), &mut json, limit).is_some() {
                return json;
            }
            json.clear();
        }
        self.unexpanded(template)
    }

    /// JSON with every reference as a `$ref`.
    pub fn unexpanded(self, template: &str) -> String {
        let mut json = String::new();
        self.fill(template, 0, &mut Vec::new(), &mut json, usize::MAX);
        json
    }

    /// The value of a stored template, with every reference as a `$ref`.
    pub fn parse(self, stored: Table) -> Value {
        serde_json::from_str(&self.unexpanded(load(stored, self.outline))).unwrap_or_default()
    }

    fn fill(
        self,
        template: &str,
        depth: usize,
        open: &mut Vec<usize>,
        json: &mut String,
        limit: usize,
    ) -> Option<()> {
        let mut pieces = template.split(HOLE);
        while let Some(literal) = pieces.next() {
            json.push_str(literal);
            if json.len() > limit {
                return None;
            }
            let Some(hole) = pieces.next() else { break };
            let target = hole.parse().unwrap_or(usize::MAX);
            if open.len() >= depth || open.contains(&target) {
                let _ = write!(json, r#"{{"$ref":{}}}"#, quote(&format!("#{}", self.pointers.text(target))));
            } else {
                open.push(target);
                let inner = load(self.targets.table(target), self.outline);
                // Even a damaged target adds to the text, so the limit bounds the work too.
                self.fill(if inner.is_empty() { "null" } else { inner }, depth, open, json, limit)?;
                open.pop();
            }
        }
        Some(())
    }
}
