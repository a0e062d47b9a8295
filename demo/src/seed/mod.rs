//! The made-up store: an outdoor outfitter. Everything follows from a row's number and today's date.

mod catalogs;
mod customers;
mod jobs;
mod marketing;
mod orders;
mod products;
mod sites;

use jiff::Timestamp;

use crate::reply::Reply;
use crate::{Options, SITE_ID};
pub use catalogs::{CATALOGS, CATEGORIES, CATEGORY_ASSIGNMENTS};
pub use customers::CUSTOMERS;
pub use jobs::{JOB_EXECUTIONS, JOBS, execution};
pub use marketing::{CAMPAIGN_ASSIGNMENTS, CAMPAIGNS, COUPONS, PROMOTIONS};
pub use orders::ORDERS;
pub use products::PRODUCTS;
pub use sites::{CODE_VERSIONS, CORS_PREFERENCES, SITE_RECORDS, SYSTEM_CARTRIDGES};

pub const SITES: [&str; 2] = [SITE_ID, "RefArchGlobal"];
pub const MASTER_CATALOG: &str = "outdoor-master";
pub const STOREFRONT_CATALOG: &str = "storefront";
const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;

/// What the seeds are made from.
#[derive(Clone, Copy)]
pub struct World {
    products: usize,
    orders: usize,
    /// The start of today, in UTC. History ends here, so "the last 30 days" has the same figures on any day.
    midnight: i64,
}

impl World {
    pub fn new(options: &Options) -> Self {
        Self {
            products: options.products,
            orders: options.orders,
            midnight: Timestamp::now().as_second() / DAY * DAY,
        }
    }

    /// How many seconds before today began a time is.
    pub fn age_of(self, time: Timestamp) -> i64 {
        self.midnight - time.as_second()
    }

    /// The time so many seconds before today began.
    fn ago(self, seconds: i64) -> String {
        format!("{:.3}", Timestamp::from_second(self.midnight - seconds).unwrap_or_default())
    }
}

pub fn now() -> String {
    format!("{:.3}", Timestamp::now())
}

pub fn unknown_site(id: &str) -> Reply {
    let detail = format!("There is no site with the id '{id}'. The sites are {}.", SITES.join(" and "));
    Reply::problem_with(404, "site-not-found", &detail, &[("siteId", id)])
}

pub fn dollars(cents: i64) -> f64 {
    cents as f64 / 100.0
}

/// The dice of one row. `stream` keeps the kinds of row apart.
fn dice(stream: u64, row: usize) -> fastrand::Rng {
    fastrand::Rng::with_seed((stream << 32 | row as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// Rolls a `u32`, so that the seed is the same whatever the width of `usize`.
fn pick<T: Copy>(dice: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[dice.u32(..choices.len() as u32) as usize]
}
