//! A cache in which concurrent runs share one grant.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use tokio::sync::watch;

use super::endpoint::{GrantError, Granted};
use crate::lock;

/// A token is renewed this long before it expires, or at half its life if that is shorter.
const EXPIRY_MARGIN: Duration = Duration::from_secs(60);
/// A loop over bad credentials must not hammer a rate-limited endpoint.
const REFUSAL_STANDS: Duration = Duration::from_secs(5);
/// Past this many, failed grants are forgotten: a program can name any site.
const TIDY_AT: usize = 256;

pub(crate) struct Token {
    access: SecretString,
    pub(super) refresh: Option<SecretString>,
    pub scopes: Vec<String>,
    // Wall time, since a laptop's monotonic clock stands still while it sleeps.
    fresh_until: SystemTime,
    rejected: AtomicBool,
}

impl Token {
    pub(super) fn new(granted: Granted, scopes: Vec<String>) -> Self {
        let refresh = granted.document.get("refresh_token").and_then(Value::as_str);
        Self {
            refresh: refresh.filter(|token| !token.is_empty()).map(SecretString::from),
            fresh_until: SystemTime::now() + granted.lifetime - EXPIRY_MARGIN.min(granted.lifetime / 2),
            access: granted.access_token.into(),
            scopes,
            rejected: AtomicBool::new(false),
        }
    }

    pub fn bearer(&self) -> &str {
        self.access.expose_secret()
    }

    /// Makes the next request renew it.
    pub fn retire(&self) {
        self.rejected.store(true, Ordering::Relaxed);
    }

    fn is_usable(&self) -> bool {
        !self.rejected.load(Ordering::Relaxed) && SystemTime::now() < self.fresh_until
    }
}

type Settled = (Result<Arc<Token>, GrantError>, SystemTime);

struct Slot {
    grant: watch::Receiver<Option<Settled>>,
    /// The last good token. It outlives a failed renewal, so that a guest keeps its basket.
    earlier: Option<Arc<Token>>,
}

impl Slot {
    fn token(&self) -> Option<Arc<Token>> {
        self.grant.borrow().as_ref().and_then(|(result, _)| result.clone().ok())
    }

    fn stands(&self) -> bool {
        match &*self.grant.borrow() {
            None => self.grant.has_changed().is_ok(),
            Some((Ok(token), _)) => token.is_usable(),
            Some((Err(error), at)) => {
                error.is_refusal() && at.elapsed().is_ok_and(|age| age < REFUSAL_STANDS)
            }
        }
    }
}

/// Grants by client, then by what was asked of it.
#[derive(Default)]
pub(super) struct Grants(Mutex<HashMap<(String, String), Slot>>);

impl Grants {
    /// A usable token of this client's that `serves`.
    pub fn find(&self, client: &str, serves: impl Fn(&Token) -> bool) -> Option<Arc<Token>> {
        let slots = lock(&self.0);
        let tokens = slots.iter().filter(|(key, _)| key.0 == client).filter_map(|(_, slot)| slot.token());
        tokens.filter(|token| token.is_usable() && serves(token)).min_by_key(|token| token.scopes.len())
    }

    /// Whether the server refused this the last time.
    pub fn was_refused(&self, client: &str, asked: &str) -> bool {
        lock(&self.0)
            .get(&(client.to_owned(), asked.to_owned()))
            .is_some_and(|slot| matches!(&*slot.grant.borrow(), Some((Err(error), _)) if error.is_refusal()))
    }

    /// The cached token, the grant under way, or a new one from `start`, which gets the last token.
    pub async fn get<F>(
        &self,
        client: &str,
        asked: &str,
        start: impl FnOnce(Option<Arc<Token>>) -> F,
    ) -> Result<Arc<Token>, GrantError>
    where
        F: Future<Output = Result<Token, GrantError>> + Send + 'static,
    {
        let mut grant = {
            let mut slots = lock(&self.0);
            let key = (client.to_owned(), asked.to_owned());
            match slots.get(&key) {
                Some(slot) if slot.stands() => slot.grant.clone(),
                slot => {
                    let earlier = slot.and_then(|slot| slot.token().or_else(|| slot.earlier.clone()));
                    let (settle, grant) = watch::channel(None);
                    let granting = start(earlier.clone());
                    // A task of its own, so that cancelling one run doesn't fail the others.
                    tokio::spawn(async move {
                        settle.send_replace(Some((granting.await.map(Arc::new), SystemTime::now())));
                    });
                    if slots.len() >= TIDY_AT {
                        slots.retain(|_, slot| {
                            slot.stands() || slot.earlier.is_some() || slot.token().is_some()
                        });
                    }
                    slots.insert(key, Slot { grant: grant.clone(), earlier });
                    grant
                }
            }
        };
        let settled = grant.wait_for(Option::is_some).await.ok().and_then(|settled| settled.clone());
        settled
            .map_or_else(|| Err(GrantError::Unavailable("the grant was interrupted".into())), |done| done.0)
    }
}
