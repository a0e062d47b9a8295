//! Remembers the contracts that searches fetched from each tenant.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use scapi_spec::Catalog;

use crate::cache::{self, Cache};
use crate::config::Config;

/// After this long a search fetches again. Executions use contracts of any age.
const FRESH_FOR: Duration = Duration::from_secs(30 * 60);

/// The contracts of one tenant take some megabytes.
const REMEMBERED_TENANTS: u64 = 8;

/// One line of the tenant's list of contracts.
#[derive(Clone)]
pub(super) struct Listed {
    pub id: String,
    pub status: Option<String>,
}

#[derive(Default)]
struct Fetched {
    listing: Option<(Instant, Vec<Listed>)>,
    contracts: BTreeMap<String, (Instant, Catalog)>,
    generation: u64,
}

pub(super) struct LiveContracts {
    tenants: Cache<String, Arc<Mutex<Fetched>>>,
    changes: AtomicU64,
}

impl LiveContracts {
    pub fn new() -> Self {
        Self { tenants: cache::bounded(REMEMBERED_TENANTS), changes: AtomicU64::new(0) }
    }

    /// Stands for this tenant's present contracts and no others. It is 0 until some are fetched.
    pub(super) fn generation(&self, config: &Config) -> u64 {
        if self.changes.load(Ordering::Relaxed) == 0 {
            0
        } else {
            self.with(config, |fetched| fetched.generation)
        }
    }

    pub(super) fn catalogs(&self, config: &Config) -> Vec<Catalog> {
        self.with(config, |fetched| fetched.contracts.values().map(|(_, catalog)| catalog.clone()).collect())
    }

    pub fn fresh_listing(&self, config: &Config) -> Option<Vec<Listed>> {
        self.with(config, |fetched| fetched.listing.clone())
            .filter(|(at, _)| at.elapsed() < FRESH_FOR)
            .map(|(_, listing)| listing)
    }

    pub fn is_fresh(&self, config: &Config, id: &str) -> bool {
        self.with(config, |fetched| fetched.contracts.get(id).is_some_and(|(at, _)| at.elapsed() < FRESH_FOR))
    }

    /// Also forgets the contracts that the tenant no longer has.
    pub fn put_listing(&self, config: &Config, listing: Vec<Listed>) {
        self.with(config, |fetched| {
            fetched.contracts.retain(|id, _| listing.iter().any(|listed| listed.id == *id));
            fetched.listing = Some((Instant::now(), listing));
            fetched.generation = self.next_generation();
        });
    }

    pub fn put(&self, config: &Config, id: String, catalog: Catalog) {
        self.with(config, |fetched| {
            fetched.contracts.insert(id, (Instant::now(), catalog));
            fetched.generation = self.next_generation();
        });
    }

    fn next_generation(&self) -> u64 {
        self.changes.fetch_add(1, Ordering::Relaxed) + 1
    }

    fn with<T>(&self, config: &Config, action: impl FnOnce(&mut Fetched) -> T) -> T {
        let key =
            config.target().map(|(tenant, origin)| format!("{} {origin}", tenant.id())).unwrap_or_default();
        action(&mut self.tenants.get_with(key, Arc::default).lock())
    }
}
