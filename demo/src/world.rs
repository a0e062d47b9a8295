//! What the made-up store follows from: its size, today's date and seeded random numbers.

use jiff::Timestamp;

use crate::constants::SITE_ID;
use crate::options::Options;

pub const SITES: [&str; 2] = [SITE_ID, "RefArchGlobal"];
pub const MASTER_CATALOG: &str = "outdoor-master";
pub const STOREFRONT_CATALOG: &str = "storefront";
pub const HOUR: i64 = 3600;
pub const DAY: i64 = 24 * HOUR;

/// The size and the date of the store.
#[derive(Clone, Copy)]
pub struct World {
    pub products: usize,
    pub orders: usize,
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
    pub fn ago(self, seconds: i64) -> String {
        format!("{:.3}", Timestamp::from_second(self.midnight - seconds).unwrap_or_default())
    }
}

pub fn dollars(cents: i64) -> f64 {
    cents as f64 / 100.0
}

/// The random numbers of one row. Each kind of row has its own `stream`, so that they differ.
pub fn row_random(stream: u64, row: usize) -> fastrand::Rng {
    fastrand::Rng::with_seed((stream << 32 | row as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// Picks by a `u32`, so that 32-bit and 64-bit machines make the same store.
pub fn pick<T: Copy>(random: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[random.u32(..choices.len() as u32) as usize]
}
