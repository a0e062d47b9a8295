//! Sites, their cartridge paths and their CORS preferences.

use serde_json::{Value, json};

use crate::call::Call;
use crate::reply::{Answer, Reply};
use crate::resource::{Resource, fields, list};
use crate::route::{Api, Scopes, operation};
use crate::search::search;
use crate::seed::{CORS_PREFERENCES, SITE_RECORDS, SYSTEM_CARTRIDGES};

const READ: Scopes = &["sfcc.sites", "sfcc.sites.rw"];
const CORS_READ: Scopes = &["sfcc.cors-preferences", "sfcc.cors-preferences.rw"];
const CORS_WRITE: Scopes = &["sfcc.cors-preferences.rw"];

pub const API: Api = Api {
    id: "site/sites/v1",
    description: "Sites, their status and their cartridge paths.",
    operations: &[
        operation("getSites", "GET /sites", READ, |call| list(call, &SITE_RECORDS, ""))
            .query("select limit offset"),
        operation("searchSites", "POST /site-search", READ, |call| search(call, &SITE_RECORDS, "")),
        operation("getSiteById", "GET /sites/{siteId}", READ, |call| site(call).get(call)),
        operation("getSiteCustomCartridges", "GET /sites/{siteId}/custom-cartridges", READ, cartridges),
        operation(
            "replaceSiteCustomCartridges",
            "PUT /sites/{siteId}/custom-cartridges",
            &["sfcc.sites.rw"],
            replace_cartridges,
        ),
    ],
};

pub const CORS_API: Api = Api {
    id: "configuration/cors/v1",
    description: "The browser origins that each client may call a site from.",
    operations: &[
        operation("getCorsPreferences", "GET /cors", CORS_READ, cors).query("siteId!"),
        operation("updateCorsPreferences", "PUT /cors", CORS_WRITE, replace_cors).query("siteId!"),
        operation("deleteCorsPreferences", "DELETE /cors", CORS_WRITE, |call| preferences(call).delete(call))
            .query("siteId!"),
    ],
};

fn site(call: &Call) -> Resource {
    Resource::global(&SITE_RECORDS, call)
}

fn cartridges(call: &mut Call) -> Answer {
    Reply::ok(&json!({"customCartridges": site(call).read(call)?["customCartridges"]}))
}

fn replace_cartridges(call: &mut Call) -> Answer {
    let body = call.body()?;
    let missing = || Reply::bad_request("The body needs 'customCartridges', joined by colons.");
    let custom = body["customCartridges"].as_str().ok_or_else(missing)?;
    let paths = json!({"customCartridges": custom, "cartridges": format!("{custom}:{SYSTEM_CARTRIDGES}")});
    site(call).update(call, fields(paths))?;
    cartridges(call)
}

fn preferences(call: &Call) -> Resource {
    Resource::new(&CORS_PREFERENCES, "", call.site())
}

fn cors(call: &mut Call) -> Answer {
    let clients = preferences(call).read(call).map_or(json!([]), |it| it["corsClientPreferences"].clone());
    Reply::ok(&json!({"corsClientPreferences": clients}))
}

fn replace_cors(call: &mut Call) -> Answer {
    let body = call.object()?;
    let is_valid = |client: &Value| client["clientId"].is_string() && client["origins"].is_array();
    if !body
        .get("corsClientPreferences")
        .and_then(Value::as_array)
        .is_some_and(|all| all.iter().all(is_valid))
    {
        return Err(Reply::bad_request(
            "'corsClientPreferences' must list a 'clientId' and 'origins' for each client.",
        ));
    }
    let status = preferences(call).put(call, body)?.status;
    Ok(Reply { status, ..cors(call)? })
}
