//! A write that merges into, replaces or deletes one resource.

use std::sync::OnceLock;

use serde_json::{Value, json};

use super::facts::{Facts, Text, Verb};
use super::inverse::{DroppedLocales, Inverse};
use super::keyed;
use super::place::{self, Step};
use super::request::Request;
use super::sameness::{
    comparable, is_locale, is_masked, is_password_mask, is_same, respell_locales, spell_as_service,
};
use super::values::{Fields, keep_sources, leaves, merge, name_list, remove_at, render, reverse, select};
use crate::image::document::members;

#[derive(Clone, Debug)]
pub(super) struct ResourceEdit {
    /// `Merges`, `Replaces` or `Deletes`.
    pub verb: Verb,
    pub facts: &'static Facts,
    /// False for a Custom API, where `markup` is a field like any other.
    pub is_built_in: bool,
    /// The write, without its body.
    pub address: Request,
    /// The query that names the resource to the path's other methods, such as `siteId=Site`.
    pub shared_query: String,
    /// Where the resource is in the reading's answer.
    pub place: Vec<Step>,
    /// The identifying fields, with their values from the path.
    pub ids: Fields,
    /// The body, with its fields named as in the document.
    pub sent: Value,
    /// The path's methods that make the resource and delete it.
    pub replacing_method: Option<Text>,
    pub deleting_method: Option<Text>,
    /// Filled at its first use.
    pub written: OnceLock<Fields>,
}

impl ResourceEdit {
    /// The part of a resource or of a body that a write can set.
    fn writable(&self, resource: &Value) -> Fields {
        let Value::Object(fields) = resource else {
            // A Custom API may answer with a list or a number.
            return Fields::from_iter([("value".to_owned(), resource.clone())]);
        };
        self.writable_among(fields.iter())
    }

    fn writable_among<'a>(&self, fields: impl Iterator<Item = (&'a String, &'a Value)>) -> Fields {
        let fields = fields.filter(|(name, _)| self.facts.is_writable(name));
        let mut fields: Fields = fields.map(|(name, value)| (name.clone(), value.clone())).collect();
        if self.is_built_in {
            for (name, value) in &mut fields {
                keep_sources(value);
                spell_as_service(self.facts, name, value);
            }
        }
        let mut fields = Value::Object(fields);
        let nested = self.facts.computed.iter().filter(|name| name.contains('.'));
        let is_sent = |dotted: &str| dotted.split('.').try_fold(&self.sent, Value::get).is_some();
        let unsent = self.facts.if_sent.iter().filter(|name| !is_sent(name));
        nested.chain(unsent).for_each(|name| remove_at(&mut fields, name));
        if let Value::Object(fields) = fields { fields } else { Fields::new() }
    }

    /// What the body sets.
    fn written(&self) -> &Fields {
        self.written.get_or_init(|| self.writable(&self.sent))
    }

    fn with_body(&self, verb: Verb, sent: Value) -> Self {
        Self { verb, sent, written: OnceLock::new(), ..self.clone() }
    }

    fn resource_in<'a>(&self, document: Option<&'a Value>) -> Option<&'a Value> {
        let resource = place::find(document?, &self.place)?;
        let is_absent = self.facts.is_absent_when_empty && comparable(&self.writable(resource)).is_empty();
        (!is_absent).then_some(resource)
    }

    pub fn touched(&self, document: Option<&Value>) -> Option<Fields> {
        self.resource_in(document).map(|resource| self.touched_in(resource))
    }

    pub fn whole(&self, document: Option<&Value>) -> Option<Fields> {
        self.resource_in(document).map(|resource| self.comparable(&self.writable(resource)))
    }

    /// `values` has some of the resource's fields, and null for one that has no value.
    pub fn with_values(&self, document: Option<&Value>, values: &Value) -> Option<Value> {
        let Value::Object(values) = values else {
            return self.with_body(Verb::Deletes, json!({})).applied_to(document.cloned());
        };
        let verb = if self.resource_in(document).is_some() { Verb::Merges } else { Verb::Replaces };
        self.with_body(verb, values.clone().into()).applied_to(document.cloned())
    }

    /// The body, with the elements that others have changed between two touched states.
    pub fn rebased(&self, before: &Value, now: &Value) -> Option<Value> {
        let (intended, mut body) = (self.intended()?, None);
        for (name, _) in &self.facts.keyed {
            if let Some(merged) =
                keyed::merged(self.facts, name, [before.get(name), intended.get(*name), now.get(name)])
            {
                let fields = body.get_or_insert_with(|| self.sent.clone()).as_object_mut()?;
                fields.insert((*name).to_owned(), merged);
            }
        }
        body
    }

    /// The counter that the write would set back to zero, even if it changes no field.
    pub fn counter_reset_in(&self, document: Option<&Value>) -> Option<Text> {
        let (field, counter) = self.facts.resets?;
        let count = self.resource_in(document)?.get(counter)?.as_f64()?;
        (count != 0.0 && self.sent.get(field).is_some_and(|value| !value.is_null())).then_some(counter)
    }

    fn touched_in(&self, resource: &Value) -> Fields {
        if self.verb != Verb::Merges {
            return self.comparable(&self.writable(resource));
        }
        // Only the sent fields are looked at, so that a small write to a large resource costs little.
        let fields = match resource {
            Value::Object(all) => {
                self.writable_among(self.written().keys().filter_map(|name| all.get_key_value(name)))
            }
            other => self.writable(other),
        };
        self.comparable(&select(&fields, self.written()))
    }

    fn comparable(&self, fields: &Fields) -> Fields {
        let mut fields = comparable(fields);
        for name in &self.facts.unordered {
            if let Some(Value::Array(items)) = fields.get_mut(*name) {
                items.sort_by_cached_key(Value::to_string);
            }
        }
        fields
    }

    pub fn applied_to(&self, mut document: Option<Value>) -> Option<Value> {
        let earlier_fields = match &mut document {
            Some(Value::Object(fields)) if self.place.is_empty() => Some(std::mem::take(fields)),
            Some(document) => place::find(document, &self.place).and_then(Value::as_object).cloned(),
            None => None,
        };
        let mut fields = match (self.verb, earlier_fields) {
            (Verb::Merges, Some(fields)) => Some(fields),
            (Verb::Merges, None) => return document,
            (Verb::Replaces, None) => Some(self.ids.clone()),
            (Verb::Deletes, _) if !self.facts.is_absent_when_empty => None,
            (_, fields) => fields.map(|mut fields| {
                fields.retain(|name, _| !self.facts.is_writable(name));
                fields
            }),
        };
        if let Some(fields) = &mut fields {
            merge(fields, self.written());
            if self.is_built_in {
                render(fields, self.written());
            }
        }
        if self.place.is_empty() {
            return fields.map(Value::Object);
        }
        let mut document = document?;
        if fields.is_none() && matches!(self.place[..], [Step::Member(_)]) {
            // The document is only an envelope, `{data: ...}`, and goes with the resource.
            return None;
        }
        place::put(&mut document, &self.place, fields.map(Value::Object));
        Some(document)
    }

    pub fn intended(&self) -> Option<Fields> {
        let fields = self.comparable(self.written());
        let is_absent = self.verb == Verb::Deletes || (self.facts.is_absent_when_empty && fields.is_empty());
        (!is_absent).then_some(fields)
    }

    /// The body's fields that a read doesn't show.
    pub fn unreadable_fields(&self) -> Vec<&str> {
        members(&self.sent).map(|(name, _)| name).filter(|name| self.facts.is_unreadable(name)).collect()
    }

    pub fn ignored_differences(&self, document: Option<&Value>) -> Vec<String> {
        let Some(resource) = self.resource_in(document) else { return Vec::new() };
        // A program that writes back what it read sends these too, and they move by themselves.
        let changes_alone =
            |name: &str| ["Count", "Time", "Date", "Updated"].iter().any(|end| name.ends_with(end));
        let differing = members(&self.sent).filter(|(name, value)| {
            self.facts.is_ignored(name) && !changes_alone(name) && !is_same(resource.get(name), Some(value))
        });
        differing.map(|(name, _)| name.to_owned()).collect()
    }

    pub fn inverse(&self, document: Option<&Value>) -> Inverse {
        match self.resource_in(document) {
            Some(resource) if !resource.is_object() => Inverse::impossible(
                "The earlier document is not a JSON object, so it isn't known how to write it back.",
            ),
            // The sentence is the one that a plan gave, which knew only the touched state.
            resource => {
                let mut inverse = Inverse {
                    requests: self.inverse_from(resource).requests,
                    ..self.inverse_from(self.touched(document).map(Value::Object).as_ref())
                };
                if let Some(counter) = self.counter_reset_in(document).filter(|_| !inverse.is_partial) {
                    inverse.is_partial = true;
                    inverse.add_risk(&format!("It reset `{counter}`, which no write puts back."));
                }
                inverse
            }
        }
    }

    /// The inverse for a resource, or for just its touched part.
    pub fn inverse_from(&self, resource: Option<&Value>) -> Inverse {
        let after = self.intended();
        let Some(resource) = resource else {
            let makes_it = self.verb == Verb::Replaces && after.is_some();
            let mut inverse = match self.deleting_method {
                _ if !makes_it => Inverse::default(),
                Some(method) => Inverse::of(self.request(method, None)),
                None => Inverse::impossible("There was nothing here before, and no operation removes it."),
            };
            if let Some(sentence) = self.facts.if_absent {
                inverse.add_loss(sentence);
            }
            return inverse;
        };
        let before = self.touched_in(resource);
        let mut inverse = match self.verb {
            _ if after.as_ref() == Some(&before) => Inverse::default(),
            Verb::Merges => self.merge_back(resource),
            _ => self.put_back(resource),
        };
        for body in inverse.requests.iter_mut().filter_map(|request| request.body.as_mut()) {
            let mut spellings = resource.clone();
            add_missing(&mut spellings, &self.sent);
            respell_locales(body, &spellings);
        }
        let unreadable = self.unreadable_fields();
        if !unreadable.is_empty() {
            inverse.add_loss(&format!("No read shows the earlier value of {}.", name_list(&unreadable)));
        }
        inverse.limited_by(self.facts, &before, after.as_ref())
    }

    /// See [`super::Effect::dropped_locales`].
    pub fn dropped_locales(&self, earlier: Option<&Value>, later: Option<&Value>) -> Option<DroppedLocales> {
        let resource = self.resource_in(earlier).filter(|_| self.verb == Verb::Merges)?;
        let (before, after) = (self.writable(resource), self.writable(self.resource_in(later)?));
        let (mut lost, mut body) = (Vec::new(), self.ids_of(resource));
        for (name, sent) in self.written().iter().filter(|(_, sent)| sent.is_object()) {
            let is_gone = |locale: &str| after.get(name).and_then(|kept| kept.get(locale)).is_none();
            for (locale, value) in before.get(name).into_iter().flat_map(members) {
                if is_locale(locale) && sent.get(locale).is_none() && is_gone(locale) {
                    lost.push(([name.clone(), locale.to_owned()], value.clone()));
                    // Such a tenant replaces the map again, so this carries all of it.
                    body.insert(name.clone(), before[name].clone());
                }
            }
        }
        let mut body = Value::Object(body);
        respell_locales(&mut body, resource);
        let repair = Request { body: Some(body), ..self.address.clone() };
        (!lost.is_empty()).then_some(DroppedLocales { lost, repair })
    }

    fn merge_back(&self, resource: &Value) -> Inverse {
        let earlier = self.writable(resource);
        let mut reversal = reverse(&earlier, self.written());
        let mut inverse = Inverse::default();
        self.drop_what_cannot_go_back(&mut reversal.restored, &mut inverse);
        self.drop_what_cannot_go_back(&mut reversal.cleared, &mut inverse);
        // Only what the write itself repeated: it was accepted without the rest.
        let mut repeated = select(&earlier, self.written());
        repeated.retain(|name, _| self.facts.repeats.contains(&name.as_str()));
        let required: Fields = self.ids_of(resource).into_iter().chain(repeated).collect();
        let cleared: Vec<_> = leaves(&reversal.cleared).into_iter().map(|(name, _)| name).collect();
        if !cleared.is_empty() {
            inverse.add_risk(&format!(
                "There was no value in {} before, and the service doesn't promise that null clears a field.",
                name_list(&cleared)
            ));
        }
        // The nulls go apart and last, so that a refusal of them doesn't hold up the rest.
        for changes in [reversal.restored, reversal.cleared].into_iter().filter(|it| !it.is_empty()) {
            let mut body = required.clone();
            overlay(&mut body, changes);
            if let Some((in_body, in_document)) = self.facts.renames {
                body =
                    body.shift_remove(in_document).map(|it| (in_body.to_owned(), it)).into_iter().collect();
            }
            inverse.requests.push(Request { body: Some(body.into()), ..self.address.clone() });
        }
        inverse
    }

    fn put_back(&self, resource: &Value) -> Inverse {
        let Some(method) = self.replacing_method else {
            return Inverse::impossible("No operation makes it again under the same id.");
        };
        let (mut inverse, mut earlier) = (Inverse::default(), self.writable(resource));
        if self
            .facts
            .masks
            .iter()
            .any(|name| earlier.get(*name).and_then(Value::as_str).is_some_and(is_masked))
        {
            return Inverse::impossible("The service masks a part of it, so it can't be written back whole.");
        }
        self.drop_what_cannot_go_back(&mut earlier, &mut inverse);
        let body: Fields = self.ids_of(resource).into_iter().chain(earlier).collect();
        inverse.requests.push(self.request(method, (!self.facts.has_no_body).then(|| body.into())));
        inverse
    }

    /// Writing `************` back would make it the password, and the service refuses a date that moves back.
    fn drop_what_cannot_go_back(&self, fields: &mut Fields, inverse: &mut Inverse) {
        let is_mask = |(name, value): &(String, &Value)| {
            is_password_mask(value)
                || self.facts.masks.contains(&name.as_str()) && value.as_str().is_some_and(is_masked)
        };
        let masked: Vec<_> = leaves(fields).into_iter().filter(is_mask).map(|(name, _)| name).collect();
        let mut kept = Value::Object(std::mem::take(fields));
        for name in masked.iter().map(String::as_str).chain(self.facts.forward_only.iter().copied()) {
            remove_at(&mut kept, name);
        }
        if let Value::Object(kept) = kept {
            *fields = kept;
        }
        fields.retain(|_, value| value.as_object().is_none_or(|members| !members.is_empty()));
        if !masked.is_empty() {
            inverse.add_loss(&format!("The service masks the earlier value of {}.", name_list(&masked)));
        }
    }

    fn ids_of(&self, resource: &Value) -> Fields {
        let value_of = |(name, in_path): (&String, &Value)| {
            (name.clone(), resource.get(name).unwrap_or(in_path).clone())
        };
        self.ids.iter().map(value_of).collect()
    }

    fn request(&self, method: &str, body: Option<Value>) -> Request {
        let query = if method == self.address.method { &self.address.query } else { &self.shared_query };
        Request { method: method.to_owned(), path: self.address.path.clone(), query: query.clone(), body }
    }
}

/// The body with its fields named, and its values spelled, as the document has them.
pub(super) fn as_stored(facts: &Facts, body: Option<&Value>) -> Value {
    let mut body = body.cloned().unwrap_or_else(|| json!({}));
    let Value::Object(fields) = &mut body else { return body };
    if let Some((in_body, in_document)) = facts.renames {
        let value = fields.shift_remove(in_body);
        fields.shift_remove(in_document);
        fields.extend(value.map(|value| (in_document.to_owned(), value)));
    }
    if let Some((sent, stored)) = facts.stores {
        fields.values_mut().filter(|value| *value == sent).for_each(|value| *value = stored.into());
    }
    body
}

/// Like a merge, but a null stays in the result.
fn overlay(body: &mut Fields, changes: Fields) {
    for (name, value) in changes {
        match (body.get_mut(&name), value) {
            (Some(Value::Object(inner)), Value::Object(changes)) => overlay(inner, changes),
            (_, value) => drop(body.insert(name, value)),
        }
    }
}

/// Adds the members of `more` that `value` lacks, at any depth.
fn add_missing(value: &mut Value, more: &Value) {
    let Value::Object(fields) = value else { return };
    for (name, member) in members(more) {
        add_missing(fields.entry(name).or_insert_with(|| member.clone()), member);
    }
}
