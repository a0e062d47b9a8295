//! Content assets and their folders, Page Designer's types, and slot configurations.

use serde_json::{Value, json};

use crate::constants::SITE_ID;
use crate::store::{Kind, Owner, Seed};
use crate::world::DAY;

/// Id, folder, name and body.
const ASSETS: [(&str, &str, &str, &str); 4] = [
    ("about-us", "root", "About us", "<p>We have sold outdoor gear since 1998.</p>"),
    ("home-banner", "root", "Home banner", "<h1>End of season sale</h1>"),
    ("returns-policy", "help", "Returns", "<p>Return anything unworn within 30 days.</p>"),
    ("shipping-info", "help", "Shipping", "<p>Shipping is free from $150.</p>"),
];

/// The first site's private library, which has the site's id.
pub const LIBRARIES: Kind =
    Kind { name: "library", seed: |_, _| Seed::of(json!([{"id": SITE_ID}])), ..Kind::DEFAULT };

pub const FOLDERS: Kind = Kind {
    name: "folder",
    owner: Owner::Document(&LIBRARIES),
    seed: |_, _| {
        Seed::of(json!([
            {"id": "root", "name": {"default": "Root"}, "online": true},
            {"id": "help", "name": {"default": "Help"}, "online": true, "parentFolderId": "root"},
        ]))
    },
    ..Kind::DEFAULT
};

pub const CONTENT_ASSETS: Kind = Kind {
    name: "content",
    owner: Owner::Document(&LIBRARIES),
    seed: |world, _| {
        let assets = ASSETS.map(|(id, folder, name, body)| {
            json!({
                "id": id,
                "name": {"default": name},
                "classificationFolderId": folder,
                "online": {"default": true},
                "searchable": {"default": true},
                "c_body": {"default": {"source": body, "markup": body}},
                "creationDate": world.ago(400 * DAY),
                "lastModified": world.ago(40 * DAY),
            })
        });
        Seed::Documents(assets.into())
    },
    ..Kind::DEFAULT
};

pub const PAGE_TYPES: Kind = Kind {
    name: "page-type",
    seed: |_, _| {
        Seed::of(json!([{
            "id": "storePage",
            "name": {"default": "Storefront page"},
            "regionDefinitions": [
                {"id": "header", "maxComponents": 1, "componentTypeExclusions": [{"typeId": "commerce_assets.productTile"}]},
                {"id": "main"},
            ],
            "attributeDefinitionGroups": attributes(json!([{"id": "theme", "type": "enum", "values": ["light", "dark"]}])),
        }]))
    },
    ..Kind::DEFAULT
};

pub const COMPONENT_TYPES: Kind = Kind {
    name: "component-type",
    seed: |_, _| {
        Seed::of(json!([
            {
                "id": "commerce_assets.banner",
                "name": {"default": "Banner"},
                "group": {"id": "commerce_assets"},
                "attributeDefinitionGroups": attributes(json!([
                    {"id": "heading", "type": "string", "required": true},
                    {"id": "link", "type": "url", "required": false},
                ])),
            },
            {
                "id": "commerce_assets.productTile",
                "name": {"default": "Product tile"},
                "group": {"id": "commerce_assets"},
                "attributeDefinitionGroups": attributes(json!([{"id": "product", "type": "product", "required": true}])),
            },
            {
                "id": "commerce_layouts.twoColumns",
                "name": {"default": "Two columns"},
                "group": {"id": "commerce_layouts"},
                "regionDefinitions": [{"id": "left"}, {"id": "right"}],
            },
        ]))
    },
    ..Kind::DEFAULT
};

pub const PAGES: Kind = Kind { name: "page", owner: Owner::Site, ..Kind::DEFAULT };

pub const SLOT_CONFIGURATIONS: Kind = Kind {
    name: "slot-configuration",
    id_field: "configurationId",
    searchable: "configurationId slotId context enabled description",
    owner: Owner::Site,
    seed: |_, site| {
        let configuration = |id, slot, context, content: Value| {
            json!({
                "configurationId": id,
                "slotId": slot,
                "context": context,
                "enabled": true,
                "default": true,
                "template": "slots/content.isml",
                "slotContent": content,
            })
        };
        let banner = json!({"type": "content_assets", "contentAssetIds": ["home-banner"]});
        let featured = json!({"type": "products", "productIds": ["SKU-00001", "SKU-00005"]});
        let mut in_category = configuration("sale-banner", "category-banner", "category", banner.clone());
        in_category["contextId"] = "sale".into();
        let all = [
            configuration("home-hero", "home-main", "global", banner),
            configuration("home-featured", "home-products", "global", featured),
            in_category,
        ];
        Seed::when(site == SITE_ID, json!(all))
    },
};

fn attributes(definitions: Value) -> Value {
    json!([{"id": "settings", "attributeDefinitions": definitions}])
}
