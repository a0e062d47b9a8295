//! Sites, their physical stores, the code that they run, and their CORS preferences.

use serde_json::json;

use crate::constants::SITE_ID;
use crate::store::{Kind, Owner, Seed};
use crate::world::{DAY, SITES, STOREFRONT_CATALOG};

const CARTRIDGES: [&str; 4] = ["app_outdoor", "int_loyalty", "int_warehouse", "app_storefront_base"];
pub const SYSTEM_CARTRIDGES: &str = "plugin_apple_pay:core";

pub const SITE_RECORDS: Kind = Kind {
    name: "site",
    searchable: "id displayName description storefrontStatus inDeletion",
    seed: |world, _| {
        let sites = SITES.map(|id| {
            // The second site names a cartridge that no code version has, and lacks two.
            let (name, status, custom) = match id {
                SITE_ID => ("Demo Outfitters (simulated)", "online", CARTRIDGES.join(":")),
                _ => (
                    "Demo Outfitters Global (simulated)",
                    "maintenance",
                    "app_outdoor_eu:app_outdoor:app_storefront_base".into(),
                ),
            };
            json!({
                "id": id,
                "displayName": {"default": name},
                "storefrontStatus": status,
                "inDeletion": false,
                "siteCatalogId": STOREFRONT_CATALOG,
                "customerListLink": {"customerListId": SITE_ID},
                "cartridges": format!("{custom}:{SYSTEM_CARTRIDGES}"),
                "customCartridges": custom,
                "creationDate": world.ago(900 * DAY),
            })
        });
        Seed::Documents(sites.into())
    },
    ..Kind::DEFAULT
};

pub const CODE_VERSIONS: Kind = Kind {
    name: "code-version",
    seed: |world, _| {
        let versions = [(41, 33), (42, 19), (43, 5), (44, 1)].map(|(release, days)| {
            let mut version = json!({
                "id": format!("release-{release}"),
                "active": release == 43,
                "rollback": release == 42,
                "cartridges": CARTRIDGES,
                "compatibilityMode": "22.7",
                "lastModificationTime": world.ago(days * DAY),
                "totalSize": 48_000_000 + release * 91_337,
            });
            if release <= 43 {
                version["activationTime"] = world.ago((days - 1) * DAY).into();
            }
            version
        });
        Seed::Documents(versions.into())
    },
    ..Kind::DEFAULT
};

/// One document per site that has any.
pub const CORS_PREFERENCES: Kind = Kind {
    name: "cors-preferences",
    id_field: "siteId",
    seed: |_, _| {
        Seed::Documents(vec![json!({
            "siteId": SITE_ID,
            "corsClientPreferences": [
                {"clientId": "demo-storefront", "origins": ["https://shop.example.com"]},
                {"clientId": "demo-public", "origins": ["https://shop.example.com", "http://localhost:3000"]},
            ],
        })])
    },
    ..Kind::DEFAULT
};

pub const STORES: Kind = Kind {
    name: "store",
    searchable: "id name address1 address2 city stateCode postalCode countryCode phone fax email latitude longitude \
        inventoryId storeHours storeEvents",
    owner: Owner::Site,
    seed: |_, site| {
        let stores = [("denver", "Denver", "CO"), ("portland", "Portland", "OR")].map(|(id, city, state)| {
            json!({
                "id": id,
                "name": format!("Demo Outfitters {city}"),
                "address1": "1 Example Street",
                "city": city,
                "stateCode": state,
                "countryCode": "US",
                "storeLocatorEnabled": true,
            })
        });
        Seed::when(site == SITE_ID, json!(stores))
    },
    ..Kind::DEFAULT
};
