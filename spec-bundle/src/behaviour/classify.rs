//! Works out a write's [`Effect`], from its row in the table or else from its method and contract.

use std::sync::{LazyLock, OnceLock};

use serde_json::Value;

use super::access::may_be_set;
use super::effect::{Edit, Effect, EffectKind, Reading, warnings_for};
use super::facts::{Caveat, Facts, Loss, Source, Text, Verb};
use super::list_edit::ListEdit;
use super::place;
use super::request::{Request, decode, decode_once};
use super::resource_edit::{ResourceEdit, as_stored};
use super::table::{self, Row};
use super::values::{all_at, id_text};
use crate::catalog::Catalog;
use crate::image::operation::Operation;

/// The parameters that are part of a listed resource's address. Others, such as `maskPasswords`, are not.
const ADDRESS_PARAMETERS: [&str; 2] = ["siteId", "context"];
const NO_READING: &str = "No read shows what this write changes.";

static NO_FACTS: LazyLock<Facts> = LazyLock::new(Facts::default);
static UNLISTED_DELETE: LazyLock<Facts> = LazyLock::new(|| {
    let sentence = "Only what a read showed comes back, and the API may have deleted more.";
    Facts {
        caveats: vec![Caveat { loss: Loss::Partly, conditions: Vec::new(), sentence }],
        ..Facts::default()
    }
});

/// What the table or the contracts say of a write's operation.
struct Class {
    verb: Verb,
    facts: &'static Facts,
    row: Option<&'static Row>,
    reading: Option<Reading>,
    shared_query: String,
    replacing_method: Option<Text>,
    deleting_method: Option<Text>,
    assigns: Vec<String>,
}

impl Catalog {
    /// What a write does. One that nothing is known of [`EffectKind::Acts`], and has no reading.
    pub fn effect(&self, write: &Request) -> Effect {
        let operation = self.route(&write.method, &write.path).ok().map(|route| route.operation);
        let row = match &operation {
            Some(operation) => table::find_template(&write.method, &operation.path),
            None => table::find(&write.method, &write.path),
        };
        let class = match row {
            Some(row) => listed(row, write),
            None => self.unlisted(operation.as_deref(), write),
        };
        class.effect(write)
    }

    fn unlisted(&self, operation: Option<&Operation>, write: &Request) -> Class {
        let api = operation.and_then(|operation| self.read().find(&operation.api));
        let template = operation.map_or("", |operation| operation.path.as_str());
        let rows = || api.into_iter().flat_map(|api| api.rows());
        let has = |method: &Text| rows().any(|row| row.method() == *method && row.path() == template);
        let getter = has(&"GET").then(|| self.route("GET", &write.path).ok()).flatten();
        let getter = getter.map(|route| route.operation).filter(|getter| getter.path == template);
        let declares = |name: &str| getter.iter().flat_map(|it| &it.parameters).any(|it| it.name == name);
        let shared_query = write.query_with(declares);
        // A POST to `/things` adds one if there is a `/things/{thingId}`.
        let item_id = rows().find_map(|row| {
            let name = row.path().strip_prefix(template)?.strip_prefix("/{")?.strip_suffix('}')?;
            (!name.contains('/')).then(|| name.to_owned())
        });
        let verb = match (write.method.as_str(), &write.body) {
            ("PATCH", Some(_)) => Verb::Merges,
            ("PUT", Some(_)) => Verb::Replaces,
            // A body, or a parameter such as `ids`, may name only a part to delete.
            ("DELETE", None) if getter.is_none() || shared_query == write.query => Verb::Deletes,
            ("POST", _) if item_id.is_some() => Verb::Adds,
            _ => Verb::Acts,
        };
        Class {
            verb,
            facts: if verb == Verb::Deletes { &UNLISTED_DELETE } else { &NO_FACTS },
            row: None,
            reading: getter.as_ref().map(|_| reading(write.path.clone(), shared_query.clone(), false)),
            shared_query,
            replacing_method: Some("PUT").filter(has),
            deleting_method: Some("DELETE").filter(has),
            assigns: item_id.into_iter().filter(|name| name != "id").chain(["id".to_owned()]).collect(),
        }
    }
}

fn reading(path: String, query: String, is_paged: bool) -> Reading {
    Reading { request: Request { method: "GET".to_owned(), path, query, body: None }, is_paged }
}

fn join_queries(first: &str, second: &str) -> String {
    [first, second].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("&")
}

fn method_that(row: &Row, verb: Verb) -> Option<Text> {
    row.siblings.iter().find(|(_, other)| *other == verb).map(|(method, _)| *method)
}

fn listed(row: &'static Row, write: &Request) -> Class {
    let shared_query = write.query_with(|name| ADDRESS_PARAMETERS.contains(&name));
    let reading = match row.facts.source {
        Source::SamePath if row.siblings.contains(&("GET", Verb::Reads)) => {
            Some(reading(write.path.clone(), shared_query.clone(), false))
        }
        Source::SamePath | Source::Nowhere => None,
        Source::Other { template, is_paged } => {
            let (template, query) = template.split_once('?').unwrap_or((template, ""));
            Some(reading(row.fill(template, &write.path), join_queries(&shared_query, query), is_paged))
        }
    };
    Class {
        verb: row.verb,
        facts: &row.facts,
        row: Some(row),
        reading,
        shared_query,
        replacing_method: method_that(row, Verb::Replaces),
        deleting_method: method_that(row, Verb::Deletes),
        assigns: row.facts.assigns.iter().map(|name| (*name).to_owned()).collect(),
    }
}

impl Class {
    fn effect(self, write: &Request) -> Effect {
        let facts = self.facts;
        let kind = match self.verb {
            Verb::Merges => EffectKind::Merges,
            Verb::Replaces => EffectKind::Replaces,
            Verb::Deletes => EffectKind::Deletes,
            Verb::AddsMembers | Verb::RemovesMembers => EffectKind::EditsList,
            Verb::Adds => EffectKind::Adds,
            Verb::Reads | Verb::Acts => EffectKind::Acts,
        };
        let (mut warnings, mut assigned_fields) = (Vec::new(), Vec::new());
        let edit = match kind {
            EffectKind::Merges | EffectKind::Replaces | EffectKind::Deletes => {
                self.resource_edit(write, &mut warnings)
            }
            EffectKind::EditsList => self.list_edit(write),
            EffectKind::Adds | EffectKind::Acts => {
                let is_given =
                    |name: &String| write.body.as_ref().is_some_and(|body| id_text(&body[name]).is_some());
                if kind == EffectKind::Adds || self.row.is_some() {
                    assigned_fields.extend(self.assigns.iter().filter(|name| !is_given(name)).cloned());
                }
                None
            }
        };
        let edit = edit.unwrap_or_else(|| {
            let lost = facts.caveats.iter().find(|it| it.loss == Loss::Lost && it.conditions.is_empty());
            let usual = if kind == EffectKind::Adds {
                "What it adds has to be found and removed by hand."
            } else {
                NO_READING
            };
            Edit::Unseen(lost.map_or(usual, |caveat| caveat.sentence).to_owned())
        });
        let answers_with_document = matches!(edit, Edit::Resource(..))
            && self.row.is_some()
            && kind != EffectKind::Deletes
            && facts.source == Source::SamePath
            && !facts.answer_is_empty
            && write.query == self.shared_query;
        let subjects = self.subjects(write);
        Effect { kind, facts, edit, answers_with_document, assigned_fields, subjects, warnings }
    }

    fn subjects(&self, write: &Request) -> Vec<String> {
        let mut subjects = Vec::new();
        for (kind, source) in &self.facts.about {
            let ids = match self.row.and_then(|row| row.text_for(source, &write.path)) {
                Some(in_path) => vec![decode(in_path)],
                None => write.body.iter().flat_map(|body| all_at(body, source)).filter_map(id_text).collect(),
            };
            subjects.extend(ids.into_iter().map(|id| format!("{kind} {id}")));
        }
        subjects
    }

    fn resource_edit(&self, write: &Request, warnings: &mut Vec<String>) -> Option<Edit> {
        let facts = self.facts;
        let sent = as_stored(facts, write.body.as_ref().filter(|_| self.verb != Verb::Deletes));
        if self.row.is_some() {
            *warnings = warnings_for(facts, &sent);
        }
        let reading = self.reading.clone().filter(|_| sent.is_object())?;
        let text_for = |placeholder: &str| {
            self.row.and_then(|row| row.text_for(placeholder, &write.path)).unwrap_or_default()
        };
        let names_another = |(field, placeholder): &&(Text, Text)| {
            let in_path = text_for(placeholder);
            id_text(&sent[*field]).is_some_and(|id| id != decode(in_path) && id != decode_once(in_path))
        };
        if let Some((field, _)) = facts.ids.iter().find(names_another) {
            let reason = format!(
                "The body's `{field}` is not the path's, so the write fails or renames the resource."
            );
            warnings.push(reason.clone());
            return Some(Edit::Unseen(reason));
        }
        let id_for = |(field, placeholder): &(Text, Text)| {
            ((*field).to_owned(), Value::from(decode(text_for(placeholder))))
        };
        let edit = ResourceEdit {
            verb: self.verb,
            facts,
            is_built_in: self.row.is_some(),
            address: address(write, &write.method, write.query.clone()),
            shared_query: self.shared_query.clone(),
            place: place::steps(facts.at, |placeholder| decode(text_for(placeholder))),
            ids: facts.ids.iter().map(id_for).collect(),
            sent,
            replacing_method: self.replacing_method,
            deleting_method: self.deleting_method,
            written: OnceLock::new(),
        };
        Some(Edit::Resource(reading, Box::new(edit)))
    }

    fn list_edit(&self, write: &Request) -> Option<Edit> {
        let (adds, opposite) = match self.facts.destroys_if {
            // One operation does both, as `updateCouponCodes?delete=true` does.
            Some(flag) => {
                let set = format!("{flag}=true");
                let removes = write.query_with(|name| name == flag) == set;
                let others = write.query_with(|name| name != flag);
                if may_be_set(flag, if removes { &others } else { &write.query }) {
                    return Some(Edit::Unseen(format!(
                        "It isn't known what the service makes of this `{flag}`. Give true or false, once."
                    )));
                }
                let query = join_queries(&self.shared_query, if removes { "" } else { &set });
                (!removes, address(write, &write.method, query))
            }
            None => {
                let adds = self.verb == Verb::AddsMembers;
                let method =
                    method_that(self.row?, if adds { Verb::RemovesMembers } else { Verb::AddsMembers })?;
                (adds, address(write, method, self.shared_query.clone()))
            }
        };
        let edit = ListEdit::new(write.body.as_ref()?, adds, self.facts.members?, opposite)?;
        Some(Edit::List(self.reading.clone()?, Box::new(edit)))
    }
}

/// A request to the write's path, without a body.
fn address(write: &Request, method: &str, query: String) -> Request {
    Request { method: method.to_owned(), path: write.path.clone(), query, body: None }
}
