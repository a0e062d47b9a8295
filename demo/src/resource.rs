//! The operations that most kinds of document share.

use serde_json::{Map, Value, json};

use crate::call::Call;
use crate::paging::{USUAL_LIMIT, Window};
use crate::reply::{Answer, Reply};
use crate::seed;
use crate::store::{Document, Kind};

/// The address of one document.
pub struct Resource {
    pub kind: &'static Kind,
    pub owner: String,
    pub id: String,
}

impl Resource {
    pub fn new(kind: &'static Kind, owner: impl Into<String>, id: impl Into<String>) -> Self {
        Self { kind, owner: owner.into(), id: id.into() }
    }

    /// The organization's document that the path's first id names.
    pub fn global(kind: &'static Kind, call: &Call) -> Self {
        Self::new(kind, "", call.param(0))
    }

    /// The document that the path's first id names, in the site of the query.
    pub fn in_site(kind: &'static Kind, call: &Call) -> Self {
        Self::new(kind, call.site(), call.param(0))
    }

    pub fn read(&self, call: &mut Call) -> Answer<Document> {
        call.store.table(self.kind, &self.owner).get(&self.id).ok_or_else(|| self.kind.not_found(&self.id))
    }

    pub fn get(&self, call: &mut Call) -> Answer {
        Reply::ok(&self.read(call)?)
    }

    /// Creates the document (201) or replaces it (200).
    pub fn put(&self, call: &mut Call, fields: Map<String, Value>) -> Answer {
        let before = self.read(call).ok();
        let created = before.as_ref().map_or_else(|| seed::now().into(), |it| it["creationDate"].clone());
        let document =
            self.save(call, json!({self.kind.id_field: self.id, "creationDate": created}), fields)?;
        Ok(Reply::json(if before.is_some() { 200 } else { 201 }, &document))
    }

    pub fn patch(&self, call: &mut Call) -> Answer {
        let fields = call.object()?;
        Reply::ok(&self.update(call, fields)?)
    }

    pub fn update(&self, call: &mut Call, fields: Map<String, Value>) -> Answer<Value> {
        let before = Value::clone(&*self.read(call)?);
        self.save(call, before, fields)
    }

    pub fn delete(&self, call: &mut Call) -> Answer {
        let removed = call.store.table(self.kind, &self.owner).remove(&self.id);
        removed.then(|| Reply::empty(204)).ok_or_else(|| self.kind.not_found(&self.id))
    }

    fn save(&self, call: &mut Call, mut document: Value, fields: Map<String, Value>) -> Answer<Value> {
        if let Some(other) = fields.get(self.kind.id_field).filter(|id| **id != self.id) {
            let detail = format!("The body's id, {other}, is not the path's, \"{}\".", self.id);
            return Err(Reply::problem(400, "id-conflict", &detail));
        }
        merge(&mut document, fields);
        document["lastModified"] = seed::now().into();
        call.store.table(self.kind, &self.owner).put(&self.id, document.clone());
        Ok(document)
    }
}

/// A JSON merge patch: a map keeps its other locales and sites, and null removes a field.
pub fn merge(document: &mut Value, fields: Map<String, Value>) {
    let Value::Object(document) = document else { return *document = fields.into() };
    for (name, value) in fields {
        match value {
            Value::Null => drop(document.shift_remove(&name)),
            Value::Object(inner) => merge(document.entry(name).or_insert_with(|| json!({})), inner),
            value => drop(document.insert(name, value)),
        }
    }
}

pub fn list(call: &mut Call, kind: &Kind, owner: &str) -> Answer {
    let window = Window::of_query(call, USUAL_LIMIT)?;
    let table = call.store.table(kind, owner);
    window.list(Some(table.len()), window.range(table.len()).map(|position| table.at(position)).collect())
}

/// The fields of a `json!({...})` object.
pub fn fields(object: Value) -> Map<String, Value> {
    if let Value::Object(fields) = object { fields } else { Map::new() }
}
