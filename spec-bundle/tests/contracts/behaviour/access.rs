//! Which requests read, write and destroy.

use scapi_spec::behaviour::{Access, access};

use super::support::path;

fn post(api: &str, rest: &str, query: &str) -> Access {
    access("POST", &path(api, rest), query)
}

#[test]
fn listed_posts_read() {
    for (api, rest) in [
        ("configuration/preferences", "site-preference-groups/g/sandbox/preference-search"),
        ("custom-object/custom-objects", "custom-objects-search/T"),
        ("customer/customers", "customer-group-search"),
        ("customer/customers", "customer-lists/l/customer-search"),
        ("dx/object-definitions", "system/object-types-search"),
        ("dx/object-definitions", "system/object-types/T/attribute-definition-search"),
        ("dx/object-definitions", "system/object-types/T/attribute-group-search"),
        ("experience/experiences", "slot-search"),
        ("experience/experiences", "slot-configurations-search"),
        ("merchant/roles", "roles/r/user-search"),
        ("operation/jobs", "job-execution-search"),
        ("pricing/assignments", "assignments"),
        ("pricing/campaigns", "campaigns"),
        ("pricing/coupons", "coupons"),
        ("pricing/coupons", "coupons/redemptions"),
        ("pricing/gift-certificates", "gift-certificates"),
        ("pricing/promotions", "promotions"),
        ("pricing/source-code-groups", "source-code-groups"),
        ("product/catalogs", "catalog-search"),
        ("product/catalogs", "category-search"),
        ("product/catalogs", "catalogs/c/category-search"),
        ("product/catalogs", "catalogs/c/categories/rules/category-product-assignment-search"),
        ("product/price-books", "price-book-search"),
        ("product/products", "product-search"),
        ("product/products", "unassigned-product-search"),
        ("product/products", "products/Flour%252C%201KG/variant-search"),
        ("site/sites", "site-search"),
        ("store/stores", "store-search"),
        ("inventory/availability", "availability-records/actions/get-availability"),
        ("inventory/availability", "availability-records/actions/get-deltas"),
        ("inventory/segmentation", "segments"),
        ("intelligence/analytics", "query/sales"),
        ("pricing/shopper-gift-certificates", "gift-certificate"),
        ("checkout/shopper-orders", "orders/1/lookup"),
        ("experience/shopper-experience", "qualifiers/resolve"),
    ] {
        assert_eq!(post(api, rest, "siteId=S"), Access::Reads, "{api} {rest}");
    }
}

#[test]
fn a_post_reads_only_in_its_canonical_spelling() {
    for rest in [
        "Product-Search",
        "product-search/",
        "%70roduct-search",
        "product-search;x",
        "products/../variant-search",
        "products/a%2Fb/variant-search",
        "products/a;b/variant-search",
        "products//variant-search",
    ] {
        assert_eq!(post("product/products", rest, ""), Access::Writes, "{rest}");
    }
    assert_eq!(post("custom/products", "product-search", ""), Access::Writes);
    assert_eq!(access("PUT", &path("pricing/campaigns", "campaigns"), ""), Access::Writes);
}

#[test]
fn no_spelling_hides_a_post_that_deletes() {
    let codes = |query| post("pricing/coupons", "coupons/c/codes", query);
    for query in [
        "delete=true",
        "a=1&delete=TRUE",
        "%64elete=true",
        "%2564elete=1",
        "DELETE",
        "delete=false&delete=true",
        "a=1;delete=true",
    ] {
        assert_eq!(codes(query), Access::Destroys, "{query}");
    }
    for query in ["", "siteId=delete", "siteId=S&delete=false"] {
        assert_eq!(codes(query), Access::Writes, "{query}");
    }
    for rest in ["rules", "RULES", "%72ules", "rules/", "rules;a", "x/../rules", "x%2F..%2Frules"] {
        let rest = format!("catalogs/c/categories/a%2Fb/{rest}");
        assert_eq!(post("product/catalogs", &rest, ""), Access::Destroys, "{rest}");
    }
    assert_eq!(post("product/catalogs", "catalogs/c/categories/k/rules", ""), Access::Destroys);
    assert_eq!(post("product/catalogs", "catalogs/c/categories/rules/excluded-products", ""), Access::Writes);
    assert_eq!(
        post("store/store-redirect-mappings", "store-redirect-mappings/actions/bulk-delete", ""),
        Access::Destroys
    );
    assert_eq!(access("PUT", &path("pricing/gift-certificates", "gift-certificates"), ""), Access::Destroys);
    assert_eq!(access("DELETE", "/anything", ""), Access::Destroys);
}
