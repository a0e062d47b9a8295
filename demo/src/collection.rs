//! The standard operations on a kind of document: read, list, search, create, update and delete.

use crate::call::Call;
use crate::paging::{USUAL_LIMIT, Window};
use crate::reply::{Answer, Reply};
use crate::resource::Resource;
use crate::search::search;
use crate::store::Kind;

/// What the contract says about writing one kind of document.
pub struct Collection {
    pub kind: &'static Kind,
    /// The status of a PUT that creates.
    pub created_status: u16,
}

impl Collection {
    pub const fn of(kind: &'static Kind) -> Self {
        Self { kind, created_status: 201 }
    }

    /// Answers by the method, and by whether the path ends in a document's id.
    pub fn answer(&self, call: &mut Call, method: &str) -> Answer {
        let resource = Resource::of(call, self.kind)?;
        match method {
            "POST" => search(call, self.kind, &resource.owner),
            "PUT" => {
                let reply = resource.put(call, call.object()?)?;
                Ok(Reply { status: reply.status.min(self.created_status), ..reply })
            }
            "PATCH" => Reply::ok(&resource.update(call, call.object()?)?),
            "DELETE" => resource.delete(call),
            _ if !resource.id.is_empty() => resource.get(call),
            _ => {
                let window = Window::of_query(call, USUAL_LIMIT)?;
                let table = call.store.table(self.kind, &resource.owner);
                window.list(Some(table.len()), window.range(table.len()).map(|it| table.at(it)).collect())
            }
        }
    }
}
