//! What all executions of one engine share.

use std::sync::Arc;

use scapi_protocol::{Code, Failure};

use super::admission::Admission;
use crate::access::Caller;
use crate::active_work::ActiveWork;
use crate::background::blocking;
use crate::config::{self, Config, Folders, Selection};
use crate::contracts::{ContractLibrary, Contracts, Shown};
use crate::files::FileAccess;
use crate::history::{Archive, Journal};
use crate::options::Options;
use crate::plans::Changes;
use crate::sandbox::WorkerPool;
use crate::snippets::{Shelf, Snippets};
use crate::storage::{Sqlite, Store};
use crate::tenant::{Connections, ContractLayers, Routes, Target};

pub(crate) struct Services {
    pub options: Options,
    pub folders: Folders,
    pub file_access: Arc<FileAccess>,
    pub pool: Arc<WorkerPool>,
    pub(super) admission: Admission,
    pub connections: Arc<Connections>,
    pub contracts: Arc<ContractLibrary>,
    pub journal: Arc<Journal>,
    pub snippets: Snippets,
    pub work: ActiveWork,
}

impl Services {
    pub fn new(options: Options) -> Self {
        let folders = Folders::of(&options.launch);
        let connections = Arc::new(Connections::new(&options));
        let shared = options.database.clone().map(Store::new);
        // What is simulated has a database of its own, so that it never mixes with a real history.
        let store = shared.clone().filter(|_| !options.simulated).unwrap_or_else(|| {
            let file = if options.simulated { "journal/demo.sqlite" } else { "journal/journal.sqlite" };
            Store::new(Arc::new(Sqlite::new(folders.data.as_ref().map(|data| data.join(file)))))
        });
        let shelf = shared.map_or_else(|| Shelf::Folder(folders.snippets.clone()), Shelf::Database);
        // A simulated tenant starts fresh, whatever was synced from an earlier one.
        let for_contracts =
            Folders { data: folders.data.clone().filter(|_| !options.simulated), ..folders.clone() };
        Self {
            file_access: Arc::new(FileAccess::new(&options, &folders)),
            pool: Arc::new(WorkerPool::new(&options)),
            admission: Admission::new(&options),
            contracts: Arc::new(ContractLibrary::new(for_contracts, connections.sender_elsewhere())),
            journal: Arc::new(Journal::new(Archive::new(store, options.simulated))),
            work: ActiveWork::default(),
            snippets: Snippets::on(shelf),
            options,
            folders,
            connections,
        }
    }

    pub fn changes(&self, caller: Caller, config: Config, contracts: ContractLayers) -> Changes {
        Changes {
            caller,
            config,
            contracts,
            options: self.options.clone(),
            connections: self.connections.clone(),
            journal: self.journal.clone(),
            work: self.work.clone(),
        }
    }

    /// Reads the configuration, and gives its contracts too if they are at hand, which saves a trip to a thread.
    pub async fn configure(
        self: &Arc<Self>,
        caller: &Caller,
        selection: &Selection,
    ) -> Result<(Config, Option<Arc<Contracts>>), Failure> {
        let (services, caller, selection) = (self.clone(), caller.clone(), selection.clone());
        blocking(move || {
            let mut config = caller.restrict(config::resolve(&services.options.launch, &selection)?)?;
            config.policy = config.policy.asking_before_loss(services.options.asks_before_loss);
            let contracts = services.contracts.at_hand(&config);
            Ok((config, contracts))
        })
        .await
    }

    /// The second tenant that the entry `name` describes, under its own policy and with its own contracts.
    pub async fn other_instance(
        self: &Arc<Self>,
        caller: &Caller,
        selection: &Selection,
        name: &str,
    ) -> Result<Arc<Target>, Failure> {
        let (services, selection, name) = (self.clone(), selection.clone(), name.to_owned());
        let config = caller.restrict(
            blocking(move || config::resolve_other_instance(&services.options.launch, &selection, &name))
                .await?,
        )?;
        let contracts = self.load_contracts(&config, Shown::All).await?;
        Ok(self.connections.target(config, Routes::new(contracts.layers())))
    }

    /// Fetches and compiles the contracts, for as long as a program may run.
    pub async fn load_contracts(&self, config: &Config, shown: Shown) -> Result<Arc<Contracts>, Failure> {
        let limit = self.options.limits.timeout;
        tokio::time::timeout(limit, self.contracts.load(config, shown)).await.map_err(|_| {
            Failure::new(Code::ExecutionTimeout, format!("The contracts were not loaded within {limit:?}."))
                .with_hint("Nothing ran. Check the files and URLs of --scapi-schemas, or raise --timeout.")
        })?
    }
}
