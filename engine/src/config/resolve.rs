//! Puts the sources together, and holds a tool call to what the launch allows.

use std::path::{Path, PathBuf};

use scapi_protocol::Failure;

use super::dotenv::Variables;
use super::fields::{self, Field, HOSTNAME};
use super::file::{Owner, lies_in, real};
use super::instances::Claim;
use super::layers::{Layer, Origin, Value};
use super::safety::Stated;
use super::sources::{Files, project_directory};
use super::{Config, Configuration, Launch, ProjectDirectory, Resolution, Selection, Tenant};
use super::{credentials, hosts, invalid, safety};
use crate::policy::{Author, Policy, Terms};

const LAUNCH_SIDE: &str = "launch project";
const GLOBAL_SIDE: &str = "global instance";

/// The configuration for one call, read afresh.
pub fn resolve(launch: &Launch, call: &Selection) -> Result<Config, Failure> {
    let unselected = Selection::default();
    let home = project_directory(launch, &unselected)?;
    // The user's relative paths start from the launch project, so that a call can't swap their files.
    let process = Variables::of_process(launch, &home.0);
    let user = User {
        launch,
        side: safety::user_side(launch, &process)?,
        layer: user_layer(launch, &process, &home.0),
        process,
    };
    if *call == unselected || launch.isolated {
        let mut target = Target::read(&user, &unselected, home, "project")?;
        if call.config_path.is_some() || call.instance_name.is_some() {
            target.warnings.push("configPath and instanceName are ignored under --demo.".to_owned());
        }
        return target.into_config(launch);
    }

    let mut target = Target::read(&user, call, project_directory(launch, call)?, "project")?;
    let launched = Target::read(&user, &unselected, home, LAUNCH_SIDE)?;
    check_pin(launch, &launched, &target)?;
    let mut held = launch_policies(&user, &launched, &target)?;
    let contracts = |target: &Target| hosts::schemas(&target.values, launch).ok();
    let same_contracts = contracts(&launched) == contracts(&target);
    if target.borrows_from(&launched, launch) {
        let production = is_production(&launched.tenant) && is_production(&target.tenant);
        held.insert(0, launched.policy.production(production));
    }
    for policy in held {
        let policy = if same_contracts { policy } else { policy.for_other_contracts() };
        target.policy = target.policy.retaining(policy);
    }
    target.secrets.extend(launched.secrets);
    target.into_config(launch)
}

/// What the user set, which is the same for every selection.
struct User<'a> {
    launch: &'a Launch,
    process: Variables<'a>,
    layer: Layer,
    side: Terms,
}

fn user_layer(launch: &Launch, process: &Variables<'_>, project: &Path) -> Layer {
    let mut layer = Layer::of_variables(process);
    if !launch.scapi_schemas.is_empty() {
        let origin = Origin { owner: Owner::User, base: project.to_owned() };
        let flag = Value::list(launch.scapi_schemas.clone(), "--scapi-schemas".to_owned(), &origin);
        layer.set(fields::SCHEMAS, Some(&flag));
    }
    layer
}

/// What one selection leads to.
struct Target {
    values: Layer,
    tenant: Option<Tenant>,
    project: PathBuf,
    dotenv: Option<Variables<'static>>,
    primary: Option<PathBuf>,
    /// The file, and the position of the entry in it.
    entry: Option<(PathBuf, Option<usize>)>,
    /// That entry's `safety`.
    stated: Option<Stated>,
    claims: Vec<Claim>,
    policy: Policy,
    resolution: Resolution,
    secrets: Vec<String>,
    warnings: Vec<String>,
}

impl Target {
    fn read(
        user: &User<'_>,
        call: &Selection,
        project: (PathBuf, &'static str),
        side: &str,
    ) -> Result<Self, Failure> {
        let launch = user.launch;
        let Files {
            dotenv,
            config,
            global,
            primary,
            instance,
            displaced,
            claims,
            package,
            mut secrets,
            mut warnings,
        } = Files::read(launch, call, &project.0)?;
        let (index, instance) = instance.unzip();
        let (name, entry, of_entry) =
            instance.map_or_else(Default::default, |it| (it.name, it.layer, it.safety));
        secrets.extend([&user.process].into_iter().chain(&dotenv).flat_map(variable_secrets));

        let mut fits_host = |layer: &Layer| {
            let foreign = layer.get(HOSTNAME).filter(|_| layer.contradicts(&user.layer, HOSTNAME));
            warnings.extend(foreign.map(|value| {
                format!(
                    "{} differs from SFCC_SERVER, so only the policy of that source is used.",
                    value.place
                )
            }));
            foreign.is_none()
        };
        let dotenv_layer = dotenv.as_ref().map(Layer::of_variables).unwrap_or_default();
        let (dotenv_fits, entry_fits) = (fits_host(&dotenv_layer), fits_host(&entry));
        let (dotenv, foreign_dotenv) = if dotenv_fits { (dotenv, None) } else { (None, dotenv) };
        let storefront =
            Layer::of_storefront(&[&user.process].into_iter().chain(&dotenv).collect::<Vec<_>>());
        let entry_tenant = entry.text(fields::TENANT_ID).and_then(Tenant::parse);
        let stored = [
            dotenv_fits.then_some(dotenv_layer),
            entry_fits.then_some(entry),
            Some(storefront),
            Some(package),
        ];
        let values =
            Layer::merge(&user.layer, &stored.into_iter().flatten().collect::<Vec<_>>(), &mut warnings);
        let tenant = values.get(fields::TENANT_ID).map(tenant).transpose()?;

        let (stated, foreign_stated) =
            if entry_fits { (of_entry.clone(), None) } else { (None, of_entry.clone()) };
        // A project or a call can pick a global entry, so its rules make no exception to another side.
        let (stated, global_stated) = if global { (None, stated) } else { (stated, None) };
        // A project could pick the user's entry for a sandbox, and point it at production.
        let author = if entry_tenant == tenant { Author::User } else { Author::Other };
        let sides = [user.side.clone(), safety::project_side(side, launch, dotenv.as_ref(), stated)?];
        let sides =
            sides.into_iter().chain(global_stated.map(|stated| stated.alone(GLOBAL_SIDE).written_by(author)));
        let displaced = displaced.filter(|instance| may_describe(&instance.layer, &tenant));
        let restricting = [safety::project_side(side, launch, foreign_dotenv.as_ref(), foreign_stated)?]
            .into_iter()
            .chain(displaced.and_then(|instance| Some(instance.safety?.alone(GLOBAL_SIDE))));
        let policy =
            Policy::new(sides).production(is_production(&tenant)).retaining(Policy::new(restricting));

        let text = |path: &Path| path.to_string_lossy().into_owned();
        let resolution = Resolution {
            project_directory: ProjectDirectory { path: text(&project.0), source: project.1 },
            configuration: Configuration {
                path: config.as_ref().map(|(path, _)| text(path)),
                source: config.as_ref().map_or("none", |(_, source)| source),
                instance_name: name.filter(|_| entry_fits),
                hostname: values.text(HOSTNAME).map(str::to_owned),
            },
        };
        let entry = config.map(|(path, _)| (path, index));
        Ok(Self {
            values,
            tenant,
            project: project.0,
            dotenv: dotenv.or(foreign_dotenv),
            primary,
            entry,
            stated: of_entry,
            claims,
            policy,
            resolution,
            secrets,
            warnings,
        })
    }

    fn real_entry(&self) -> Option<(PathBuf, Option<usize>)> {
        self.entry.as_ref().map(|(path, index)| (real(path), *index))
    }

    /// Whether this reaches the other's tenant, or uses any of its credentials.
    fn borrows_from(&self, other: &Self, launch: &Launch) -> bool {
        let shared = |field: &Field| self.values.get(field).is_some() && other.values.get(field).is_some();
        let same = |field: &Field| shared(field) && !self.values.contradicts(&other.values, field);
        let key = |target: &Self| target.values.get(fields::JWT_KEY).map(|key| real(&key.path(launch)));
        let credentials =
            [fields::CLIENT_ID, fields::CLIENT_SECRET, fields::SLAS_CLIENT_ID, fields::SLAS_CLIENT_SECRET];
        (self.tenant.is_some() && self.tenant == other.tenant)
            || credentials.into_iter().any(same)
            || (shared(fields::JWT_KEY) && key(self) == key(other))
    }

    fn into_config(self, launch: &Launch) -> Result<Config, Failure> {
        let values = &self.values;
        let scapi = hosts::scapi(values)?;
        Ok(Config {
            admin: credentials::admin(values, scapi.as_ref(), launch)?,
            slas: credentials::slas(values, scapi.as_ref())?,
            scapi_origin: scapi.map(|endpoint| endpoint.url),
            site_id: values.text(fields::SITE_ID).map(str::to_owned),
            schemas: hosts::schemas(values, launch)?,
            settings: values.settings(),
            tenant_group_id: values.get(fields::TENANT_GROUP_ID).map(tenant_group_id).transpose()?,
            schemas_are_the_users: values
                .get(fields::SCHEMAS)
                .is_some_and(|value| value.origin.owner == Owner::User),
            tenant: self.tenant,
            policy: self.policy.read_only(launch.read_only),
            resolution: self.resolution,
            warnings: self.warnings,
            secrets: self
                .secrets
                .into_iter()
                .filter(|secret| !secret.trim().is_empty())
                .map(Into::into)
                .collect(),
        })
    }
}

/// The policy that the launch's files give the target's entry and tenant, apart from any file that the call chose.
/// Otherwise a call could part an entry from its `.env`, or reach a guarded tenant through a file of its own making.
fn launch_policies(user: &User<'_>, launched: &Target, target: &Target) -> Result<Vec<Policy>, Failure> {
    let in_launch_project = |stated: Option<Stated>| {
        let side = safety::project_side(LAUNCH_SIDE, user.launch, launched.dotenv.as_ref(), stated)?;
        Ok(Policy::new([user.side.clone(), side]).production(is_production(&target.tenant)))
    };
    let entry = target.real_entry();
    let in_launch_file = entry.as_ref().is_some_and(|(file, _)| {
        lies_in(file, &launched.project) || launched.primary.as_deref().map(real).as_ref() == Some(file)
    });
    let of_entry = in_launch_file.then(|| in_launch_project(target.stated.clone()));

    let claims = launched.claims.iter().filter(|claim| target.tenant.as_ref() == Some(&claim.tenant));
    // Entries for one tenant may differ in policy, and a call may pick any of them.
    let picked = claims.clone().any(|claim| entry == Some((real(&claim.file), Some(claim.index))));
    let of_tenant = claims.filter(|_| !picked).map(|claim| match claim.safety.clone().transpose()? {
        stated if claim.global => Ok(Policy::new(stated.map(|stated| stated.alone(GLOBAL_SIDE)))),
        stated => in_launch_project(stated),
    });
    of_entry.into_iter().chain(of_tenant).collect()
}

/// A launch `--instance` or `--config` lets a call select only what leads to the same place.
fn check_pin(launch: &Launch, launched: &Target, target: &Target) -> Result<(), Failure> {
    let flag = match &launch.selection {
        Selection { instance_name: Some(_), .. } => "--instance",
        Selection { config_path: Some(_), .. } => "--config",
        _ => return Ok(()),
    };
    let place = [
        fields::SHORT_CODE,
        fields::BASE_URL,
        fields::ACCOUNT_MANAGER_HOST,
        fields::CLIENT_ID,
        fields::SLAS_CLIENT_ID,
    ];
    let same = |field| launched.values.text(field) == target.values.text(field);
    if launched.real_entry() == target.real_entry()
        && launched.tenant == target.tenant
        && place.into_iter().all(same)
    {
        return Ok(());
    }
    let hint = format!(
        "Leave out projectDirectory, configPath and instanceName, or start the server without {flag}."
    );
    Err(invalid(flag, "pins this server's target, and the call selects another", hint))
}

fn is_production(tenant: &Option<Tenant>) -> bool {
    tenant.as_ref().is_some_and(Tenant::is_production)
}

fn tenant(value: &Value) -> Result<Tenant, Failure> {
    Tenant::parse(value.text()).ok_or_else(|| {
        invalid(&value.place, "is not a tenant id", "Write it as abcd_001, abcd-001 or f_ecom_abcd_001.")
    })
}

/// The id goes into paths unescaped.
fn tenant_group_id(value: &Value) -> Result<String, Failure> {
    if value.text().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) {
        return Ok(value.text().to_owned());
    }
    Err(invalid(&value.place, "is not a tenant group's id", "It has only letters, digits, `_` and `-`."))
}

/// Whether an entry is about this tenant, or about none in particular.
fn may_describe(entry: &Layer, tenant: &Option<Tenant>) -> bool {
    entry.text(fields::TENANT_ID).or(entry.text(HOSTNAME)).is_none_or(|text| Tenant::parse(text) == *tenant)
}

fn variable_secrets(variables: &Variables<'_>) -> Vec<String> {
    let names = fields::SECRETS.into_iter().flat_map(Field::all_variables);
    let tokens =
        variables.raw("SCAPI_MCP_TOKENS").into_iter().flat_map(|list| list.split(',')).map(str::trim);
    names.filter_map(|name| variables.raw(name)).chain(tokens).map(str::to_owned).collect()
}
