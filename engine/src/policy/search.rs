//! The fixed table of POST requests that only read.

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

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Reads,
    Writes,
    Destroys,
}

pub(super) fn access(method: &str, path: &str, query: &str) -> Access {
    match method {
        "GET" | "HEAD" | "OPTIONS" => Access::Reads,
        "POST" if is_listed(&path.split('/').collect::<Vec<_>>()) => Access::Reads,
        "POST" if path.ends_with("/codes") && query.split('&').any(|pair| pair == "delete=true") => {
            Access::Destroys
        }
        "DELETE" => Access::Destroys,
        _ => Access::Writes,
    }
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
