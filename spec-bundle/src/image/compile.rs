//! Compiles one OpenAPI document into its items of an image.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::document::{Declared, items, members, pointer};
use super::facts::facts;
use super::operation::Operation;
use super::table::{self, Table};
use super::template::{self, Keys};
use super::{Api, Origin, Row, SECTIONS, Section, auth, terms};

/// The sections of a single API.
pub struct Compiled(Vec<u8>);

impl Compiled {
    pub fn api(&self) -> Api<'_> {
        Api { sections: Table::new(&self.0), position: 0 }
    }
}

pub fn compile(id: &str, document: &Value, origin: Origin, status: Option<&str>) -> Compiled {
    let targets = targets(document);
    let pointers = table::write(targets.keys());
    let number = |pointer: &str| Table::new(&pointers).find(pointer);
    let operations: Vec<_> =
        Declared::all(document).map(|declared| (facts(id, &declared), declared)).collect();
    let per_operation = |write: &dyn Fn(&Operation, &Declared) -> Vec<u8>| {
        table::write(operations.iter().map(|(facts, declared)| write(facts, declared)))
    };

    let mut sections: [Vec<u8>; SECTIONS] = Default::default();
    let mut set = |section: Section, bytes: Vec<u8>| sections[section as usize] = table::write([bytes]);
    set(Section::Id, id.into());
    set(Section::Origin, vec![origin as u8]);
    set(Section::Entry, entry(id, document, origin, status).to_string().into());
    set(
        Section::Rows,
        per_operation(&|facts, declared| Row::write(facts, auth::Types::of(id, declared.security()))),
    );
    let (terms, postings) = terms::index(&operations);
    set(Section::Terms, terms);
    set(Section::Postings, postings);
    set(Section::Facts, per_operation(&|facts, _| serde_json::to_vec(facts).unwrap_or_default()));
    set(
        Section::Members,
        per_operation(&|facts, declared| {
            table::write(shown(facts, declared).iter().map(|(name, value)| {
                let keys = Keys::Keywords.inside(name).unwrap_or(Keys::Data);
                table::write([name.as_bytes(), &template::store(value, keys, &number)])
            }))
        }),
    );
    set(
        Section::Targets,
        table::write(targets.values().map(|value| template::store(value, Keys::Keywords, &number))),
    );
    set(Section::Pointers, pointers);
    Compiled(table::write(sections))
}

/// Every component, and whatever else a reference names, by pointer.
fn targets(document: &Value) -> BTreeMap<String, &Value> {
    let escape = |name: &str| name.replace('~', "~0").replace('/', "~1");
    let mut targets = BTreeMap::new();
    for (kind, components) in members(&document["components"]) {
        for (name, component) in members(components) {
            targets.insert(format!("/components/{}/{}", escape(kind), escape(name)), component);
        }
    }
    let mut pending = vec![document];
    while let Some(value) = pending.pop() {
        targets.extend(pointer(value).and_then(|at| Some((at.to_owned(), document.pointer(at)?))));
        pending.extend(items(value).iter().chain(members(value).map(|(_, member)| member)));
    }
    targets
}

/// The API's element of `spec.apis`, but for `authTypes`, which depends on the filter.
fn entry(id: &str, document: &Value, origin: Origin, status: Option<&str>) -> Value {
    let mut segments = id.split('/');
    let version = match &document["info"]["version"] {
        Value::Number(number) => number.to_string(),
        other => other.as_str().unwrap_or_default().into(),
    };
    let mut entry = json!({
        "id": id,
        "apiFamily": segments.next(),
        "apiName": segments.next(),
        "apiVersion": segments.next(),
        "schemaVersion": version,
        "status": status.unwrap_or(origin.as_str()),
        "file": "",
        "source": "",
    });
    if origin != Origin::Local {
        entry["source"] = json!(format!(
            "https://{{shortCode}}.api.commercecloud.salesforce.com/dx/scapi-schemas/v1/organizations/{{organizationId}}/schemas/{id}"
        ));
    }
    match origin {
        Origin::Builtin => entry["file"] = json!(format!("scapi/{id}.json")),
        _ => entry["origin"] = json!(origin.as_str()),
    }
    entry
}

/// The operation as `spec.paths` shows it.
fn shown(facts: &Operation, declared: &Declared) -> Map<String, Value> {
    let first =
        ["summary", "description"].into_iter().filter_map(|name| Some((name, declared.operation.get(name)?)));
    let mut shown: Map<_, _> = first
        .chain(members(declared.operation))
        .map(|(name, value)| (name.to_owned(), value.clone()))
        .collect();
    shown.insert("api".into(), json!(facts.api));
    shown.insert("parameters".into(), declared.parameters().cloned().collect());
    shown.insert("security".into(), items(declared.security()).into());
    shown.insert("auth".into(), auth::describe(facts, declared.security()));
    shown
}
