//! Fetches a tenant's own contracts, through the same pipeline as a program's requests.

use std::path::PathBuf;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use scapi_protocol::{Code, Failure};
use scapi_spec::{Catalog, Contract, Origin};
use serde::Serialize;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::clock::Clock;
use crate::config::Config;
use crate::contracts::synced::{self, Stored};
use crate::contracts::{Listed, MAX_CONTRACT_BYTES};
use crate::journal::RunJournal;
use crate::ledger::Ledger;
use crate::options::Limits;
use crate::outcome::SchemaFailure;
use crate::request::{Body, Pipeline, Refusal, Setting};
use crate::services::Services;

const SCHEMAS: &str = "/dx/scapi-schemas/v1/organizations/{organizationId}/schemas";
/// A tenant has about sixty contracts, and some more of its own.
const LIMITS: Limits = Limits {
    max_calls: 1000,
    max_concurrency: 4,
    max_response_bytes: MAX_CONTRACT_BYTES,
    max_total_response_bytes: Some(16 * MAX_CONTRACT_BYTES),
    ..Limits::SCRIPT
};
/// Hosts give up on a tool call after about a minute.
const SEARCH_PATIENCE: Duration = Duration::from_secs(45);

/// What `spec sync` stored.
#[derive(Debug, Serialize)]
pub struct Synced {
    /// The file.
    pub path: PathBuf,
    /// The ids of the contracts that were fetched.
    pub apis: Vec<String>,
    /// Those that were not. An earlier copy of each is kept.
    pub failures: Vec<SchemaFailure>,
}

/// Brings the cached live contracts under `api` up to date, and returns those that failed.
pub(crate) async fn refresh(
    services: &Services,
    config: &Config,
    api: Option<&str>,
    even_if_fresh: bool,
) -> Result<Vec<SchemaFailure>, Failure> {
    let (cache, session) = (&services.library.live, Session::new(SEARCH_PATIENCE));
    let client = session.client(services, config);
    let mut listing = match cache.fresh_listing(config).filter(|_| !even_if_fresh) {
        Some(listing) => listing,
        None => client.list().await.inspect(|listing| cache.put_listing(config, listing.clone()))?,
    };
    let prefix =
        api.map(|api| format!("{}/", api.trim_end_matches('/').to_ascii_lowercase())).unwrap_or_default();
    listing.retain(|listed| format!("{}/", listed.id.to_ascii_lowercase()).starts_with(&prefix));
    listing.retain(|listed| even_if_fresh || !cache.is_fresh(config, &listed.id));
    let mut failures = Vec::new();
    let mut fetches =
        stream::iter(listing).map(|listed| client.fetch(listed)).buffered(LIMITS.max_concurrency);
    while let Some(fetched) = fetches.next().await {
        match fetched {
            Ok((stored, contract)) => {
                // Compiling takes a while, and other runs share this thread.
                if let Ok(catalog) = tokio::task::spawn_blocking(|| Catalog::compile(vec![contract])).await {
                    cache.put(config, stored.id, catalog);
                }
            }
            Err(failure) => failures.push(failure),
        }
    }
    Ok(failures)
}

/// Stores every contract of the tenant. The file changes once, at the end.
pub(crate) async fn sync(
    services: &Services,
    config: &Config,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Synced, Failure> {
    config.target()?;
    let path = synced::path(&services.folders, config).ok_or_else(|| {
        Failure::new(Code::StorageFailed, "There is no folder to store contracts in.")
            .with_hint("Set HOME or XDG_DATA_HOME.")
    })?;
    let session = Session::new(services.options.limits.timeout);
    let client = session.client(services, config);
    let listing = client.list().await?;
    let total = listing.len();
    let (mut contracts, mut failures) = (Vec::new(), Vec::new());
    let mut fetches =
        stream::iter(listing).map(|listed| client.fetch(listed)).buffered(LIMITS.max_concurrency);
    progress(0, total);
    while let Some(fetched) = fetches.next().await {
        match fetched {
            Ok((stored, _)) => contracts.push(stored),
            Err(failure) => failures.push(failure),
        }
        progress(contracts.len() + failures.len(), total);
    }
    let apis: Vec<_> = contracts.iter().map(|stored| stored.id.clone()).collect();
    if apis.is_empty() {
        let cause = failures.first().map_or("The tenant lists none.", |failure| &failure.error);
        return Err(Failure::new(Code::LiveSchemasUnavailable, format!("No contract was fetched. {cause}")));
    }
    if !failures.is_empty() {
        let earlier = synced::read(&path).unwrap_or_default().into_iter();
        contracts.extend(earlier.filter(|stored| failures.iter().any(|failure| failure.api == stored.id)));
    }
    synced::write(&path, contracts).map_err(|error| {
        Failure::new(Code::StorageFailed, format!("Can't write {}: {error}.", path.display()))
    })?;
    Ok(Synced { path, apis, failures })
}

/// What a pipeline borrows, for requests that belong to no program.
struct Session {
    ledger: Ledger,
    journal: RunJournal,
    clock: Clock,
}

impl Session {
    fn new(patience: Duration) -> Self {
        Self { ledger: Ledger::new(), journal: RunJournal::off(), clock: Clock::start(patience) }
    }

    fn client<'a>(&'a self, services: &'a Services, config: &'a Config) -> Client<'a> {
        let setting = Setting {
            id: Uuid::new_v4(),
            config,
            limits: &LIMITS,
            http: &services.http,
            tokens: &services.tokens,
            scrubber: services.scrubber(config),
            ledger: &self.ledger,
            journal: &self.journal,
            clock: &self.clock,
            approver: None,
            plan: None,
            reads_only: true,
            caller: "",
        };
        Client { pipeline: Pipeline::with_fixed_routes(setting, Catalog::builtin()), clock: &self.clock }
    }
}

struct Client<'a> {
    pipeline: Pipeline<'a>,
    clock: &'a Clock,
}

impl Client<'_> {
    async fn list(&self) -> Result<Vec<Listed>, Failure> {
        let unavailable = |cause: String| format!("The tenant's contracts can't be listed. {cause}");
        let body =
            self.get(json!({ "method": "GET", "path": SCHEMAS })).await.map_err(|failure| Failure {
                code: Code::LiveSchemasUnavailable,
                message: unavailable(failure.to_string()),
                ..failure
            })?;
        let document: Value = serde_json::from_slice(&body).unwrap_or_default();
        let items = document["data"].as_array().ok_or_else(|| {
            Failure::new(
                Code::LiveSchemasUnavailable,
                unavailable("The answer is not a list of contracts.".into()),
            )
        })?;
        let mut listing: Vec<_> = items.iter().filter_map(listed).collect();
        listing.sort_by(|a, b| a.id.cmp(&b.id));
        listing.dedup_by(|a, b| a.id == b.id);
        Ok(listing)
    }

    async fn fetch(&self, Listed { id, status }: Listed) -> Result<(Stored, Contract), SchemaFailure> {
        let failed = |error: String| SchemaFailure { api: id.clone(), error };
        let invalid = |cause: String| failed(format!("{}: {cause}", Code::SchemaInvalid));
        let request =
            json!({ "method": "GET", "path": format!("{SCHEMAS}/{id}"), "query": { "expand": "all" } });
        let body = self.get(request).await.map_err(|failure| failed(failure.to_string()))?;
        let document = serde_json::from_slice(&body).map_err(|error| invalid(error.to_string()))?;
        let stored = Stored { id: id.clone(), status, document };
        let contract = stored.contract(Origin::Live).map_err(invalid)?;
        Ok((stored, contract))
    }

    async fn get(&self, request: Value) -> Result<Vec<u8>, Failure> {
        let admitted = self.pipeline.admit(&request.to_string(), Body::default(), true)?;
        let reply = tokio::select! {
            reply = self.pipeline.perform(admitted) => reply,
            () = self.clock.expired() => Err(Failure::new(Code::ExecutionTimeout, "The tenant took too long.").into()),
        };
        let reply = reply.map_err(|(Refusal::Call(failure) | Refusal::Run(failure))| *failure)?;
        let head: Value =
            reply.response.and_then(|head| serde_json::from_str(head.get()).ok()).unwrap_or_default();
        if head["ok"] != true {
            let diagnostic = head["diagnostic"]["message"].as_str().unwrap_or_default();
            let message = format!("The tenant answered HTTP {}. {diagnostic}", head["status"]);
            return Err(Failure::new(Code::LiveSchemasUnavailable, message.trim_end()));
        }
        Ok(reply.payload)
    }
}

/// The id is built from the three names: the listing's own links could lead anywhere.
fn listed(item: &Value) -> Option<Listed> {
    let is_name = |name: &&str| {
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    let [family, name, version] =
        ["apiFamily", "apiName", "apiVersion"].map(|key| item[key].as_str().filter(is_name));
    Some(Listed {
        id: format!("{}/{}/{}", family?, name?, version?),
        status: item["status"].as_str().map(str::to_owned),
    })
}
