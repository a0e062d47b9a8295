//! Caches that can't grow without bound, whatever projects and sites a server's callers name.

use std::hash::Hash;

pub(crate) use moka::sync::Cache;

/// A cache that forgets what was used least recently once it holds `entries`.
pub(crate) fn bounded<Key, Value>(entries: u64) -> Cache<Key, Value>
where
    Key: Hash + Eq + Send + Sync + 'static,
    Value: Clone + Send + Sync + 'static,
{
    Cache::builder().max_capacity(entries).eviction_policy(moka::policy::EvictionPolicy::lru()).build()
}
