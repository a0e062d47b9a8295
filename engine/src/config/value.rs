//! One value, and where it was written.

use std::path::PathBuf;

use secrecy::{ExposeSecret, SecretString};

use super::file::Owner;
use super::launch::Launch;

/// What all values of one source share.
#[derive(Clone)]
pub(super) struct Provenance {
    pub owner: Owner,
    /// What its relative paths start from.
    pub base: PathBuf,
}

#[derive(Clone)]
pub(super) struct SourcedValue {
    /// Any value may be a secret, if only by mistake.
    pub written: SecretString,
    /// Set when the source is an array, whose items may hold commas.
    array: Option<Vec<String>>,
    pub place: String,
    pub provenance: Provenance,
}

impl SourcedValue {
    pub fn new(written: &str, place: String, provenance: &Provenance) -> Self {
        Self { written: written.into(), array: None, place, provenance: provenance.clone() }
    }

    pub fn list(items: Vec<String>, place: String, provenance: &Provenance) -> Self {
        Self { written: items.join(", ").into(), array: Some(items), place, provenance: provenance.clone() }
    }

    pub fn text(&self) -> &str {
        self.written.expose_secret().trim()
    }

    pub fn items(&self) -> Vec<&str> {
        let items: Vec<&str> = match &self.array {
            Some(items) => items.iter().map(String::as_str).collect(),
            None => self.text().split(',').collect(),
        };
        items.into_iter().map(str::trim).filter(|item| !item.is_empty()).collect()
    }

    pub fn path(&self, launch: &Launch) -> PathBuf {
        launch.locate(&self.provenance.base, self.text())
    }
}
