//! What all cases share: a temporary home, a simulated tenant, the contracts and the peers.

use std::path::{Path, PathBuf};
use std::process::Command;

use scapi_demo::{Options, Tenant};
use tempfile::TempDir;

use crate::Result;
use crate::install::{self, Installed};

pub struct Stage {
    pub tenant: Tenant,
    /// The real contracts, which lie beside the repository and never in it.
    pub contracts: Option<PathBuf>,
    pub peers: Installed,
    home: TempDir,
}

impl Stage {
    pub fn new() -> Result<Self> {
        let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
        Ok(Self {
            peers: install::peers(repository.join("benches/peers")),
            // Compressing would take the tenant longer than any client takes to read its answer.
            tenant: Tenant::start(Options { record: false, gzip: false, ..Options::default() })?,
            contracts: repository.join("../shared/scapi-contracts").canonicalize().ok(),
            // Not in the system's temporary folder, which may be memory: the journal goes to a disk.
            home: tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?,
        })
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// The executable, pointed at the tenant, with its defaults: the journal is on.
    pub fn scapi_run(&self, contracts: Option<&Path>) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_scapi-run"));
        command.env_clear().env("HOME", self.home()).envs(self.tenant.environment()).current_dir(self.home());
        if let Some(contracts) = contracts {
            command.arg("--scapi-schemas").arg(contracts);
        }
        command
    }
}
