//! The contracts that a `spec` command shows.

use scapi_engine::Failure;
use scapi_spec::{Catalog, Filter, View};

use crate::cli::context::Context;
use crate::cli::exit::usage;
use crate::cli::terminal;

pub struct LoadedContracts {
    pub catalog: Catalog,
    is_demo: bool,
}

impl LoadedContracts {
    /// These commands send nothing, so a broken configuration only costs the project's own contracts.
    pub async fn load(context: &Context) -> Result<Self, Failure> {
        let config = context.configuration().map_err(|failure| terminal::warning(&failure.to_string())).ok();
        let contracts = context.engine.contracts(config.as_ref()).await?;
        contracts.warnings().iter().for_each(|warning| terminal::warning(warning));
        Ok(Self { catalog: contracts.catalog().clone(), is_demo: context.engine.options().simulated })
    }

    pub fn view(&self, filter: Filter) -> Result<View, Failure> {
        self.catalog
            .view(filter)
            .map_err(|error| usage(error.to_string(), "`scapi-run spec list` shows the APIs."))
    }

    /// Under `--demo`, whether the simulated tenant has the operation.
    pub fn simulated(&self, method: &str, path: &str) -> Option<bool> {
        self.is_demo.then(|| scapi_demo::is_simulated(method, path))
    }
}
