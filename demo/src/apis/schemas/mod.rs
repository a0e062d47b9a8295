//! The Schemas API. It serves a contract for each simulated API, and those of [`crate::Options::contracts`].

mod contract;
mod expand;

use serde_json::{Value, json};

use crate::call::Call;
use crate::reply::{Answer, Reply};
use crate::route::{Api, Scopes, operation};

const SCOPES: Scopes = &["sfcc.scapi-schemas"];
const FILTERS: [&str; 4] = ["apiFamily", "apiName", "apiVersion", "status"];
const DEPRECATED: &str = "checkout/shopper-baskets/v1";

pub const API: Api = Api {
    id: "dx/scapi-schemas/v1",
    description: "The contracts of this tenant's APIs.",
    operations: &[
        operation("getSchemas", "GET /schemas", SCOPES, list).query("apiFamily apiName apiVersion status"),
        operation("getSchema", "GET /schemas/{apiFamily}/{apiName}/{apiVersion}", SCOPES, get)
            .query("expand"),
    ],
};

fn given<'a>(call: &'a Call, id: &str) -> Option<&'a Value> {
    call.options.contracts.iter().find(|(given, _)| given == id).map(|(_, contract)| contract)
}

fn list(call: &mut Call) -> Answer {
    let own = super::ALL.iter().map(|api| api.id);
    let mut ids: Vec<_> = own.chain(call.options.contracts.iter().map(|(id, _)| id.as_str())).collect();
    ids.sort_unstable();
    ids.dedup();
    let entries = ids.into_iter().map(|id| {
        let mut names = id.split('/');
        json!({
            "apiFamily": names.next(),
            "apiName": names.next(),
            "apiVersion": names.next(),
            "schemaVersion": given(call, id).and_then(|it| it["info"]["version"].as_str()).unwrap_or(contract::VERSION),
            "status": if id == DEPRECATED { "deprecated" } else { "current" },
            "link": format!("/organizations/{}/schemas/{id}", call.options.organization_id()),
        })
    });
    let filter: Vec<_> = FILTERS.into_iter().filter_map(|name| Some((name, call.query(name)?))).collect();
    let data: Vec<_> =
        entries.filter(|entry| filter.iter().all(|(name, wanted)| entry[name] == *wanted)).collect();
    let filter: Value = filter.into_iter().collect();
    Reply::ok(&json!({"limit": data.len(), "total": data.len(), "filter": filter, "data": data}))
}

fn get(call: &mut Call) -> Answer {
    let id = [0, 1, 2].map(|position| call.param(position)).join("/");
    let own = || super::ALL.iter().find(|api| api.id == id).map(contract::describe);
    let missing = || Reply::problem(404, "schema-not-found", &format!("The tenant has no API '{id}'."));
    let mut contract = given(call, &id).cloned().or_else(own).ok_or_else(missing)?;
    expand::keep_only(&call.list("expand")?, &mut contract)?;
    Reply::ok(&contract)
}
