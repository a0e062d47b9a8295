//! Which products are in which category.

use serde_json::{Value, json};

use crate::call::Call;
use crate::collection::Collection;
use crate::json::{fields, items, merge};
use crate::reply::Answer;
use crate::resource::Resource;
use crate::seed::{CATEGORY_ASSIGNMENTS, PRODUCTS};

pub const ASSIGNMENT: Collection = Collection {
    read_only: "catalogId categoryId productName owningCatalogName product",
    before_save: complete,
    after_write: note_on_product,
    ..Collection::of(&CATEGORY_ASSIGNMENTS)
};

fn place(assignment: &Resource) -> Value {
    let (catalog, category) = assignment.owner.split_once('/').unwrap_or_default();
    json!({"catalogId": catalog, "categoryId": category})
}

fn complete(call: &mut Call, assignment: &Resource, after: &mut Value) -> Answer<()> {
    let product = Resource::new(&PRODUCTS, "", &assignment.id).read(call)?;
    if assignment.find(call).is_none() {
        merge(after, fields(place(assignment)));
        after["productName"] = product["name"].clone();
    }
    Ok(())
}

/// Keeps the product's `assignedCategories` in step.
fn note_on_product(call: &mut Call, assignment: &Resource) {
    let (product, place) = (Resource::new(&PRODUCTS, "", &assignment.id), place(assignment));
    let mut places = items(&product.find(call).unwrap_or_default()["assignedCategories"]).to_vec();
    places.retain(|other| *other != place);
    places.extend(assignment.find(call).map(|_| place));
    places.sort_by_key(Value::to_string);
    let changes =
        json!({"assignedCategories": (!places.is_empty()).then_some(places), "lastModified": call.time()});
    product.set_derived(call, changes);
}
