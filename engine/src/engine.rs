//! The library's front door.

use std::os::unix::net::UnixStream;
use std::sync::Arc;

use scapi_protocol::{Code, Failure, Report};
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::auth::Scopes;
use crate::config::{self, Config, Folders, Selection};
use crate::contracts::{Contracts, Shown};
use crate::execution::Task;
use crate::ledger::Ledger;
use crate::options::Options;
use crate::outcome::Outcome;
use crate::run::{Event, Execution, Monitor, Run};
use crate::schemas_api::{self, Synced};
use crate::secrets::named as redact;
use crate::services::Services;
use crate::snippets::Snippets;

/// How many console lines may wait for the host before the program has to wait too.
const QUEUED_EVENTS: usize = 64;

/// Runs programs. Clones share their workers, tokens and caches. It needs a Tokio runtime.
#[derive(Clone)]
pub struct Engine {
    services: Arc<Services>,
    stopping: CancellationToken,
    /// Every unfinished run holds a receiver.
    runs: watch::Sender<()>,
}

impl Engine {
    /// An engine that has not yet read a file or started a process.
    pub fn new(options: Options) -> Self {
        Self {
            services: Arc::new(Services::new(options)),
            stopping: CancellationToken::new(),
            runs: watch::Sender::new(()),
        }
    }

    /// Starts booting workers, so that the first program need not wait for one.
    pub fn warm_up(&self) {
        self.services.pool.fill(1);
    }

    /// Says that a program may be about to start. After a rest, that makes it start sooner.
    pub fn rouse(&self) {
        self.services.pool.rouse();
    }

    /// Starts a program.
    pub fn start(&self, execution: Execution) -> Run {
        self.launch(execution, None)
    }

    /// Runs a program to its end, with nobody to ask for an approval.
    pub async fn execute(&self, execution: Execution) -> Outcome {
        self.start(execution).finish().await
    }

    /// Starts a program on a worker that the host supplies, and must end itself. The engine trusts
    /// it no more than one of its own.
    pub fn start_on(&self, worker: UnixStream, execution: Execution) -> Run {
        self.launch(execution, Some(worker))
    }

    fn launch(&self, execution: Execution, worker: Option<UnixStream>) -> Run {
        let (events, receiver) = mpsc::channel(QUEUED_EVENTS);
        let monitor = Monitor {
            id: Uuid::new_v4(),
            ledger: Arc::new(Ledger::new()),
            cancel: self.stopping.child_token(),
        };
        let task = Task::new(self.services.clone(), execution, monitor.clone(), events.clone(), worker);
        let unfinished = self.runs.subscribe();
        tokio::spawn(async move {
            let outcome = task.run().await;
            drop(unfinished);
            let _ = events.send(Event::Finished(Box::new(outcome))).await;
        });
        Run::new(receiver, monitor)
    }

    /// Cancels every run, ends every worker and writes out the journal.
    pub async fn shutdown(&self) {
        self.stopping.cancel();
        self.runs.closed().await;
        tokio::join!(self.services.pool.close(), self.services.journal.flush());
    }

    /// What the engine was started with.
    pub fn options(&self) -> &Options {
        &self.services.options
    }

    /// Where the journal, synced contracts and caches are kept.
    pub fn folders(&self) -> &Folders {
        &self.services.folders
    }

    /// The built-in and saved snippets.
    pub fn snippets(&self) -> &Snippets {
        &self.services.snippets
    }

    /// Reads the configuration as an execution would.
    pub fn configuration(&self, selection: &Selection) -> Result<Config, Failure> {
        config::resolve(&self.services.options.launch, selection)
    }

    /// The contracts that an execution would see. With no configuration, the built-in ones.
    pub async fn contracts(&self, config: Option<&Config>) -> Result<Arc<Contracts>, Failure> {
        self.services.library.load(config, Shown::All).await
    }

    /// Fetches and stores every contract of the tenant. `progress` gets how many are done, of how many.
    pub async fn sync(
        &self,
        config: &Config,
        progress: impl Fn(usize, usize) + Sync,
    ) -> Result<Synced, Failure> {
        schemas_api::sync(&self.services, config, &progress).await
    }

    /// Asks Account Manager which of `wanted` the configured client gets.
    pub async fn admin_scopes(&self, config: &Config, wanted: &[String]) -> Result<Scopes, Failure> {
        let scrubber = self.services.scrubber(config);
        self.services.tokens.probe_admin(config, wanted).await.map_err(|failure| scrubber.failure(failure))
    }

    /// Logs a guest in to `site`, and returns the scopes of its token.
    pub async fn guest_scopes(&self, config: &Config, site: &str) -> Result<Vec<String>, Failure> {
        let token = self.services.tokens.guest(config, site, "").await;
        token
            .map(|token| token.scopes.clone())
            .map_err(|failure| self.services.scrubber(config).failure(failure))
    }

    /// What a real worker says of its V8 and its confinement.
    pub async fn worker_report(&self) -> Result<Report, Failure> {
        Ok(self.services.pool.start(None, |_| Ok(())).await?.1)
    }

    /// Fails if `source` holds a token or a configured secret, and so must not be stored.
    pub fn refuse_secrets(&self, source: &str, selection: &Selection) -> Result<(), Failure> {
        let scrubber = self.services.scrubber(&self.configuration(selection)?);
        if scrubber.finds_secret(source) || redact::holds_token(source) {
            return Err(Failure::new(
                Code::SnippetSecret,
                "The program holds a token or a secret, so it was not saved.",
            )
            .with_hint("Take such values from `input`, run the program again and save that run."));
        }
        Ok(())
    }
}
