//! The made-up store: an outdoor outfitter. Everything follows from a row's number and today's date.

mod attributes;
mod catalogs;
mod content;
mod custom_objects;
mod customers;
mod jobs;
mod marketing;
mod orders;
mod preferences;
mod prices;
mod products;
mod sites;
mod stock;

use crate::store::Kind;
pub use attributes::*;
pub use catalogs::*;
pub use content::*;
pub use custom_objects::*;
pub use customers::{ADDRESSES, CUSTOMER_GROUPS, CUSTOMER_LISTS, CUSTOMERS, GROUP_MEMBERS};
pub use jobs::*;
pub use marketing::*;
pub use orders::*;
pub use preferences::*;
pub use prices::*;
pub use products::{PRODUCTS, VARIANTS};
pub use sites::*;
pub use stock::*;

/// Every kind of the merchant's data that can be written, each after the kind that owns it.
#[rustfmt::skip]
pub const KINDS: &[Kind] = &[
    SITE_RECORDS, STORES, CODE_VERSIONS, CORS_PREFERENCES, JOB_EXECUTIONS, ORDERS,
    PRODUCTS, VARIANTS, CATALOGS, CATEGORIES, CATEGORY_ASSIGNMENTS, CATEGORY_RULES, EXCLUDED_PRODUCTS,
    PRICE_BOOKS, PRICE_ENTRIES, INVENTORY_LISTS, INVENTORY_RECORDS, LOCATIONS, LOCATION_RECORDS,
    CAMPAIGNS, PROMOTIONS, CAMPAIGN_ASSIGNMENTS, COUPONS, COUPON_CODES, SOURCE_CODE_GROUPS, GIFT_CERTIFICATES,
    CUSTOMER_LISTS, CUSTOMERS, ADDRESSES, CUSTOMER_GROUPS, GROUP_MEMBERS,
    LIBRARIES, FOLDERS, CONTENT_ASSETS, PAGE_TYPES, COMPONENT_TYPES, PAGES, SLOT_CONFIGURATIONS,
    SYSTEM_OBJECT_TYPES, ATTRIBUTE_DEFINITIONS, ATTRIBUTE_GROUPS, CUSTOM_OBJECT_TYPES, CUSTOM_OBJECTS,
    PREFERENCE_GROUPS, INSTANCE_TYPES, PREFERENCES,
];
