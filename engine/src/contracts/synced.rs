//! The file in which `spec sync` keeps one tenant's contracts.

use std::path::{Path, PathBuf};

use scapi_spec::{Contract, Origin};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::config::{Config, Folders};
use crate::private_files;

/// The format that this release writes, and the newest that it reads.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Store {
    version: u32,
    synced_at: jiff::Timestamp,
    contracts: Vec<Stored>,
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

/// One contract, as the tenant sent it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Stored {
    pub id: String,
    pub status: Option<String>,
    pub document: Box<RawValue>,
}

impl Stored {
    pub fn contract(&self, origin: Origin) -> Result<Contract, String> {
        let document = serde_json::from_str(self.document.get()).map_err(|error| error.to_string())?;
        Contract::new(&self.id, document, origin, self.status.as_deref()).map_err(|error| error.to_string())
    }
}

/// The host is part of the name, so that a stand-in server can't plant contracts for a real tenant.
pub(crate) fn path(folders: &Folders, config: &Config) -> Option<PathBuf> {
    let (tenant, origin) = (config.tenant.as_ref()?, config.scapi_origin.as_ref()?);
    Some(folders.data.as_ref()?.join("contracts").join(format!(
        "{}@{}.json",
        tenant.id(),
        origin.host_str()?
    )))
}

pub(crate) fn read(path: &Path) -> Result<Vec<Stored>, String> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    match serde_json::from_slice::<Versioned>(&bytes).map_err(|error| error.to_string())?.version {
        VERSION => Ok(serde_json::from_slice::<Store>(&bytes).map_err(|error| error.to_string())?.contracts),
        other => Err(format!("it has format {other}, which this scapi-run doesn't know")),
    }
}

pub(crate) fn write(path: &Path, contracts: Vec<Stored>) -> std::io::Result<()> {
    let store = Store { version: VERSION, synced_at: jiff::Timestamp::now(), contracts };
    private_files::replace(path, &[&serde_json::to_vec(&store)?]).map(drop)
}

/// What is usable in the file, and a warning for what isn't.
pub(super) fn contracts(path: &Path) -> (Vec<Contract>, Vec<String>) {
    let warning = |cause: String| {
        format!("Synced contracts in {} are skipped: {cause}. Run `scapi-run spec sync`.", path.display())
    };
    let (mut contracts, mut warnings) = (Vec::new(), Vec::new());
    for stored in read(path).map_err(|cause| warnings.push(warning(cause))).unwrap_or_default() {
        match stored.contract(Origin::Synced) {
            Ok(contract) => contracts.push(contract),
            Err(cause) => warnings.push(warning(format!("{}: {cause}", stored.id))),
        }
    }
    (contracts, warnings)
}
