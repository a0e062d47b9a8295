//! JSON whose values know their line, so that a message can point at one without quoting it.

use std::collections::BTreeMap;

use scapi_frames::Failure;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::file::{TextFile, printable};
use super::invalid;

/// A value that has not been parsed yet.
#[derive(Clone)]
pub(super) struct Node<'a> {
    pub key: String,
    file: &'a TextFile,
    raw: &'a RawValue,
}

impl<'a> Node<'a> {
    pub fn root(file: &'a TextFile) -> Result<Self, Failure> {
        // Any value fits a `RawValue`, so the error is about syntax and quotes nothing.
        let raw = serde_json::from_str(&file.text).map_err(|error| {
            let error_text = error.to_string();
            let cause = error_text.split(" at line ").next().unwrap_or_default();
            invalid(
                &file.place(error.line()),
                &format!("is not valid JSON: {cause} at column {}", error.column()),
                "JSON takes straight double quotes and `\\\\` for a backslash, and no comments or trailing commas.",
            )
        })?;
        Ok(Self { key: String::new(), file, raw })
    }

    fn offset(&self) -> usize {
        self.raw.get().as_ptr().addr() - self.file.text.as_ptr().addr()
    }

    /// The file and line.
    pub fn line(&self) -> String {
        self.file.place(self.file.line_at(self.offset()))
    }

    /// The key, file and line.
    pub fn place(&self) -> String {
        if self.key.is_empty() { self.line() } else { format!("`{}` in {}", printable(&self.key), self.line()) }
    }

    fn parse<T: Deserialize<'a>>(&self, kind: &str, hint: &str) -> Result<T, Failure> {
        serde_json::from_str(self.raw.get()).map_err(|_| invalid(&self.place(), &format!("must be {kind}"), hint))
    }

    pub fn text(&self) -> Result<String, Failure> {
        self.parse("a string", "Write one value, in double quotes.")
    }

    pub fn flag(&self) -> Result<bool, Failure> {
        self.parse("true or false", "Write it without quotes.")
    }

    pub fn is_array(&self) -> bool {
        self.raw.get().starts_with('[')
    }

    pub fn is_null(&self) -> bool {
        self.raw.get() == "null"
    }

    pub fn items(&self) -> Result<Vec<Self>, Failure> {
        let items: Vec<&RawValue> = self.parse("an array", "Write it as [...].")?;
        let node = |(index, raw)| Self { key: format!("{}[{index}]", self.key), file: self.file, raw };
        Ok(items.into_iter().enumerate().map(node).collect())
    }

    /// An object's members, in the file's order.
    pub fn members(&self) -> Result<Vec<Self>, Failure> {
        let members: BTreeMap<String, &RawValue> = self.parse("a JSON object", "Write it as {...}.")?;
        let mut members: Vec<_> = members.into_iter().map(|(key, raw)| Self { key, file: self.file, raw }).collect();
        members.sort_by_key(Self::offset);
        Ok(members)
    }

    /// Whether the key is `name`, which is in kebab case, or its camel-case form.
    pub fn is(&self, name: &str) -> bool {
        let mut after_dash = false;
        let camel = name.chars().filter_map(|letter| {
            let capital = std::mem::replace(&mut after_dash, letter == '-');
            (letter != '-').then(|| if capital { letter.to_ascii_uppercase() } else { letter })
        });
        self.key == name || self.key.chars().eq(camel)
    }
}

/// The first member with this name that isn't `null`.
pub(super) fn member<'n, 'a>(members: &'n [Node<'a>], name: &str) -> Option<&'n Node<'a>> {
    members.iter().find(|node| node.is(name) && !node.is_null())
}
