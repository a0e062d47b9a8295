//! The variants of a master product. Each is a product too.

use serde_json::{Value, json};

use crate::call::Call;
use crate::collection::Collection;
use crate::json::{fields, merge, text};
use crate::reply::{Answer, Reply};
use crate::resource::Resource;
use crate::seed::{PRODUCTS, VARIANTS};

pub const VARIANT: Collection = Collection {
    required: "productId",
    read_only: "price priceCurrency ats inStock orderable online searchable image variationAttributes",
    created_status: 200,
    before_save: provide_product,
    after_write: note_on_product,
    show: Some(add_product_fields),
    ..Collection::of(&VARIANTS)
};

/// Assigning a product that doesn't exist makes it, in its master's catalog.
fn provide_product(call: &mut Call, variant: &Resource, _: &mut Value) -> Answer<()> {
    let master = Resource::new(&PRODUCTS, "", &variant.owner).read(call)?;
    if master["type"]["master"] != true {
        return Err(Reply::bad_request(&format!("The product '{}' is not a master.", variant.owner)));
    }
    let product = Resource::new(&PRODUCTS, "", &variant.id);
    match product.find(call) {
        Some(it)
            if it["type"]["master"] == true
                || it["master"]["masterId"].as_str().is_some_and(|id| id != variant.owner) =>
        {
            return Err(Reply::bad_request(&format!(
                "The product '{}' is a master or has another.",
                variant.id
            )));
        }
        Some(_) => {}
        None => {
            let new = json!({
                "owningCatalogId": master["owningCatalogId"],
                "type": {"item": true, "master": false},
                "onlineFlag": {"default": false},
                "online": false,
            });
            product.save(call, new);
        }
    }
    Ok(())
}

fn note_on_product(call: &mut Call, variant: &Resource) {
    let changes = match variant.find(call) {
        Some(_) => json!({"master": {"masterId": variant.owner}, "type": {"variant": true}}),
        None => json!({"master": null, "type": {"variant": null}}),
    };
    Resource::new(&PRODUCTS, "", &variant.id).set_derived(call, changes);
}

fn add_product_fields(call: &mut Call, variant: &mut Value) {
    let product = call.store.table(&PRODUCTS, "").get(text(&variant["productId"])).unwrap_or_default();
    let copied =
        ["price", "priceCurrency", "ats", "inStock", "online"].map(|name| (name, product[name].clone()));
    merge(variant, fields(copied.into_iter().collect()));
    variant["orderable"] = (product["online"] == true && product["inStock"] == true).into();
}
