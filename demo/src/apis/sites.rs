//! Sites, their cartridge paths and their CORS preferences.

use serde_json::{Value, json};

use crate::call::Call;
use crate::collection::Collection;
use crate::reply::{Answer, Reply};
use crate::resource::Resource;
use crate::route::{Api, special, standard};
use crate::seed::{CORS_PREFERENCES, SITE_RECORDS, SYSTEM_CARTRIDGES};

const SITE: Collection = Collection::of(&SITE_RECORDS);

#[rustfmt::skip]
pub const API: Api = Api {
    id: "site/sites/v1",
    description: "Sites, their status and their cartridge paths.",
    scopes: "sfcc.sites sfcc.sites.rw",
    operations: &[
        standard("getSites", "GET /sites?select limit offset", &SITE),
        standard("searchSites", "POST /site-search", &SITE),
        standard("getSiteById", "GET /sites/{siteId}", &SITE),
        special("getSiteCustomCartridges", "GET /sites/{siteId}/custom-cartridges", cartridges),
        special("replaceSiteCustomCartridges", "PUT /sites/{siteId}/custom-cartridges", replace_cartridges),
    ],
};

#[rustfmt::skip]
pub const CORS_API: Api = Api {
    id: "configuration/cors/v1",
    description: "The browser origins that each client may call a site from.",
    scopes: "sfcc.cors-preferences sfcc.cors-preferences.rw",
    operations: &[
        special("getCorsPreferences", "GET /cors?siteId!", cors),
        special("updateCorsPreferences", "PUT /cors?siteId!", replace_cors),
        special("deleteCorsPreferences", "DELETE /cors?siteId!", |call| preferences(call).delete(call)),
    ],
};

fn cartridges(call: &mut Call) -> Answer {
    Reply::ok(
        &json!({"customCartridges": Resource::of(call, &SITE_RECORDS)?.read(call)?["customCartridges"]}),
    )
}

fn replace_cartridges(call: &mut Call) -> Answer {
    let body = call.body()?;
    let missing = || Reply::bad_request("The body needs 'customCartridges', joined by colons.");
    let custom = body["customCartridges"].as_str().ok_or_else(missing)?;
    let paths = json!({"customCartridges": custom, "cartridges": format!("{custom}:{SYSTEM_CARTRIDGES}")});
    Resource::of(call, &SITE_RECORDS)?.update(call, paths)?;
    cartridges(call)
}

fn preferences(call: &Call) -> Resource {
    Resource::new(&CORS_PREFERENCES, "", call.site())
}

fn cors(call: &mut Call) -> Answer {
    let stored = preferences(call).find(call).unwrap_or_default();
    match stored["corsClientPreferences"].as_array().filter(|clients| !clients.is_empty()) {
        Some(clients) => Reply::ok(&json!({"corsClientPreferences": clients})),
        None => Reply::ok(&json!({})),
    }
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
    let status = if preferences(call).find(call).is_some() { 200 } else { 201 };
    preferences(call).save(call, json!({"corsClientPreferences": body["corsClientPreferences"]}));
    Ok(Reply { status, ..cors(call)? })
}
