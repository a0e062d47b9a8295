//! Compiles one OpenAPI document into its items of an image.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use super::annotation::{Annotation, Annotations, route_key};
use super::auth::Access;
use super::document::{Declared, items, members, pointer, version_text};
use super::facts::facts;
use super::layout::{Api, Origin, Row, SECTIONS, Section};
use super::operation::{Operation, ParameterLocation};
use super::table::{self, Table};
use super::template::{self, Keys};
use super::terms;

/// The sections of a single API.
pub struct Compiled(Vec<u8>);

impl Compiled {
    pub fn api(&self) -> Api<'_> {
        Api { sections: Table::new(&self.0), position: 0 }
    }
}

/// One operation, with all that is known of it.
struct KnownOperation<'a> {
    declared: Declared<'a>,
    facts: Operation,
    annotation: Annotation,
    access: Access,
}

pub fn compile(
    id: &str,
    document: &Value,
    origin: Origin,
    status: Option<&str>,
    annotations: &Annotations,
) -> Compiled {
    let targets = targets(document);
    let pointers = table::write(targets.keys());
    let number = |pointer: &str| Table::new(&pointers).find(pointer);
    let known_of = |declared| {
        let facts = facts(id, &declared);
        let annotation = annotations.operations.get(&route_key(&declared)).cloned().unwrap_or_default();
        let access = Access::of(&facts, declared.security(), annotation.needs_registered_shopper);
        KnownOperation { declared, facts, annotation, access }
    };
    let operations: Vec<_> = Declared::all(document).map(known_of).collect();
    let row = |one: &KnownOperation| {
        Row::write(&one.facts, &one.access, alias(one, &operations, origin), &one.annotation.purpose)
    };
    let facts_json = |known: &KnownOperation| serde_json::to_vec(&known.facts).unwrap_or_default();
    let member = |(name, value): (String, Value)| {
        let keys = Keys::Keywords.inside(&name).unwrap_or(Keys::Data);
        table::write([name.into_bytes(), template::store(&value, keys, &number)])
    };
    let members_table = |known| table::write(shown(known).into_iter().map(member));
    let target = |value: &&Value| template::store(value, Keys::Keywords, &number);
    let (terms, postings) =
        terms::index(operations.iter().map(|known| (&known.facts, &known.declared, &known.annotation)));
    let parameters = operations.iter().flat_map(|known| &known.facts.parameters);
    let headers = parameters.filter(|parameter| parameter.location == ParameterLocation::Header);
    let headers: BTreeSet<_> = headers.map(|header| header.name.to_ascii_lowercase()).collect();

    let mut sections: [Vec<u8>; SECTIONS] = Default::default();
    let mut set = |section: Section, bytes: Vec<u8>| sections[section as usize] = table::write([bytes]);
    set(Section::Id, id.into());
    set(Section::Origin, vec![origin as u8]);
    set(Section::Entry, entry(id, document, origin, status, &annotations.note).to_string().into());
    set(Section::Rows, table::write(operations.iter().map(row)));
    set(Section::Terms, terms);
    set(Section::Postings, postings);
    set(Section::Facts, table::write(operations.iter().map(facts_json)));
    set(Section::Members, table::write(operations.iter().map(members_table)));
    set(Section::Headers, table::write(headers));
    if origin == Origin::Builtin {
        set(Section::Annotations, serde_json::to_vec(annotations).unwrap_or_default());
    }
    set(Section::Targets, table::write(targets.values().map(target)));
    set(Section::Pointers, pointers);
    Compiled(table::write(sections))
}

/// The built-in id of an operation that this contract names otherwise, or nothing.
fn alias<'a>(known: &'a KnownOperation, all: &[KnownOperation], origin: Origin) -> &'a str {
    let builtin_id = known.annotation.builtin_id.as_str();
    let has_that_id = |other: &KnownOperation| other.facts.operation_id.as_deref() == Some(builtin_id);
    // The author of a local contract may give the id to another operation. A sync may not.
    let is_reassigned = || origin == Origin::Local && all.iter().any(has_that_id);
    if builtin_id.is_empty() || has_that_id(known) || is_reassigned() { "" } else { builtin_id }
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
fn entry(id: &str, document: &Value, origin: Origin, status: Option<&str>, note: &str) -> Value {
    let mut segments = id.split('/');
    let mut entry = json!({
        "id": id,
        "apiFamily": segments.next(),
        "apiName": segments.next(),
        "apiVersion": segments.next(),
        "schemaVersion": version_text(&document["info"]["version"]),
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
    if !note.is_empty() {
        entry["note"] = json!(note);
    }
    entry
}

/// The operation as `spec.paths` shows it.
fn shown(KnownOperation { declared, facts, annotation, access }: &KnownOperation) -> Map<String, Value> {
    let first =
        ["summary", "description"].into_iter().filter_map(|name| Some((name, declared.operation.get(name)?)));
    let mut shown: Map<_, _> = first
        .chain(members(declared.operation))
        .map(|(name, value)| (name.to_owned(), value.clone()))
        .collect();
    if !annotation.note.is_empty() {
        shown.insert("note".into(), json!(annotation.note));
    }
    shown.insert("api".into(), json!(facts.api));
    shown.insert("parameters".into(), declared.parameters().cloned().collect());
    shown.insert("security".into(), items(declared.security()).into());
    shown.insert("auth".into(), access.describe(facts, declared.security()));
    shown
}
