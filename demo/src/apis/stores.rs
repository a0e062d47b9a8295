//! Physical stores.

use crate::collection::Collection;
use crate::route::{Api, standard};
use crate::seed::STORES;

const STORE: Collection =
    Collection { required: "id", maps: "storeHours storeEvents", ..Collection::of(&STORES) };

#[rustfmt::skip]
pub const API: Api = Api {
    id: "store/stores/v1",
    description: "Physical stores, with their addresses and opening hours.",
    scopes: "sfcc.stores sfcc.stores.rw",
    operations: &[
        standard("getStores", "GET /stores?siteId! select limit offset", &STORE),
        standard("searchStores", "POST /store-search?siteId!", &STORE),
        standard("getStore", "GET /stores/{id}?siteId! select", &STORE),
        standard("createOrReplaceStore", "PUT /stores/{id}?siteId!", &STORE),
        standard("updateStore", "PATCH /stores/{id}?siteId!", &STORE),
        standard("deleteStore", "DELETE /stores/{id}?siteId!", &STORE),
    ],
};
