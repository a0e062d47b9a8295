//! What all executions of one engine share.

use std::sync::Arc;

use crate::auth::Tokens;
use crate::config::{Config, Folders};
use crate::contracts::Library;
use crate::http::Http;
use crate::journal::Journal;
use crate::options::Options;
use crate::secrets::{Scrubber, Vault};
use crate::slots::Slots;
use crate::snippets::Snippets;
use crate::workers::Pool;

pub(crate) struct Services {
    pub options: Options,
    pub folders: Folders,
    pub pool: Arc<Pool>,
    pub slots: Arc<Slots>,
    pub http: Http,
    pub tokens: Tokens,
    pub library: Library,
    pub journal: Journal,
    pub snippets: Snippets,
    vault: Arc<Vault>,
}

impl Services {
    pub fn new(options: Options) -> Self {
        let folders = Folders::of(&options.launch);
        let authorities = options.launch.environment.get("NODE_EXTRA_CA_CERTS");
        let http = Http::new(authorities.filter(|path| !path.is_empty()).cloned());
        let vault = Arc::new(Vault::default());
        // A simulated tenant starts fresh, whatever was synced from an earlier one.
        let for_contracts =
            Folders { data: folders.data.clone().filter(|_| !options.simulated), ..folders.clone() };
        Self {
            pool: Arc::new(Pool::new(&options)),
            slots: Arc::new(Slots::new(&options)),
            tokens: Tokens::new(http.clone(), vault.clone()),
            library: Library::new(for_contracts, http.clone()),
            journal: Journal::new(&folders),
            snippets: Snippets::new(folders.snippets.clone()),
            options,
            folders,
            http,
            vault,
        }
    }

    pub fn scrubber(&self, config: &Config) -> Scrubber {
        Scrubber::new(&config.secrets(), self.vault.clone())
    }
}
