//! A set of contracts that is ready for the parent to route by and for workers to map.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use scapi_spec::Catalog;

use crate::lock;
use crate::policy::{self, Policy};

/// The contracts of one configuration.
pub struct Contracts {
    catalog: Catalog,
    /// Workers have the built-in bundle already.
    image: Option<Arc<File>>,
    warnings: Vec<String>,
    /// By policy, since checking rules reads every operation.
    rule_warnings: Mutex<HashMap<String, Vec<String>>>,
}

impl Contracts {
    pub(super) fn builtin() -> Self {
        Self {
            catalog: Catalog::builtin(),
            image: None,
            warnings: Vec::new(),
            rule_warnings: Mutex::default(),
        }
    }

    pub(super) fn sealed(catalog: Catalog, warnings: Vec<String>) -> io::Result<Self> {
        Ok(Self {
            image: Some(seal(catalog.image())?.into()),
            catalog,
            warnings,
            rule_warnings: Mutex::default(),
        })
    }

    /// The contracts themselves.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// The files that couldn't be used, and why.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The rules of `policy` that match none of these operations.
    pub fn rule_warnings(&self, policy: &Policy) -> Vec<String> {
        if !policy.has_rules() {
            return Vec::new();
        }
        let check = || {
            let operations = self.catalog.operations();
            let requests = operations.iter().map(|operation| policy::Request {
                method: &operation.method,
                path: &operation.path,
                api: &operation.api,
                operation_id: operation.operation_id.as_deref(),
            });
            policy.warnings(&requests.collect::<Vec<_>>())
        };
        lock(&self.rule_warnings).entry(format!("{:?}", policy.describe())).or_insert_with(check).clone()
    }

    pub(crate) fn sealed_image(&self) -> Option<&Arc<File>> {
        self.image.as_ref()
    }
}

/// Memory that no worker can change for the next one.
#[cfg(target_os = "linux")]
fn seal(image: &[u8]) -> io::Result<File> {
    use nix::fcntl::{FcntlArg, SealFlag, fcntl};
    use nix::sys::memfd::{MFdFlags, memfd_create};

    let mut file =
        File::from(memfd_create(c"contracts", MFdFlags::MFD_CLOEXEC | MFdFlags::MFD_ALLOW_SEALING)?);
    file.write_all(image)?;
    let seals =
        SealFlag::F_SEAL_WRITE | SealFlag::F_SEAL_GROW | SealFlag::F_SEAL_SHRINK | SealFlag::F_SEAL_SEAL;
    fcntl(&file, FcntlArg::F_ADD_SEALS(seals))?;
    Ok(file)
}

/// A file that is open only for reading and no longer has a name.
#[cfg(not(target_os = "linux"))]
fn seal(image: &[u8]) -> io::Result<File> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(image)?;
    File::open(file.path())
}
