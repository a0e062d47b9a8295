//! The values that each source supplies, and which of them win.

use std::collections::BTreeMap;

use scapi_protocol::Failure;
use secrecy::ExposeSecret;

use super::dotenv::Variables;
use super::json::Node;
use super::messages::printable;
use super::resolution::Setting;
use super::settings::{self, Field, Kind};
use super::value::{Provenance, SourcedValue};

/// The values of one source, or of all once they are merged.
#[derive(Clone, Default)]
pub(super) struct Values(BTreeMap<&'static str, SourcedValue>);

impl Values {
    fn collect<'a>(value: impl Fn(&Field) -> Option<&'a SourcedValue>) -> Self {
        Self(
            settings::ALL
                .into_iter()
                .filter_map(|field| Some((field.name(), value(field)?.clone())))
                .collect(),
        )
    }

    pub fn of_variables(variables: &Variables) -> Self {
        Self::collect(|field| field.variables.iter().find_map(|name| variables.get(name)))
    }

    /// The process environment and `.env` count as one source here, since a storefront's id is often in one
    /// and its secret in the other.
    pub fn of_storefront(strongest_first: &[&Variables]) -> Self {
        Self::collect(|field| strongest_first.iter().find_map(|variables| variables.get(field.storefront?)))
    }

    /// The `wanted` fields of a JSON object. A field's first spelling wins.
    pub fn of_object(
        members: &[Node<'_>],
        wanted: &[&Field],
        provenance: &Provenance,
    ) -> Result<Self, Failure> {
        let mut values = Self::default();
        for node in members.iter().filter(|node| !node.is_null()) {
            let Some(field) = wanted.iter().find(|field| field.keys.iter().any(|key| node.is(key))) else {
                continue;
            };
            let value = if field.kind == Kind::List && node.is_array() {
                let items = node.items()?.iter().map(Node::text).collect::<Result<_, _>>()?;
                SourcedValue::list(items, node.place(), provenance)
            } else {
                SourcedValue::new(&node.text()?, node.place(), provenance)
            };
            if !value.text().is_empty() {
                values.0.entry(field.name()).or_insert(value);
            }
        }
        Ok(values)
    }

    pub fn get(&self, field: &Field) -> Option<&SourcedValue> {
        self.0.get(field.name())
    }

    pub fn text(&self, field: &Field) -> Option<&str> {
        self.get(field).map(SourcedValue::text)
    }

    pub fn set(&mut self, field: &Field, value: Option<&SourcedValue>) {
        match value {
            Some(value) => self.0.insert(field.name(), value.clone()),
            None => self.0.remove(field.name()),
        };
    }

    /// Fails if one of these holds a placeholder in place of its value.
    pub fn check_expanded(&self, fields: &[&Field]) -> Result<(), Failure> {
        fields
            .iter()
            .try_for_each(|field| self.get(field).map_or(Ok(()), |value| value.check_expanded(field.kind)))
    }

    /// Only these fields.
    pub fn only(&self, fields: &[&Field]) -> Self {
        Self::collect(|field| {
            self.get(field).filter(|_| fields.iter().any(|kept| kept.name() == field.name()))
        })
    }

    /// Whether both sources have the field, with values that differ by more than case.
    pub fn contradicts(&self, other: &Self, field: &Field) -> bool {
        self.text(field)
            .zip(other.text(field))
            .is_some_and(|(ours, theirs)| !ours.eq_ignore_ascii_case(theirs))
    }

    /// The values in force. `stored` goes from strongest to weakest, and `process` beats them all.
    pub fn merge(process: &Self, stored: &[&Self], warnings: &mut Vec<String>) -> Self {
        let sources = || [process].into_iter().chain(stored.iter().copied());
        let mut merged = Self::collect(|field| sources().find_map(|values| values.get(field)));
        let pairs = [
            (settings::CLIENT_ID, settings::CLIENT_SECRET),
            (settings::SLAS_CLIENT_ID, settings::SLAS_CLIENT_SECRET),
        ];
        // Both come from the strongest file that has either, unless the process names another client.
        for (id, secret) in pairs {
            let pair = stored.iter().find(|values| values.get(id).or(values.get(secret)).is_some());
            let pair = pair.filter(|pair| !pair.contradicts(process, id));
            for field in [id, secret] {
                let kept = process.get(field).or_else(|| pair?.get(field));
                if let (None, Some(dropped)) = (kept, merged.get(field)) {
                    warnings.push(format!(
                        "{} is not used: {} and {} stay together, and a stronger source sets only one of them.",
                        dropped.place,
                        id.name(),
                        secret.name()
                    ));
                }
                merged.set(field, kept);
            }
        }
        // A key that is stored with one client's id doesn't sign for another.
        for field in [settings::JWT_CERT, settings::JWT_KEY, settings::JWT_PASSPHRASE] {
            let mut same_client =
                sources().filter(|values| !values.contradicts(&merged, settings::CLIENT_ID));
            let value = same_client.find_map(|values| values.get(field));
            merged.set(field, value);
        }
        for secret in settings::SECRETS.iter().filter_map(|field| merged.get(field)) {
            if secret.text() != secret.written.expose_secret() {
                warnings
                    .push(format!("{} starts or ends with white space, which is sent too.", secret.place));
            }
        }
        merged
    }

    pub fn settings(&self) -> Vec<Setting> {
        let setting = |field: &Field| {
            let value = self.get(field)?;
            let shown = match field.kind {
                Kind::Secret => "********".to_owned(),
                Kind::Text => printable(value.text()),
                // A contract's URL may be signed in its query.
                Kind::List => {
                    let items: Vec<_> =
                        value.items().into_iter().filter_map(|item| item.split('?').next()).collect();
                    printable(&items.join(", "))
                }
            };
            Some(Setting { name: field.name().to_owned(), value: shown, source: value.place.clone() })
        };
        settings::ALL.into_iter().filter_map(setting).collect()
    }
}
