//! Admin catalogs, categories and product assignments.

mod assignments;
mod category_rules;

use serde_json::json;

use crate::call::Call;
use crate::collection::Collection;
use crate::json::fields;
use crate::reply::Answer;
use crate::resource::Resource;
use crate::route::{Api, special, standard};
use crate::search::search;
use crate::seed::{CATALOGS, CATEGORIES, CATEGORY_ASSIGNMENTS};
use crate::world::STOREFRONT_CATALOG;

const CATALOG: Collection = Collection::of(&CATALOGS);
const CATEGORY: Collection = Collection::of(&CATEGORIES);
const ASSIGNMENT: Collection = Collection::of(&CATEGORY_ASSIGNMENTS);

#[rustfmt::skip]
pub const API: Api = Api {
    id: "product/catalogs/v1",
    description: "Catalogs, their category trees, and which products are in which category.",
    scopes: "sfcc.catalogs sfcc.catalogs.rw",
    operations: &[
        standard("getCatalogs", "GET /catalogs?limit offset", &CATALOG),
        standard("searchCatalogs", "POST /catalog-search", &CATALOG),
        standard("getCatalog", "GET /catalogs/{catalogId}", &CATALOG),
        standard("updateCatalog", "PATCH /catalogs/{catalogId}", &CATALOG),
        special("searchCategories", "POST /category-search?levels",
            |call| search(call, &CATEGORIES, STOREFRONT_CATALOG)),
        standard("searchCategoriesInCatalog", "POST /catalogs/{catalogId}/category-search?levels", &CATEGORY),
        standard("getCategoriesFromCatalog", "GET /catalogs/{catalogId}/categories?limit offset", &CATEGORY),
        standard("getCategoryFromCatalog", "GET /catalogs/{catalogId}/categories/{categoryId}?levels", &CATEGORY),
        special("createCategoryInCatalog", "PUT /catalogs/{catalogId}/categories/{categoryId}", create_category),
        standard("updateCategoryInCatalog", "PATCH /catalogs/{catalogId}/categories/{categoryId}", &CATEGORY),
        standard("deleteCategoryFromCatalog", "DELETE /catalogs/{catalogId}/categories/{categoryId}", &CATEGORY),
        standard("searchProductsAssignedToCategory",
            "POST /catalogs/{catalogId}/categories/{categoryId}/category-product-assignment-search?siteId", &ASSIGNMENT),
        standard("getAssignedProductFromCategory",
            "GET /catalogs/{catalogId}/categories/{categoryId}/products/{productId}", &ASSIGNMENT),
        special("assignProductToCategory", "PUT /catalogs/{catalogId}/categories/{categoryId}/products/{productId}",
            |call| Resource::of(call, &CATEGORY_ASSIGNMENTS).and_then(|it| assignments::assign(call, &it, call.object()?))),
        standard("updateProductCategoryAssignment",
            "PATCH /catalogs/{catalogId}/categories/{categoryId}/products/{productId}", &ASSIGNMENT),
        special("unassignProductFromCategory",
            "DELETE /catalogs/{catalogId}/categories/{categoryId}/products/{productId}", assignments::unassign),
        special("runCategoryRules",
            "POST /catalogs/{catalogId}/categories/{categoryId}/rules-execution", category_rules::run),
        special("getCategorizationStatus",
            "GET /catalogs/{catalogId}/categories/{categoryId}/rules-execution?limit offset", category_rules::status),
    ],
};

fn create_category(call: &mut Call) -> Answer {
    let mut category_fields =
        fields(json!({"catalogId": call.param(0), "parentCategoryId": "root", "online": true}));
    category_fields.extend(call.object()?);
    Resource::of(call, &CATEGORIES)?.put(call, category_fields)
}
