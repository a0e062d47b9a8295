//! One value, and where it was written.

use std::path::PathBuf;

use scapi_protocol::Failure;
use secrecy::{ExposeSecret, SecretString};

use super::file::Owner;
use super::launch::Launch;
use super::messages::invalid;
use super::placeholders::{holds_placeholder, is_placeholder};
use super::settings::Kind;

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

    /// Fails if whatever set the value left a placeholder in it.
    pub fn check_expanded(&self, kind: Kind) -> Result<(), Failure> {
        let unexpanded = match kind {
            Kind::Secret => is_placeholder(self.text()),
            Kind::Text | Kind::List => self.items().into_iter().any(holds_placeholder),
        };
        if !unexpanded {
            return Ok(());
        }
        let hint = "scapi-run expands nothing. Write the value itself, or define the variable where the program that \
                    starts scapi-run can see it: an MCP host often lacks your shell's variables.";
        Err(invalid(
            &self.place,
            "holds an unexpanded placeholder, such as ${NAME}, in place of its value",
            hint,
        ))
    }

    pub fn path(&self, launch: &Launch) -> PathBuf {
        launch.locate(&self.provenance.base, self.text())
    }
}
