//! What all cases share: a temporary home, a simulated tenant, the contracts and the peers.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use scapi_demo::{Options, Tenant};
use tempfile::TempDir;

use crate::Result;
use crate::install::{self, Installed};

pub const PEERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers");
/// Names an executable to measure in place of the one that Cargo built with the harness.
const EXECUTABLE_VARIABLE: &str = "SCAPI_BENCH_EXECUTABLE";
/// Names other builds, joined as in `PATH`.
const RIVALS_VARIABLE: &str = "SCAPI_BENCH_RIVALS";

pub struct Stage {
    pub tenant: Tenant,
    /// The real contracts, which lie beside the repository and never in it.
    pub contracts: Option<PathBuf>,
    /// They are installed when a case first needs one.
    pub peers: LazyLock<Installed>,
    home: TempDir,
}

impl Stage {
    pub fn new() -> Result<Self> {
        let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
        Ok(Self {
            peers: LazyLock::new(|| install::peers(PEERS.into())),
            // Compressing would take the tenant longer than any client takes to read its answer.
            tenant: Tenant::start(Options { record: false, gzip: false, ..Options::default() })?,
            contracts: repository.join("../shared/scapi-contracts").canonicalize().ok(),
            home: new_home()?,
        })
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// The executable, pointed at the tenant, with its defaults: the journal is on.
    pub fn scapi_run(&self, contracts: Option<&Path>) -> Command {
        self.rival(&executable(), self.home(), contracts)
    }

    /// The same for another build.
    pub fn rival(&self, executable: &OsStr, home: &Path, contracts: Option<&Path>) -> Command {
        let mut command = at_home(executable, home);
        command.envs(self.tenant.environment());
        command.envs(contracts.map(|folder| ("SFCC_SCAPI_SCHEMAS", folder)));
        command
    }
}

/// Not in the system's temporary folder, which may be memory: the journal goes to a disk.
pub fn new_home() -> Result<TempDir> {
    Ok(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?)
}

pub fn executable() -> OsString {
    std::env::var_os(EXECUTABLE_VARIABLE).unwrap_or(env!("CARGO_BIN_EXE_scapi-run").into())
}

pub fn rivals() -> Result<Vec<PathBuf>> {
    let paths =
        std::env::var_os(RIVALS_VARIABLE).ok_or(format!("Name the other builds in {RIVALS_VARIABLE}"))?;
    Ok(std::env::split_paths(&paths).collect())
}

/// The executable, at work in `home`, with no tenant yet.
pub fn scapi_run(home: &Path) -> Command {
    at_home(&executable(), home)
}

pub fn at_home(executable: &OsStr, home: &Path) -> Command {
    let mut command = Command::new(executable);
    command.env_clear().env("HOME", home).current_dir(home);
    command
}
