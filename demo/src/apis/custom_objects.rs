//! Custom objects, of the organization and of a site.

use serde_json::json;

use crate::call::Call;
use crate::collection::Collection;
use crate::json::{fields, merge};
use crate::reply::Answer;
use crate::resource::Resource;
use crate::route::{Api, special, standard};
use crate::seed::{CUSTOM_OBJECT_TYPES, CUSTOM_OBJECTS, SITE_RECORDS};

const OBJECT: Collection = Collection {
    read_only: "objectType keyProperty keyValueString keyValueInteger siteId",
    deletes_missing: true,
    before_save: |call, _, object| {
        let site = (call.params.len() == 3).then(|| call.param(0));
        merge(object, fields(json!({"keyValueString": call.params.last(), "siteId": site})));
        Ok(())
    },
    show: Some(|call, object| {
        // The type is the last id of a search's path, and otherwise the one before the key.
        let type_id = call.param(call.params.len().saturating_sub(2));
        let object_type = call.store.table(&CUSTOM_OBJECT_TYPES, "").get(&type_id).unwrap_or_default();
        merge(
            object,
            fields(json!({"objectType": type_id, "keyProperty": object_type["keyProperty"], "siteId": null})),
        );
    }),
    ..Collection::of(&CUSTOM_OBJECTS)
};

#[rustfmt::skip]
pub const API: Api = Api {
    id: "custom-object/custom-objects/v1",
    description: "The store's own records, by type and key.",
    scopes: "sfcc.custom-objects sfcc.custom-objects.rw",
    operations: &[
        standard("searchCustomObjects", "POST /custom-objects-search/{objectType}?limit offset", &OBJECT),
        special("getCustomObject", "GET /custom-objects/{objectType}/{key}", of_organization),
        special("createCustomObject", "PUT /custom-objects/{objectType}/{key}", of_organization),
        special("updateCustomObject", "PATCH /custom-objects/{objectType}/{key}", of_organization),
        special("deleteCustomObject", "DELETE /custom-objects/{objectType}/{key}", of_organization),
        special("getSiteCustomObject", "GET /sites/{siteId}/custom-objects/{objectType}/{key}", of_site),
        special("createSiteCustomObject", "PUT /sites/{siteId}/custom-objects/{objectType}/{key}", of_site),
        special("updateSiteCustomObject", "PATCH /sites/{siteId}/custom-objects/{objectType}/{key}", of_site),
        special("deleteSiteCustomObject", "DELETE /sites/{siteId}/custom-objects/{objectType}/{key}",
            of_site),
    ],
};

fn of_organization(call: &mut Call) -> Answer {
    answer(call, false, call.param(0), call.param(1))
}

fn of_site(call: &mut Call) -> Answer {
    let site = Resource::existing(call, &SITE_RECORDS)?;
    answer(call, true, call.param(1), format!("{}/{}", site.id, call.param(2)))
}

/// A type belongs to the organization or to sites, and is unknown by the other's path.
fn answer(call: &mut Call, per_site: bool, type_id: String, row_id: String) -> Answer {
    if Resource::new(&CUSTOM_OBJECT_TYPES, "", &type_id).read(call)?["perSite"] != per_site {
        return Err(CUSTOM_OBJECT_TYPES.not_found(&type_id));
    }
    OBJECT.answer_for(call, &Resource::new(&CUSTOM_OBJECTS, type_id, row_id))
}
