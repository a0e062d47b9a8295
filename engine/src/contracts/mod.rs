//! Gathers the contracts that a run sees: local ones beat live ones, those beat synced ones, and
//! those the built-in bundle.

mod compiled;
mod live;
mod loaded;
mod local;
pub(crate) mod synced;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use scapi_protocol::{Code, Failure};
use scapi_spec::Catalog;

use self::compiled::Sources;
pub(crate) use self::live::{Listed, LiveCache};
pub use self::loaded::Contracts;
pub(crate) use self::local::MAX_CONTRACT_BYTES;
use self::local::{Local, stamp_of};
use crate::config::{Config, Folders, SchemaSource};
use crate::http::Http;
use crate::lock;

/// How many projects' contracts a server keeps in memory.
const REMEMBERED: usize = 4;

/// Which contracts stand beside the local ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shown {
    All,
    /// Only those fetched from the tenant.
    Live,
}

/// Everything that a set of contracts is made from.
#[derive(Clone, PartialEq, Eq)]
struct Recipe {
    shown: Shown,
    schemas: Vec<SchemaSource>,
    synced: Option<PathBuf>,
    /// These three change when the sources do.
    synced_stamp: String,
    local_stamp: String,
    live_generation: u64,
}

pub(crate) struct Library {
    folders: Folders,
    local: Local,
    pub live: LiveCache,
    builtin: Arc<Contracts>,
    remembered: Mutex<VecDeque<(Recipe, Arc<Contracts>)>>,
    /// Calls that arrive together compile once.
    building: tokio::sync::Mutex<()>,
}

impl Library {
    pub fn new(folders: Folders, http: Http) -> Self {
        Self {
            folders,
            local: Local::new(http),
            live: LiveCache::default(),
            builtin: Arc::new(Contracts::builtin()),
            remembered: Mutex::default(),
            building: tokio::sync::Mutex::default(),
        }
    }

    pub async fn load(&self, config: Option<&Config>, shown: Shown) -> Result<Arc<Contracts>, Failure> {
        let Some(config) = config else { return Ok(self.builtin.clone()) };
        let synced = synced::path(&self.folders, config).filter(|_| shown == Shown::All);
        let (synced_stamp, synced) = synced.and_then(|path| Some((stamp_of(&path)?, path))).unzip();
        let live_generation = self.live.generation(config);
        if shown == Shown::All && config.schemas.is_empty() && synced.is_none() && live_generation == 0 {
            return Ok(self.builtin.clone());
        }
        let files = self.local.files(&config.schemas)?;
        let recipe = Recipe {
            shown,
            schemas: config.schemas.clone(),
            synced,
            synced_stamp: synced_stamp.unwrap_or_default(),
            local_stamp: files.stamp.clone(),
            live_generation,
        };
        if let Some(contracts) = self.recall(&recipe) {
            return Ok(contracts);
        }
        let _building = self.building.lock().await;
        if let Some(contracts) = self.recall(&recipe) {
            return Ok(contracts);
        }

        let mut in_memory = self.local.fetched(&config.schemas).await?;
        in_memory.extend(self.live.catalogs(config));
        let sources = Sources {
            with_builtin: shown == Shown::All,
            synced: recipe.synced.clone(),
            files: files.listing.files.clone(),
            stamp: format!("{} {}", recipe.synced_stamp, recipe.local_stamp),
        };
        let cache = self.folders.cache.clone();
        let build = move || {
            let (stored, warnings) = compiled::load(&sources, cache.as_deref());
            let all: Vec<_> = [&stored].into_iter().chain(&in_memory).collect();
            Contracts::sealed(
                if in_memory.is_empty() { stored.clone() } else { Catalog::merge(&all) },
                warnings,
            )
        };
        let built = tokio::task::spawn_blocking(build).await.map_err(std::io::Error::other).flatten();
        let contracts = Arc::new(built.map_err(|error| {
            Failure::new(
                Code::StorageFailed,
                format!("The contracts can't be shared with a worker: {error}."),
            )
        })?);

        let mut remembered = lock(&self.remembered);
        remembered.retain(|(old, _)| {
            (old.shown, &old.schemas, &old.synced) != (shown, &recipe.schemas, &recipe.synced)
        });
        remembered.push_front((recipe, contracts.clone()));
        remembered.truncate(REMEMBERED);
        Ok(contracts)
    }

    fn recall(&self, recipe: &Recipe) -> Option<Arc<Contracts>> {
        lock(&self.remembered)
            .iter()
            .find(|(known, _)| known == recipe)
            .map(|(_, contracts)| contracts.clone())
    }
}
