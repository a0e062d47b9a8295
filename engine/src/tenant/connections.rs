//! A [`Target`], and what all targets of one engine share.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::auth::{TokenCache, Tokens};
use super::http::Http;
use super::routes::Routes;
use super::sender::Sender;
use crate::cache::{self, Cache};
use crate::config::{Config, settings};
use crate::options::{Limits, Options};
use crate::secrets::{Scrubber, Vault};

/// More than one server talks to at a time.
const REMEMBERED_TENANTS: u64 = 64;

/// One tenant, as one run sees it.
pub(crate) struct Target {
    /// Its origin, credentials and policy.
    pub config: Config,
    pub routes: Routes,
    pub tokens: Tokens,
    /// Shared by all runs on this tenant, so that they find its rate together.
    pub sender: Arc<Sender>,
    /// For messages and journals. It knows every secret in the configuration files, in use or not.
    pub scrubber: Scrubber,
    /// For store data. It knows only the credentials that we use here: another entry's password, such as
    /// `storefront`, may well be a word in a product's name.
    pub data_scrubber: Scrubber,
    /// Whether any run of this process was given text of this tenant that we had to alter.
    pub gave_altered_text: Arc<AtomicBool>,
}

/// The HTTP clients, tokens and senders, which outlive a run.
pub(crate) struct Connections {
    http: Http,
    vault: Arc<Vault>,
    tokens: Arc<TokenCache>,
    tenants: Cache<String, (Arc<Sender>, Arc<AtomicBool>)>,
    /// Shoppers share its capacity, so a server's runs must not add up to more than one run may send.
    max_in_flight_on_production: usize,
}

impl Connections {
    pub fn new(options: &Options) -> Self {
        let authorities =
            options.launch.environment.get(settings::NODE_EXTRA_CA_CERTS).filter(|path| !path.is_empty());
        Self {
            http: Http::new(authorities.cloned()),
            vault: Arc::new(Vault::new()),
            tokens: Arc::new(TokenCache::new()),
            tenants: cache::bounded(REMEMBERED_TENANTS),
            // A lower ceiling binds each run by itself.
            max_in_flight_on_production: options
                .limits
                .max_concurrency_on_production
                .max(Limits::ASSISTANT.max_concurrency_on_production),
        }
    }

    pub fn target(&self, config: Config, routes: Routes) -> Arc<Target> {
        let key =
            config.target().map(|(tenant, origin)| format!("{} {origin}", tenant.id())).unwrap_or_default();
        let max_in_flight =
            if config.is_production() { self.max_in_flight_on_production } else { usize::MAX };
        let new_sender = || Arc::new(Sender::new(self.http.clone(), max_in_flight));
        let (sender, gave_altered_text) = self.tenants.get_with(key, || (new_sender(), Arc::default()));
        Arc::new(Target {
            tokens: Tokens::new(sender.clone(), self.vault.clone(), self.tokens.clone()),
            scrubber: self.scrubber(&config),
            data_scrubber: Scrubber::new(&config.secrets_in_use(), self.vault.clone()),
            config,
            routes,
            sender,
            gave_altered_text,
        })
    }

    /// A sender for a host that is no tenant, such as one that serves a contract.
    pub fn sender_elsewhere(&self) -> Sender {
        Sender::new(self.http.clone(), usize::MAX)
    }

    pub fn scrubber(&self, config: &Config) -> Scrubber {
        Scrubber::new(&config.secrets(), self.vault.clone())
    }
}
