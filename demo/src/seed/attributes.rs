//! System object types, their attributes, and the groups of those.

use serde_json::{Value, json};

use crate::store::{Kind, Owner, Seed};

/// Object type, id and value type. A custom attribute's id begins with `c_` here.
const ATTRIBUTES: [(&str, &str, &str); 17] = [
    ("Product", "ID", "string"),
    ("Product", "name", "string"),
    ("Product", "brand", "string"),
    ("Product", "onlineFlag", "boolean"),
    ("Product", "c_color", "string"),
    ("Product", "c_material", "string"),
    ("Product", "c_clearance", "boolean"),
    // No seeded product has a value for these six.
    ("Product", "c_size", "string"),
    ("Product", "c_tags", "set_of_string"),
    ("Product", "c_note", "string"),
    ("Product", "c_text", "text"),
    ("Product", "c_number", "double"),
    ("Product", "c_feedToken", "string"),
    ("Content", "c_body", "html"),
    ("Order", "orderNo", "string"),
    ("Order", "c_giftWrap", "boolean"),
    ("Profile", "c_loyaltyPoints", "int"),
];

pub const SYSTEM_OBJECT_TYPES: Kind = Kind {
    name: "system-object-type",
    id_field: "objectType",
    searchable: "objectType display_name=displayName description read_only=readOnly",
    seed: |_, _| {
        let object_type = |id| json!({"objectType": id, "displayName": {"default": id}, "readOnly": false});
        Seed::Documents(["Category", "Content", "Order", "Product", "Profile"].map(object_type).into())
    },
    ..Kind::DEFAULT
};

pub const ATTRIBUTE_DEFINITIONS: Kind = Kind {
    name: "attribute-definition",
    searchable: "id display_name=displayName description key mandatory searchable system visible localizable \
        site_specific=siteSpecific value_type=valueType",
    owner: Owner::Document(&SYSTEM_OBJECT_TYPES),
    seed: |_, object_type| {
        let own = ATTRIBUTES.iter().filter(|(owner, ..)| *owner == object_type);
        Seed::Documents(
            own.map(|(_, effective_id, value_type)| definition(effective_id, value_type)).collect(),
        )
    },
    ..Kind::DEFAULT
};

pub const ATTRIBUTE_GROUPS: Kind = Kind {
    name: "attribute-group",
    searchable: "id display_name=displayName description internal position",
    owner: Owner::Document(&SYSTEM_OBJECT_TYPES),
    seed: |_, object_type| {
        let group = json!({
            "id": "storefront",
            "displayName": {"default": "Storefront"},
            "position": 1,
            "internal": false,
            "attributeDefinitions": [{"id": "color"}, {"id": "material"}],
        });
        Seed::when(object_type == "Product", json!([group]))
    },
    ..Kind::DEFAULT
};

fn definition(effective_id: &str, value_type: &str) -> Value {
    let id = effective_id.trim_start_matches("c_");
    json!({
        "id": id,
        "effectiveId": effective_id,
        "displayName": {"default": id},
        "valueType": value_type,
        "system": id == effective_id,
        "mandatory": false,
        "localizable": matches!(id, "name" | "body"),
        "siteSpecific": id == "onlineFlag",
        "searchable": false,
        "visible": false,
    })
}
