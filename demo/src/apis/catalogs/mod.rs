//! Admin catalogs, categories and product assignments.

mod rules;

use serde_json::{Map, Value, json};

use crate::call::Call;
use crate::reply::Answer;
use crate::resource::{Resource, fields, list};
use crate::route::{Api, Scopes, operation};
use crate::search::search;
use crate::seed::{CATALOGS, CATEGORIES, CATEGORY_ASSIGNMENTS, PRODUCTS, STOREFRONT_CATALOG};

const READ: Scopes = &["sfcc.catalogs", "sfcc.catalogs.rw"];
const WRITE: Scopes = &["sfcc.catalogs.rw"];

#[rustfmt::skip]
pub const API: Api = Api {
    id: "product/catalogs/v1",
    description: "Catalogs, their category trees, and which products are in which category.",
    operations: &[
        operation("getCatalogs", "GET /catalogs", READ, |call| list(call, &CATALOGS, "")).query("limit offset"),
        operation("searchCatalogs", "POST /catalog-search", READ, |call| search(call, &CATALOGS, "")),
        operation("getCatalog", "GET /catalogs/{catalogId}", READ,
            |call| Resource::global(&CATALOGS, call).get(call)),
        operation("updateCatalog", "PATCH /catalogs/{catalogId}", WRITE,
            |call| Resource::global(&CATALOGS, call).patch(call)),
        operation("searchCategories", "POST /category-search", READ,
            |call| search(call, &CATEGORIES, STOREFRONT_CATALOG)).query("levels"),
        operation("searchCategoriesInCatalog", "POST /catalogs/{catalogId}/category-search", READ,
            |call| catalog(call).and_then(|id| search(call, &CATEGORIES, &id))).query("levels"),
        operation("getCategoriesFromCatalog", "GET /catalogs/{catalogId}/categories", READ,
            |call| catalog(call).and_then(|id| list(call, &CATEGORIES, &id))).query("limit offset"),
        operation("getCategoryFromCatalog", "GET /catalogs/{catalogId}/categories/{categoryId}", READ,
            |call| category(call)?.get(call)).query("levels"),
        operation("createCategoryInCatalog", "PUT /catalogs/{catalogId}/categories/{categoryId}", WRITE,
            create_category),
        operation("updateCategoryInCatalog", "PATCH /catalogs/{catalogId}/categories/{categoryId}", WRITE,
            |call| category(call)?.patch(call)),
        operation("deleteCategoryFromCatalog", "DELETE /catalogs/{catalogId}/categories/{categoryId}", WRITE,
            |call| category(call)?.delete(call)),
        operation("searchProductsAssignedToCategory",
            "POST /catalogs/{catalogId}/categories/{categoryId}/category-product-assignment-search", READ,
            |call| assignment(call).and_then(|it| search(call, it.kind, &it.owner))).query("siteId"),
        operation("getAssignedProductFromCategory",
            "GET /catalogs/{catalogId}/categories/{categoryId}/products/{productId}", READ,
            |call| assignment(call)?.get(call)),
        operation("assignProductToCategory",
            "PUT /catalogs/{catalogId}/categories/{categoryId}/products/{productId}", WRITE,
            |call| assignment(call).and_then(|it| assign(call, &it, call.object()?))),
        operation("updateProductCategoryAssignment",
            "PATCH /catalogs/{catalogId}/categories/{categoryId}/products/{productId}", WRITE,
            |call| assignment(call)?.patch(call)),
        operation("unassignProductFromCategory",
            "DELETE /catalogs/{catalogId}/categories/{categoryId}/products/{productId}", WRITE, unassign),
        operation("runCategoryRules", "POST /catalogs/{catalogId}/categories/{categoryId}/rules-execution",
            WRITE, rules::run),
        operation("getCategorizationStatus", "GET /catalogs/{catalogId}/categories/{categoryId}/rules-execution",
            READ, rules::status).query("limit offset"),
    ],
};

/// The id of the path's catalog, which must exist.
fn catalog(call: &mut Call) -> Answer<String> {
    Resource::global(&CATALOGS, call).read(call).map(|_| call.param(0))
}

fn category(call: &mut Call) -> Answer<Resource> {
    Ok(Resource::new(&CATEGORIES, catalog(call)?, call.param(1)))
}

fn assignment(call: &mut Call) -> Answer<Resource> {
    category(call)?.read(call)?;
    Ok(assignment_of(call, &call.param(2)))
}

fn assignment_of(call: &Call, product_id: &str) -> Resource {
    Resource::new(&CATEGORY_ASSIGNMENTS, format!("{}/{}", call.param(0), call.param(1)), product_id)
}

fn create_category(call: &mut Call) -> Answer {
    let mut category_fields =
        fields(json!({"catalogId": call.param(0), "parentCategoryId": "root", "online": true}));
    category_fields.extend(call.object()?);
    category(call)?.put(call, category_fields)
}

fn assign(call: &mut Call, assignment: &Resource, mut assigned: Map<String, Value>) -> Answer {
    let product = Resource::new(&PRODUCTS, "", &assignment.id).read(call)?;
    assigned.extend(fields(place(call)));
    assigned.insert("productName".into(), product["name"].clone());
    let reply = assignment.put(call, assigned)?;
    note_on_product(call, &assignment.id, true).map(|()| reply)
}

fn unassign(call: &mut Call) -> Answer {
    let reply = assignment(call)?.delete(call)?;
    note_on_product(call, &call.param(2), false).map(|()| reply)
}

fn place(call: &Call) -> Value {
    json!({"catalogId": call.param(0), "categoryId": call.param(1)})
}

/// Keeps the product's `assignedCategories` in step with the assignment.
fn note_on_product(call: &mut Call, product_id: &str, assigned: bool) -> Answer<()> {
    let (product, place) = (Resource::new(&PRODUCTS, "", product_id), place(call));
    let mut places = product.read(call)?["assignedCategories"].as_array().cloned().unwrap_or_default();
    places.retain(|other| *other != place);
    places.extend(assigned.then_some(place));
    product.update(call, fields(json!({"assignedCategories": places}))).map(drop)
}
