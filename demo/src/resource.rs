//! One document in the store: finding it from a request, and reading and writing it.

use serde_json::{Map, Value, json};

use crate::call::Call;
use crate::json::merge;
use crate::reply::{Answer, Reply};
use crate::store::{Document, Kind, Owner};
use crate::world;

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

    /// The document that a request names. Its owners must exist, such as the catalog of a category.
    pub fn of(call: &mut Call, kind: &'static Kind) -> Answer<Self> {
        let owner = match kind.owner {
            Owner::Organization => String::new(),
            Owner::Site => call.site(),
            Owner::Document(parent) => Self::existing(call, parent)?.path(),
        };
        Ok(Self::new(kind, owner, call.param(kind.depth())))
    }

    /// Like [`Resource::of`], but the document must exist too.
    pub fn existing(call: &mut Call, kind: &'static Kind) -> Answer<Self> {
        let resource = Self::of(call, kind)?;
        resource.read(call).map(|_| resource)
    }

    /// Its name as the owner of other documents, such as `storefront/sale`.
    pub fn path(&self) -> String {
        if self.owner.is_empty() { self.id.clone() } else { format!("{}/{}", self.owner, self.id) }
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
        let created = before.as_ref().map_or_else(|| world::now().into(), |it| it["creationDate"].clone());
        let document =
            self.save(call, json!({self.kind.id_field: self.id, "creationDate": created}), fields)?;
        Ok(Reply::json(if before.is_some() { 200 } else { 201 }, &document))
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
        document["lastModified"] = world::now().into();
        call.store.table(self.kind, &self.owner).put(&self.id, document.clone());
        Ok(document)
    }
}
