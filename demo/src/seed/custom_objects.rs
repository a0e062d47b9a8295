//! Custom objects: one type for the organization, and one for each site.

use serde_json::json;

use crate::store::{Kind, Owner, ROW_ID, Seed};
use crate::world::DAY;

pub const CUSTOM_OBJECT_TYPES: Kind = Kind {
    name: "object-type",
    seed: |_, _| {
        Seed::of(json!([
            {"id": "NewsletterSubscription", "keyProperty": "email", "perSite": false},
            {"id": "StoreNotice", "keyProperty": "noticeId", "perSite": true},
        ]))
    },
    ..Kind::DEFAULT
};

/// An object's row id is its key, or `site/key`, since one search covers every site.
pub const CUSTOM_OBJECTS: Kind = Kind {
    name: "custom-object",
    id_field: ROW_ID,
    searchable: "keyValueString key_value_string=keyValueString creationDate lastModified siteId c_source \
        c_confirmed c_text c_enabled",
    owner: Owner::Document(&CUSTOM_OBJECT_TYPES),
    seed: |world, object_type| {
        let subscription = |(email, source, confirmed)| {
            json!({
                ROW_ID: email,
                "keyValueString": email,
                "c_source": source,
                "c_confirmed": confirmed,
                "creationDate": world.ago(30 * DAY),
            })
        };
        Seed::Documents(match object_type {
            "NewsletterSubscription" => [
                ("shopper1@example.com", "checkout", true),
                ("shopper2@example.com", "footer", false),
                ("shopper3+news@example.com", "footer", true),
            ]
            .map(subscription)
            .into(),
            _ => vec![json!({
                ROW_ID: "RefArch/shipping-delay",
                "siteId": "RefArch",
                "keyValueString": "shipping-delay",
                "c_text": "Snow is slowing deliveries in the mountains.",
                "c_enabled": false,
                "creationDate": world.ago(20 * DAY),
            })],
        })
    },
};
