//! The configuration of one call, ready to use.

use scapi_protocol::{Code, Failure};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::credentials::{self, AdminClient, AdminCredential, SlasClient};
use super::file::Owner;
use super::hosts::{self, SchemaSource};
use super::instances::FileChoice;
use super::launch::Launch;
use super::messages::invalid;
use super::precedence::Values;
use super::resolution::{Configuration, ProjectDirectory, Resolution, Setting};
use super::selected::Selected;
use super::settings::{self, Field};
use super::sources::Files;
use super::tenant::Tenant;
use super::value::SourcedValue;
use crate::policy::Policy;

/// A placeholder in one of these stops every run.
const NEEDED_BY_ALL: [&Field; 8] = [
    settings::SHORT_CODE,
    settings::TENANT_GROUP_ID,
    settings::SITE_ID,
    settings::BASE_URL,
    settings::ACCOUNT_MANAGER_HOST,
    settings::AUTH_METHODS,
    settings::CLIENT_AUTH_METHOD,
    settings::SCHEMAS,
];
const SLAS_FIELDS: [&Field; 2] = [settings::SLAS_CLIENT_ID, settings::SLAS_CLIENT_SECRET];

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
    /// The names that could be chosen as the instance, in the order of `dw.json`.
    pub instance_names: Vec<String>,
    /// The values in force, with their sources.
    pub settings: Vec<Setting>,
    /// What looks like a mistake but doesn't stop a run.
    pub warnings: Vec<String>,
    admin_check: Result<(), Failure>,
    slas_check: Result<(), Failure>,
    tenant_group_id: Option<String>,
    schemas_are_the_users: bool,
    secrets: Vec<SecretString>,
}

impl Config {
    pub(crate) fn is_production(&self) -> bool {
        self.tenant.as_ref().is_some_and(Tenant::is_production)
    }

    pub(super) fn new(selected: Selected, launch: &Launch) -> Result<Self, Failure> {
        let Selected { mut files, values, tenant, policy } = selected;
        values.check_expanded(&NEEDED_BY_ALL)?;
        let scapi = hosts::scapi(&values)?;
        let mut admin = credentials::admin(&values, scapi.as_ref(), launch)?;
        let mut slas = credentials::slas(&values, scapi.as_ref())?;

        // A host's template often lists both clients, so a placeholder stops only what needs that client.
        let admin_check =
            values.check_expanded(&admin.as_ref().map(AdminClient::fields_used).unwrap_or_default());
        let slas_check = values.check_expanded(if slas.is_some() { &SLAS_FIELDS } else { &[] });
        admin.take_if(|_| admin_check.is_err());
        slas.take_if(|_| slas_check.is_err());
        let unexpanded = settings::ALL.into_iter().filter_map(|field| values.check_expanded(&[field]).err());
        files.warnings.extend(unexpanded.map(|failure| failure.message));

        let schemas_owner = values.get(settings::SCHEMAS).map(|value| &value.provenance.owner);
        Ok(Self {
            admin,
            admin_check,
            slas,
            slas_check,
            scapi_origin: scapi.map(|endpoint| endpoint.url),
            site_id: values.text(settings::SITE_ID).map(str::to_owned),
            schemas: hosts::schemas(&values, launch)?,
            schemas_are_the_users: schemas_owner == Some(&Owner::User),
            settings: values.settings(),
            tenant,
            tenant_group_id: values.get(settings::TENANT_GROUP_ID).map(tenant_group_id).transpose()?,
            policy: policy.read_only(launch.read_only),
            resolution: resolution(&files, &values),
            instance_names: files.entry_names,
            warnings: files.warnings,
            secrets: files.secrets,
        })
    }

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

    /// Fails if `admin` is `None` because one of its settings holds a placeholder, such as `${NAME}`.
    pub fn check_admin(&self) -> Result<(), Failure> {
        self.admin_check.clone()
    }

    /// The same for `slas`.
    pub fn check_slas(&self) -> Result<(), Failure> {
        self.slas_check.clone()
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
        secrets.retain(|secret| !secret.trim().is_empty());
        secrets.sort_unstable();
        secrets.dedup();
        secrets
    }
}

/// The id goes into paths unescaped.
fn tenant_group_id(value: &SourcedValue) -> Result<String, Failure> {
    if value.text().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) {
        return Ok(value.text().to_owned());
    }
    Err(invalid(&value.place, "is not a tenant group's id", "It has only letters, digits, `_` and `-`."))
}

fn resolution(files: &Files, values: &Values) -> Resolution {
    let path = files.project.to_string_lossy().into_owned();
    let configuration = Configuration {
        path: files.config.as_ref().map(|(path, _)| path.to_string_lossy().into_owned()),
        source: match files.config.as_ref().map(|(_, choice)| choice) {
            Some(FileChoice::ToolCall) => "argument",
            Some(FileChoice::FlagOrProcessEnvironment) => "server",
            Some(FileChoice::Dotenv) => "projectEnvironment",
            Some(FileChoice::ProjectDefault) => "projectDirectory",
            Some(FileChoice::GlobalDefault) => "globalDefault",
            None => "none",
        },
        instance_name: files.instance.name.clone(),
        hostname: values.text(settings::HOSTNAME).map(str::to_owned),
    };
    Resolution { project_directory: ProjectDirectory { path, source: files.project_source }, configuration }
}
