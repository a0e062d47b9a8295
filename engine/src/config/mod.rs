//! Works out the tenant, credentials and policy of one call from flags, variables and files.
//!
//! Nothing is cached, no directory is scanned, and no message quotes a secret.

mod credentials;
mod dotenv;
mod fields;
mod file;
mod hosts;
mod instances;
mod json;
mod launch;
mod layers;
mod resolve;
mod safety;
mod sources;
mod tenant;

use std::path::PathBuf;

use scapi_protocol::{Code, Failure};
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use url::Url;

pub use self::credentials::{AdminClient, AdminCredential, ClientAuthMethod, SlasClient};
pub use self::launch::{Folders, Launch, Selection};
pub use self::resolve::resolve;
pub use self::tenant::Tenant;
use crate::policy::Policy;

/// Everything that one call needs to know. A part that isn't configured is `None`.
#[derive(Debug, Clone)]
pub struct Config {
    /// Whose data requests reach.
    pub tenant: Option<Tenant>,
    /// From the short code, unless a base URL replaces it.
    pub scapi_origin: Option<Url>,
    /// The default site.
    pub site_id: Option<String>,
    /// The Account Manager client, for Admin operations.
    pub admin: Option<AdminClient>,
    /// The SLAS client, for Shopper operations.
    pub slas: Option<SlasClient>,
    /// Local contracts.
    pub schemas: Vec<SchemaSource>,
    /// What judges each request.
    pub policy: Policy,
    /// Which project and instance were chosen.
    pub resolution: Resolution,
    /// The values in force, with their sources.
    pub settings: Vec<Setting>,
    /// What looks like a mistake but doesn't stop a run.
    pub warnings: Vec<String>,
    tenant_group_id: Option<String>,
    schemas_are_the_users: bool,
    secrets: Vec<SecretString>,
}

impl Config {
    /// The tenant and the origin, which every request needs.
    pub fn target(&self) -> Result<(&Tenant, &Url), Failure> {
        let (missing, variables, keys) = match (&self.tenant, &self.scapi_origin) {
            (Some(tenant), Some(origin)) => return Ok((tenant, origin)),
            (Some(_), None) => ("short code", "SFCC_SHORTCODE", "short-code"),
            (None, Some(_)) => ("tenant id", "SFCC_TENANT_ID", "tenant-id"),
            (None, None) => {
                ("short code or tenant id", "SFCC_SHORTCODE and SFCC_TENANT_ID", "short-code and tenant-id")
            }
        };
        let project = &self.resolution.project_directory.path;
        Err(Failure::new(Code::ConfigMissing, format!("No {missing} is configured for {project}."))
            .with_hint(format!(
                "Set {variables}, or {keys} in dw.json. To try a simulated tenant instead, pass --demo."
            )))
    }

    /// What the `inventory/*` APIs take in place of an organization's id. It is safe in a path.
    pub fn tenant_group_id(&self) -> Option<&str> {
        self.tenant_group_id.as_deref()
    }

    /// Whether `schemas` came from a flag, the process environment or the global file, and not from a project.
    pub(crate) fn schemas_are_the_users(&self) -> bool {
        self.schemas_are_the_users
    }

    /// The credentials that are used with this tenant.
    pub(crate) fn secrets_in_use(&self) -> Vec<&str> {
        let admin = self.admin.as_ref().and_then(|admin| match &admin.credential {
            AdminCredential::Secret { secret, .. } => Some(secret),
            AdminCredential::Jwt { passphrase, .. } => passphrase.as_ref(),
            AdminCredential::BrowserOnly => None,
        });
        let slas = self.slas.as_ref().and_then(|slas| slas.secret.as_ref());
        admin.into_iter().chain(slas).map(ExposeSecret::expose_secret).collect()
    }

    /// Every secret that was seen, whether or not it is in use.
    pub fn secrets(&self) -> Vec<&str> {
        let mut secrets: Vec<_> = self.secrets.iter().map(ExposeSecret::expose_secret).collect();
        secrets.sort_unstable();
        secrets.dedup();
        secrets
    }
}

/// Where local contracts are.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum SchemaSource {
    /// A file or a folder, by its absolute path.
    Path(PathBuf),
    /// A document to fetch, with no token.
    Url(Url),
}

/// One value in force.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Setting {
    /// Its key in `dw.json`.
    pub name: String,
    /// Masked if it is a secret.
    pub value: String,
    /// The flag, variable or line that set it.
    pub source: String,
}

/// Which project and instance a call used.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resolution {
    /// The project.
    pub project_directory: ProjectDirectory,
    /// The file and its entry.
    pub configuration: Configuration,
}

/// The folder whose files were read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ProjectDirectory {
    /// Absolute.
    pub path: String,
    /// `argument`, `config` or `cwd`.
    pub source: &'static str,
}

/// The `dw.json` that was used.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Configuration {
    /// Absolute.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// `argument`, `server`, `projectEnvironment`, `projectDirectory`, `globalDefault` or `none`.
    pub source: &'static str,
    /// The entry's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance_name: Option<String>,
    /// The instance's host, to which nothing is sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hostname: Option<String>,
}

/// A fault at `place`: a flag, a variable, or a key with its file and line.
fn invalid(place: &str, problem: &str, hint: impl Into<String>) -> Failure {
    Failure::new(Code::ConfigInvalid, format!("{place} {problem}.")).with_hint(hint)
}
