//! What one write does to the store.

use serde_json::Value;

use super::facts::{Facts, is_among};
use super::inverse::{DroppedLocales, Inverse};
use super::keyed;
use super::list_edit::{self, ListEdit, Members};
use super::request::Request;
use super::resource_edit::ResourceEdit;
use super::values::{all_at, lacks_source, name_list};
use crate::image::document::members;

/// The shapes of write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EffectKind {
    /// Sets the body's fields and keeps the others.
    Merges,
    /// Makes the resource, or overwrites all of it.
    Replaces,
    /// Removes the resource.
    Deletes,
    /// Adds the named members to a list, or removes them.
    EditsList,
    /// Makes something new, usually under an id that the server picks.
    Adds,
    /// Does something that can't be read back, such as starting a job.
    Acts,
}

/// The read that shows what a write touches.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    /// Without `limit` and `offset`.
    pub request: Request,
    /// Whether all pages must be read, and handed over as `{"data": [all items]}`.
    pub is_paged: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Edit {
    Resource(Reading, Box<ResourceEdit>),
    List(Reading, Box<ListEdit>),
    /// Nothing shows what the write changes, for this reason.
    Unseen(String),
}

/// One write, understood. Each `document` below is the answer to its [`Effect::reading`], or `None` for a 404.
#[derive(Clone, Debug)]
pub struct Effect {
    pub(super) kind: EffectKind,
    pub(super) facts: &'static Facts,
    pub(super) edit: Edit,
    pub(super) answers_with_document: bool,
    pub(super) assigned_fields: Vec<String>,
    pub(super) subjects: Vec<String>,
    pub(super) warnings: Vec<String>,
}

impl Effect {
    /// Its shape. A write of any shape may lack a reading.
    pub fn kind(&self) -> EffectKind {
        self.kind
    }

    /// The read that shows the earlier values, if there is one.
    pub fn reading(&self) -> Option<&Reading> {
        match &self.edit {
            Edit::Resource(reading, _) | Edit::List(reading, _) => Some(reading),
            Edit::Unseen(_) => None,
        }
    }

    /// The fields that the write touches, as an object, or `None` if the resource is absent. Values are
    /// spelled so that they can be compared: `10.0` is `10`, a time is in UTC, and a field that is null
    /// or empty is left out. For a list, each named member is true or false, or `"unknown"` if the
    /// service masks the list.
    pub fn touched(&self, document: Option<&Value>) -> Option<Value> {
        match &self.edit {
            Edit::Resource(_, edit) => edit.touched(document).map(Value::Object),
            Edit::List(_, edit) => Some(edit.touched(document?).into()),
            Edit::Unseen(_) => None,
        }
    }

    /// Like [`Effect::touched`], with all of the resource's fields that a write can set.
    pub fn whole(&self, document: Option<&Value>) -> Option<Value> {
        match &self.edit {
            Edit::Resource(_, edit) => edit.whole(document).map(Value::Object),
            Edit::List(..) | Edit::Unseen(_) => self.touched(document),
        }
    }

    /// A state in which each keyed array is an object, so that its elements are fields. See [`super::element_key`].
    pub fn by_element(&self, state: Option<&Value>) -> Option<Value> {
        state.map(|state| keyed::by_element(self.facts, "", state))
    }

    /// The body to send in the write's place, if others have changed elements of a keyed array between the touched
    /// states `before` and `now`, and the write would undo that without meaning to.
    pub fn rebased(&self, before: Option<&Value>, now: Option<&Value>) -> Option<Value> {
        match &self.edit {
            Edit::Resource(_, edit) => edit.rebased(before?, now?),
            Edit::List(..) | Edit::Unseen(_) => None,
        }
    }

    /// The document as it would be if the resource had these values, or with null, if it were absent.
    pub fn with_values(&self, document: Option<&Value>, values: &Value) -> Option<Value> {
        match &self.edit {
            Edit::Resource(_, edit) => edit.with_values(document, values),
            Edit::List(..) | Edit::Unseen(_) => document.cloned(),
        }
    }

    /// Whether the write sets a counter in `document` back to zero, as a restock does. It is then never needless.
    pub fn resets_counter(&self, document: Option<&Value>) -> bool {
        matches!(&self.edit, Edit::Resource(_, edit) if edit.counter_reset_in(document).is_some())
    }

    /// The field that is the resource's place in a list, and so changes whenever another moves.
    pub fn position_field(&self) -> Option<&'static str> {
        self.facts.moves
    }

    /// The products, orders and customers that the write names, each as a text such as `product SKU-1`.
    pub fn subjects(&self) -> &[String] {
        &self.subjects
    }

    /// Whether it destroys data or a state that its inverse can't put back, given the touched state before it.
    pub fn destroys(&self, before: Option<&Value>) -> bool {
        match (&self.edit, before) {
            (Edit::Resource(_, edit), Some(_)) => edit.inverse_from(before).destroys,
            (Edit::List(_, edit), Some(before)) => !edit.adds && list_edit::shortfall(before).is_some(),
            (Edit::Unseen(_), _) | (_, None) => false,
        }
    }

    /// For an edit of a list: the members that `document` shows.
    pub fn members_in(&self, document: Option<&Value>) -> Option<Members> {
        let Edit::List(_, edit) = &self.edit else { return None };
        Some(edit.members_in(document?))
    }

    /// The document of that list, cut down to the members that the edit names.
    pub fn document_of(&self, members: &Members) -> Option<Value> {
        let Edit::List(_, edit) = &self.edit else { return None };
        Some(edit.document_of(members))
    }

    /// Adds or removes the members that the edit names.
    pub fn apply_to_members(&self, members: &mut Members) {
        if let Edit::List(_, edit) = &self.edit {
            edit.apply_to_members(members);
        }
    }

    /// The document after the write. After a replacement, the service may add defaults that this lacks.
    pub fn applied_to(&self, document: Option<&Value>) -> Option<Value> {
        self.applied_to_own(document.cloned())
    }

    /// The same without a copy, so that a small write to a large document costs little.
    pub fn applied_to_own(&self, document: Option<Value>) -> Option<Value> {
        match &self.edit {
            Edit::Resource(_, edit) => edit.applied_to(document),
            Edit::List(_, edit) => Some(edit.applied_to(&document?)),
            Edit::Unseen(_) => document,
        }
    }

    /// The touched state after the write, from the request alone. `None` if it deletes, or has no reading.
    pub fn intended(&self) -> Option<Value> {
        match &self.edit {
            Edit::Resource(_, edit) => edit.intended().map(Value::Object),
            Edit::List(_, edit) => Some(edit.intended().into()),
            Edit::Unseen(_) => None,
        }
    }

    /// The inverse's shortfall, from the touched state alone. It names fields, and no id or value.
    pub fn shortfall(&self, before: Option<&Value>) -> Option<String> {
        match &self.edit {
            Edit::Resource(_, edit) => edit.inverse_from(before).shortfall,
            Edit::List(..) => list_edit::shortfall(before?).map(str::to_owned),
            Edit::Unseen(reason) => Some(reason.clone()),
        }
    }

    /// The body's fields that the operation ignores, such as `price`, and that the document has otherwise.
    pub fn ignored_differences(&self, document: Option<&Value>) -> Vec<String> {
        match &self.edit {
            Edit::Resource(_, edit) => edit.ignored_differences(document),
            Edit::List(..) | Edit::Unseen(_) => Vec::new(),
        }
    }

    /// Whether the body holds something that no read shows, such as a password. Equal touched states then
    /// don't prove that the write is in place.
    pub fn sends_unreadable_values(&self) -> bool {
        match &self.edit {
            Edit::Resource(_, edit) => !edit.unreadable_fields().is_empty(),
            Edit::List(..) => false,
            Edit::Unseen(_) => true,
        }
    }

    /// Whether a 2xx answer to the write is the same document that the reading would give.
    pub fn answers_with_document(&self) -> bool {
        self.answers_with_document
    }

    /// The requests that put back what the write changes in `document`.
    pub fn inverse(&self, document: Option<&Value>) -> Inverse {
        match &self.edit {
            Edit::Resource(_, edit) => edit.inverse(document),
            Edit::List(_, edit) => document.map(|document| edit.inverse(document)).unwrap_or_default(),
            Edit::Unseen(reason) => Inverse::impossible(reason),
        }
    }

    /// What the write cost besides, on a tenant that does not merge locales, given the documents before and after it.
    pub fn dropped_locales(&self, earlier: Option<&Value>, later: Option<&Value>) -> Option<DroppedLocales> {
        match &self.edit {
            Edit::Resource(_, edit) => edit.dropped_locales(earlier, later),
            Edit::List(..) | Edit::Unseen(_) => None,
        }
    }

    /// Sentences on the body's fields that the operation doesn't update.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }

    /// Whether a 2xx answer can report failures.
    pub fn reports_failures_in_body(&self) -> bool {
        self.facts.failures.is_some()
    }

    /// A sentence on the failures that a 2xx answer reports, if it reports any.
    pub fn failure_in(&self, answer: &Value) -> Option<String> {
        let place = self.facts.failures?.trim_start_matches('.');
        let count_of = |report: &Value| match report {
            Value::Null | Value::Bool(true) => 0,
            Value::Number(count) => count.as_f64().map_or(0, |count| count as u64),
            _ => 1,
        };
        let count = all_at(answer, place).into_iter().map(count_of).fold(0, u64::saturating_add);
        let failures = if count == 1 { "1 failure".to_owned() } else { format!("{count} failures") };
        let place = if place.is_empty() { "its body".to_owned() } else { format!("`{place}`") };
        (count > 0).then(|| format!("The answer reports {failures} in {place}."))
    }

    /// The answer's top-level members that only the server can assign, and that the body didn't give.
    pub fn assigned_fields(&self) -> Vec<String> {
        self.assigned_fields.clone()
    }
}

/// Warnings for a listed operation that merges or replaces. `sent` is its body, named as in the document.
pub(super) fn warnings_for(facts: &Facts, sent: &Value) -> Vec<String> {
    let names = || members(sent).map(|(name, _)| name);
    let written: Vec<_> = names().filter(|name| facts.is_writable(name)).collect();
    let mut ignored: Vec<_> = names().filter(|name| facts.is_ignored(name)).collect();
    let mut warnings = Vec::new();
    for (fields, advice) in &facts.elsewhere {
        let named: Vec<_> = ignored.extract_if(.., |name| fields.contains(name)).collect();
        if !named.is_empty() {
            warnings.push(format!("This operation doesn't update {}. {advice}", name_list(&named)));
        }
    }
    if !ignored.is_empty() {
        warnings.push(format!("This operation doesn't update {}.", name_list(&ignored)));
    }
    let is_doubtful = |name: &&str| !facts.documented.is_empty() && !is_among(&facts.documented, name);
    let doubtful: Vec<_> = written.iter().copied().filter(is_doubtful).collect();
    if !doubtful.is_empty() {
        let names = name_list(&doubtful);
        warnings.push(format!(
            "This operation isn't documented to update {names}, so the service may ignore that."
        ));
    }
    let unsourced: Vec<_> = written.into_iter().filter(|name| lacks_source(&sent[*name])).collect();
    if !unsourced.is_empty() {
        let names = name_list(&unsourced);
        warnings.push(format!("The service ignores `markup` in {names}. Put the text in `source`."));
    }
    warnings
}
