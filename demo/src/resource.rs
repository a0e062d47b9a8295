//! One document in the store: finding it from a request, and reading and writing it.

use serde_json::{Value, json};

use crate::call::Call;
use crate::json::{fields, merge};
use crate::reply::{Answer, Reply};
use crate::seed::KINDS;
use crate::store::{Document, Kind, Owner, Store, child_owner};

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
        child_owner(&self.owner, &self.id)
    }

    pub fn find(&self, call: &mut Call) -> Option<Document> {
        call.store.table(self.kind, &self.owner).get(&self.id)
    }

    pub fn read(&self, call: &mut Call) -> Answer<Document> {
        self.find(call).ok_or_else(|| self.kind.not_found(&self.id))
    }

    pub fn get(&self, call: &mut Call) -> Answer {
        Reply::ok(&self.read(call)?)
    }

    /// Merges an object into the document, which must exist.
    pub fn update(&self, call: &mut Call, changes: Value) -> Answer<Value> {
        let mut document = Value::clone(&*self.read(call)?);
        merge(&mut document, fields(changes));
        Ok(self.save(call, document))
    }

    /// Stores an object as the document, with its id and its dates.
    pub fn save(&self, call: &mut Call, object: Value) -> Value {
        let created = self.find(call).map_or_else(|| call.time().into(), |it| it["creationDate"].clone());
        let mut document = json!({self.kind.id_field: self.id});
        merge(&mut document, fields(object));
        merge(&mut document, fields(json!({"creationDate": created, "lastModified": call.time()})));
        call.store.table(self.kind, &self.owner).put(&self.id, document.clone());
        document
    }

    /// Merges in fields that the tenant works out from other documents, such as a product's price.
    /// That is no edit, so `lastModified` stays. A missing document is left missing.
    pub fn set_derived(&self, call: &mut Call, changes: Value) {
        if let Some(before) = self.find(call) {
            let mut document = Value::clone(&before);
            merge(&mut document, fields(changes));
            call.store.table(self.kind, &self.owner).put(&self.id, document);
        }
    }

    /// Removes the document and all that it owns. Says whether it was there.
    pub fn remove(&self, call: &mut Call) -> bool {
        remove_owned(call.store, self.kind, &self.path());
        call.store.table(self.kind, &self.owner).remove(&self.id)
    }

    pub fn delete(&self, call: &mut Call) -> Answer {
        self.remove(call).then(|| Reply::empty(204)).ok_or_else(|| self.kind.not_found(&self.id))
    }
}

fn remove_owned(store: &mut Store, kind: &Kind, path: &str) {
    for child in
        KINDS.iter().filter(|it| matches!(it.owner, Owner::Document(parent) if parent.name == kind.name))
    {
        for id in store.table(child, path).clear() {
            remove_owned(store, child, &child_owner(path, &id));
        }
    }
}
