//! The file in which `spec sync` keeps one tenant's contracts.

use std::path::{Path, PathBuf};

use scapi_spec::{Contract, ContractError, Origin};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::config::{Config, Folders};
use crate::private_files;

/// The format that this release writes, and the newest that it reads.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SyncedFile {
    version: u32,
    synced_at: jiff::Timestamp,
    contracts: Vec<SyncedContract>,
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

/// One contract, as the tenant sent it.
#[derive(Serialize, Deserialize)]
pub(super) struct SyncedContract {
    pub id: String,
    pub status: Option<String>,
    pub document: Box<RawValue>,
}

/// Why a contract from the tenant, or the file of them, can't be used.
#[derive(Debug, thiserror::Error)]
pub(super) enum UnusableContract {
    #[error(transparent)]
    Unreadable(#[from] std::io::Error),
    #[error(transparent)]
    NotJson(#[from] serde_json::Error),
    #[error(transparent)]
    NotOpenApi(#[from] ContractError),
    #[error("it has format {0}, which this scapi-run doesn't know")]
    UnknownVersion(u32),
}

impl SyncedContract {
    pub fn contract(&self, origin: Origin) -> Result<Contract, UnusableContract> {
        Ok(Contract::new(
            &self.id,
            serde_json::from_str(self.document.get())?,
            origin,
            self.status.as_deref(),
        )?)
    }
}

/// The host is part of the name, so that a stand-in server can't plant contracts for a real tenant.
pub(super) fn path(folders: &Folders, config: &Config) -> Option<PathBuf> {
    let (tenant, origin) = (config.tenant.as_ref()?, config.scapi_origin.as_ref()?);
    Some(folders.data.as_ref()?.join("contracts").join(format!(
        "{}@{}.json",
        tenant.id(),
        origin.host_str()?
    )))
}

pub(super) fn read(path: &Path) -> Result<Vec<SyncedContract>, UnusableContract> {
    let bytes = std::fs::read(path)?;
    match serde_json::from_slice::<Versioned>(&bytes)?.version {
        VERSION => Ok(serde_json::from_slice::<SyncedFile>(&bytes)?.contracts),
        other => Err(UnusableContract::UnknownVersion(other)),
    }
}

pub(super) fn write(path: &Path, contracts: Vec<SyncedContract>) -> std::io::Result<()> {
    let store = SyncedFile { version: VERSION, synced_at: jiff::Timestamp::now(), contracts };
    private_files::replace(path, &[&serde_json::to_vec(&store)?]).map(drop)
}

/// What is usable in the file, and a warning for what isn't.
pub(super) fn contracts(path: &Path) -> (Vec<Contract>, Vec<String>) {
    let warning = |cause: String| {
        format!("Synced contracts in {} are skipped: {cause}. Run `scapi-run spec sync`.", path.display())
    };
    let (mut contracts, mut warnings) = (Vec::new(), Vec::new());
    for stored in read(path).map_err(|cause| warnings.push(warning(cause.to_string()))).unwrap_or_default() {
        match stored.contract(Origin::Synced) {
            Ok(contract) => contracts.push(contract),
            Err(cause) => warnings.push(warning(format!("{}: {cause}", stored.id))),
        }
    }
    (contracts, warnings)
}
