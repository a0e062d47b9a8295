//! Which products are in which category.

use serde_json::{Map, Value, json};

use crate::call::Call;
use crate::json::{fields, items};
use crate::reply::Answer;
use crate::resource::Resource;
use crate::seed::{CATEGORY_ASSIGNMENTS, PRODUCTS};

pub fn assign(call: &mut Call, assignment: &Resource, mut assigned: Map<String, Value>) -> Answer {
    let product = Resource::new(&PRODUCTS, "", &assignment.id).read(call)?;
    assigned.extend(fields(place(call)));
    assigned.insert("productName".into(), product["name"].clone());
    let reply = assignment.put(call, assigned)?;
    note_on_product(call, &assignment.id, true).map(|()| reply)
}

pub fn unassign(call: &mut Call) -> Answer {
    let reply = Resource::of(call, &CATEGORY_ASSIGNMENTS)?.delete(call)?;
    note_on_product(call, &call.param(2), false).map(|()| reply)
}

fn place(call: &Call) -> Value {
    json!({"catalogId": call.param(0), "categoryId": call.param(1)})
}

/// Keeps the product's `assignedCategories` in step with the assignment.
fn note_on_product(call: &mut Call, product_id: &str, assigned: bool) -> Answer<()> {
    let (product, place) = (Resource::new(&PRODUCTS, "", product_id), place(call));
    let mut places = items(&product.read(call)?["assignedCategories"]).to_vec();
    places.retain(|other| *other != place);
    places.extend(assigned.then_some(place));
    product.update(call, fields(json!({"assignedCategories": places}))).map(drop)
}
