//! The fixed table of POST requests that only read.

use super::Request;
use super::path::Spellings;

/// Each API, and its searches under `/<api>/v1/organizations/*/`. No contract or scope adds to this:
/// a project can supply a contract.
const SEARCHES: &[(&str, &[&str])] = &[
    ("configuration/preferences", &["site-preference-groups/*/*/preference-search"]),
    ("custom-object/custom-objects", &["custom-objects-search/*"]),
    ("customer/customers", &["customer-group-search", "customer-lists/*/customer-search"]),
    (
        "dx/object-definitions",
        &[
            "system/object-types-search",
            "system/object-types/*/attribute-definition-search",
            "system/object-types/*/attribute-group-search",
        ],
    ),
    ("experience/experiences", &["slot-search", "slot-configurations-search"]),
    ("merchant/roles", &["roles/*/user-search"]),
    ("operation/jobs", &["job-execution-search"]),
    ("pricing/assignments", &["assignments"]),
    ("pricing/campaigns", &["campaigns"]),
    ("pricing/coupons", &["coupons", "coupons/redemptions"]),
    ("pricing/gift-certificates", &["gift-certificates"]),
    ("pricing/promotions", &["promotions"]),
    ("pricing/source-code-groups", &["source-code-groups"]),
    (
        "product/catalogs",
        &[
            "catalog-search",
            "category-search",
            "catalogs/*/category-search",
            "catalogs/*/categories/*/category-product-assignment-search",
        ],
    ),
    ("product/price-books", &["price-book-search"]),
    ("product/products", &["product-search", "unassigned-product-search", "products/*/variant-search"]),
    ("site/sites", &["site-search"]),
    ("store/stores", &["store-search"]),
];

/// Whether the request is a POST from the table, in its canonical spelling.
pub fn is_search(request: &Request<'_>) -> bool {
    request.method == "POST" && Spellings::of(request.path).canonical().is_some_and(|path| is_listed(&path))
}

/// Whether the request may change something: it is neither a read nor a search.
pub fn is_write(request: &Request<'_>) -> bool {
    !is_read(request) && !is_search(request)
}

pub(super) fn is_read(request: &Request<'_>) -> bool {
    matches!(request.method, "GET" | "HEAD" | "OPTIONS")
}

/// Whether any reading of the request is a search.
pub(super) fn may_be_search(request: &Request<'_>, path: &Spellings<'_>) -> bool {
    let listed = |reading: &Vec<String>| is_listed(&reading.iter().map(String::as_str).collect::<Vec<_>>());
    request.method == "POST" && path.readings().iter().any(listed)
}

fn is_listed(path: &[&str]) -> bool {
    let ["", family, name, "v1", "organizations", _, rest @ ..] = path else { return false };
    let fits = |search: &&str| {
        search.split('/').count() == rest.len()
            && search.split('/').zip(rest).all(|(wanted, found)| wanted == "*" || wanted == *found)
    };
    SEARCHES
        .iter()
        .any(|(api, searches)| api.split_once('/') == Some((family, name)) && searches.iter().any(fits))
}
