//! Code versions.

use serde_json::{Value, json};

use crate::call::Call;
use crate::json::text;
use crate::paging::unpaged;
use crate::reply::{Answer, Reply};
use crate::resource::Resource;
use crate::route::{Api, special};
use crate::seed::CODE_VERSIONS;

#[rustfmt::skip]
pub const API: Api = Api {
    id: "dx/scripts/v1",
    description: "Uploaded code versions, of which one is active.",
    scopes: "sfcc.scripts sfcc.scripts.rw",
    operations: &[
        special("getCodeVersions", "GET /code-versions?expand", list),
        special("getCodeVersion", "GET /code-versions/{codeVersionId}?expand", |call| version(call).get(call)),
        special("createCodeVersion", "PUT /code-versions/{codeVersionId}", create),
        special("updateCodeVersion", "PATCH /code-versions/{codeVersionId}", activate),
        special("deleteCodeVersion", "DELETE /code-versions/{codeVersionId}", |call| inactive(call)?.delete(call)),
    ],
};

fn version(call: &Call) -> Resource {
    Resource::new(&CODE_VERSIONS, "", call.param(0))
}

/// The path's version, unless it is the active one, which cannot be replaced or deleted.
fn inactive(call: &mut Call) -> Answer<Resource> {
    if version(call).read(call).is_ok_and(|it| it["active"] == true) {
        return Err(Reply::problem(409, "code-version-active", "Activate another code version first."));
    }
    Ok(version(call))
}

fn list(call: &mut Call) -> Answer {
    unpaged(&call.store.table(&CODE_VERSIONS, "").all().collect::<Vec<_>>())
}

fn create(call: &mut Call) -> Answer {
    let empty =
        json!({"active": false, "rollback": false, "cartridges": [], "lastModificationTime": call.time()});
    let version = inactive(call)?;
    let status = if version.find(call).is_some() { 200 } else { 201 };
    Ok(Reply::json(status, &version.save(call, empty)))
}

fn activate(call: &mut Call) -> Answer {
    let id = call.param(0);
    let already_active = version(call).read(call)?["active"] == true;
    let body = call.object()?;
    if body.get("active") != Some(&Value::Bool(true)) || body.get("id").is_some_and(|other| *other != id) {
        return Err(Reply::not_simulated("any change to a code version but {\"active\": true}"));
    }
    let now = call.time();
    let table = call.store.table(&CODE_VERSIONS, "");
    for before in table.all().filter(|_| !already_active).collect::<Vec<_>>() {
        let mut after = Value::clone(&before);
        after["rollback"] = before["active"].clone();
        after["active"] = (before["id"] == id).into();
        if before["id"] == id {
            after["activationTime"] = now.as_str().into();
        }
        table.put(text(&before["id"]), after);
    }
    version(call).get(call)
}
