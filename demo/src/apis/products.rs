//! Admin products.

use serde_json::{Map, Value, json};

use crate::call::Call;
use crate::collection::Collection;
use crate::constants::SITE_ID;
use crate::json::{items, text};
use crate::reply::{Answer, Reply};
use crate::resource::Resource;
use crate::route::{Api, special, standard};
use crate::seed::{CATALOGS, CATEGORY_ASSIGNMENTS, PRODUCTS};

const PRODUCT: Collection = Collection::of(&PRODUCTS);
/// The fields that hold a value per locale or per site.
const MAPS: [&str; 7] =
    ["name", "shortDescription", "longDescription", "onlineFlag", "searchable", "validFrom", "validTo"];

#[rustfmt::skip]
pub const API: Api = Api {
    id: "product/products/v1",
    description: "The merchant's view of products, online or not, with every locale and site.",
    scopes: "sfcc.products sfcc.products.rw",
    operations: &[
        standard("searchProducts", "POST /product-search?siteId", &PRODUCT),
        standard("getProduct", "GET /products/{productId}?siteId", &PRODUCT).document("Product"),
        special("createProduct", "PUT /products/{productId}", create).document("Product"),
        special("updateProduct", "PATCH /products/{productId}", update).document("Product"),
        special("deleteProduct", "DELETE /products/{productId}", delete),
    ],
};

fn product(call: &Call) -> Resource {
    Resource::new(&PRODUCTS, "", call.param(0))
}

fn create(call: &mut Call) -> Answer {
    let mut fields = written_fields(call)?;
    let missing = || Reply::bad_request("A new product needs an 'owningCatalogId'.");
    let catalog = fields.get("owningCatalogId").and_then(Value::as_str).ok_or_else(missing)?;
    Resource::new(&CATALOGS, "", catalog).read(call)?;
    for (name, default) in [
        ("type", json!({"item": true, "master": false})),
        ("online", json!(false)),
        ("onlineFlag", json!({"default": false})),
    ] {
        fields.entry(name).or_insert(default);
    }
    product(call).put(call, fields)
}

fn update(call: &mut Call) -> Answer {
    let fields = written_fields(call)?;
    Reply::ok(&product(call).update(call, fields)?)
}

fn delete(call: &mut Call) -> Answer {
    for place in items(&product(call).read(call)?["assignedCategories"]) {
        let owner = ["catalogId", "categoryId"].map(|name| text(&place[name])).join("/");
        let id = call.param(0);
        call.store.table(&CATEGORY_ASSIGNMENTS, &owner).remove(&id);
    }
    product(call).delete(call)
}

/// The body, with `online` worked out from `onlineFlag`: the service computes it and ignores what is sent.
fn written_fields(call: &Call) -> Answer<Map<String, Value>> {
    let mut fields = call.object()?;
    if let Some(name) =
        MAPS.iter().find(|name| fields.get(**name).is_some_and(|it| !it.is_object() && !it.is_null()))
    {
        return Err(Reply::bad_request(&format!("'{name}' must be a map, such as {{\"default\": ...}}.")));
    }
    fields.shift_remove("online");
    if let Some(flag) = fields.get("onlineFlag").and_then(|flags| flags.get(SITE_ID).or(flags.get("default")))
    {
        fields.insert("online".into(), flag.clone());
    }
    Ok(fields)
}
