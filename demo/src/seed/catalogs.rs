//! Catalogs, their categories, and the products assigned to those.

use serde_json::{Value, json};

use super::products::product;
use crate::store::{Kind, Owner, Seed};
use crate::world::{DAY, MASTER_CATALOG, SITES, STOREFRONT_CATALOG, World};

/// The storefront's categories: id, parent and name.
const TREE: [(&str, &str, &str); 12] = [
    ("clothing", "root", "Clothing"),
    ("jackets", "clothing", "Jackets"),
    ("tops", "clothing", "Tops"),
    ("trousers", "clothing", "Trousers and Shorts"),
    ("footwear", "root", "Footwear"),
    ("gear", "root", "Gear"),
    ("packs", "gear", "Packs"),
    ("tents", "gear", "Tents"),
    ("sleeping", "gear", "Sleeping"),
    ("cooking", "gear", "Cooking"),
    ("accessories", "root", "Accessories"),
    ("sale", "root", "Sale"),
];

pub const CATALOGS: Kind = Kind {
    name: "catalog",
    searchable: "id name description creationDate",
    seed: |world, _| {
        let catalog = |id, name, sites: &[&str]| {
            json!({
                "id": id,
                "name": {"default": name},
                "online": true,
                "rootCategory": "root",
                "assignedSites": sites.iter().map(|id| json!({"id": id, "displayName": {"default": id}})).collect::<Vec<_>>(),
                "creationDate": world.ago(900 * DAY),
            })
        };
        Seed::Documents(vec![
            catalog(MASTER_CATALOG, "Master Catalog", &[]),
            catalog(STOREFRONT_CATALOG, "Storefront Catalog", &SITES),
        ])
    },
    ..Kind::DEFAULT
};

pub const CATEGORIES: Kind = Kind {
    name: "category",
    owner: Owner::Document(&CATALOGS),
    searchable: "id name description creationDate online position parentCategoryId catalogId",
    seed: |world, catalog| {
        let mut categories = vec![category(world, catalog, "root", "Root")];
        for (position, (id, parent, name)) in
            TREE.iter().enumerate().filter(|_| catalog == STOREFRONT_CATALOG)
        {
            let mut category = category(world, catalog, id, name);
            category["parentCategoryId"] = json!(parent);
            category["position"] = json!(position + 1);
            categories.push(category);
        }
        Seed::Documents(categories)
    },
    ..Kind::DEFAULT
};

pub const CATEGORY_ASSIGNMENTS: Kind = Kind {
    name: "category-product-assignment",
    owner: Owner::Document(&CATEGORIES),
    id_field: "productId",
    searchable: "productId productName position creationDate",
    seed: |world, owner| {
        let category = owner.strip_prefix(&format!("{STOREFRONT_CATALOG}/"));
        let products = (0..world.products).map(|row| product(world, row));
        let assigned = products.filter(|product| Some(product.category) == category).enumerate();
        let documents = assigned.map(|(position, product)| {
            json!({
                "catalogId": STOREFRONT_CATALOG,
                "categoryId": category,
                "productId": product.id,
                "productName": {"default": product.name},
                "position": position + 1,
                "creationDate": world.ago(90 * DAY),
            })
        });
        Seed::Documents(documents.collect())
    },
};

pub const CATEGORY_RULES: Kind = Kind {
    name: "rule",
    owner: Owner::Document(&CATEGORIES),
    seed: |_, category| {
        let condition = json!({"id": "1", "attributeKey": "c_clearance", "operator": "equals", "attributeValue": ["true"]});
        let rule = json!({"id": "clearance", "enabled": true, "exclusion": false, "conditions": [condition]});
        Seed::when(category == "storefront/sale", json!([rule]))
    },
    ..Kind::DEFAULT
};

/// The products that a category's rules pass over.
pub const EXCLUDED_PRODUCTS: Kind = Kind {
    name: "excluded-product",
    id_field: "productId",
    owner: Owner::Document(&CATEGORIES),
    ..Kind::DEFAULT
};

fn category(world: World, catalog: &str, id: &str, name: &str) -> Value {
    json!({
        "id": id,
        "catalogId": catalog,
        "name": {"default": name},
        "online": true,
        "creationDate": world.ago(900 * DAY),
    })
}
