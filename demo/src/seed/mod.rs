//! The made-up store: an outdoor outfitter. Everything follows from a row's number and today's date.

mod catalogs;
mod customers;
mod jobs;
mod marketing;
mod orders;
mod products;
mod sites;

pub use catalogs::{CATALOGS, CATEGORIES, CATEGORY_ASSIGNMENTS};
pub use customers::CUSTOMERS;
pub use jobs::{JOB_EXECUTIONS, JOBS, execution};
pub use marketing::{CAMPAIGN_ASSIGNMENTS, CAMPAIGNS, COUPONS, PROMOTIONS};
pub use orders::ORDERS;
pub use products::PRODUCTS;
pub use sites::{CODE_VERSIONS, CORS_PREFERENCES, SITE_RECORDS, SYSTEM_CARTRIDGES};
