//! The values and the policy that one selection of project, file and instance leads to.

use scapi_protocol::Failure;

use super::dotenv::Variables;
use super::file::Owner;
use super::launch::{Launch, Selection};
use super::messages::invalid;
use super::precedence::Values;
use super::safety::{project_side, user_side};
use super::settings::{ACCOUNT_MANAGER_HOST, BASE_URL, HOSTNAME, Kind, SCHEMAS, TENANT_ID};
use super::sources::{Files, project_directory};
use super::tenant::Tenant;
use super::unread;
use super::value::{Provenance, SourcedValue};
use crate::policy::{Author, Policy, Terms};

pub(super) const GLOBAL_SIDE: &str = "global instance";

/// What the user set, which is the same for every selection.
pub(super) struct User<'a> {
    pub launch: &'a Launch,
    pub side: Terms,
    process: Variables,
    values: Values,
}

impl<'a> User<'a> {
    pub fn read(launch: &'a Launch) -> Result<Self, Failure> {
        // The user's relative paths start from the launch project, so that a call can't swap their files.
        let (base, _) = project_directory(launch, &Selection::default())?;
        let process = Variables::of_process(launch, &base);
        let mut values = Values::of_variables(&process);
        if !launch.scapi_schemas.is_empty() {
            let provenance = Provenance { owner: Owner::User, base };
            let flag =
                SourcedValue::list(launch.scapi_schemas.clone(), "--scapi-schemas".to_owned(), &provenance);
            values.set(SCHEMAS, Some(&flag));
        }
        Ok(Self { launch, side: user_side(launch, &process)?, process, values })
    }

    /// Whether a source is about the host in `SFCC_SERVER`, as far as both name one.
    fn accepts_host_of(&self, source: &Values, warnings: &mut Vec<String>) -> bool {
        let differs = source.contradicts(&self.values, HOSTNAME);
        if let Some(SourcedValue { place, .. }) = source.get(HOSTNAME).filter(|_| differs) {
            let outcome = "so only the policy of that source is used";
            warnings.push(format!("{place} differs from SFCC_SERVER, {outcome}."));
        }
        !differs
    }
}

/// Which sources are about the selected host. The policy of the others only restricts.
struct SourcesUsed {
    uses_dotenv: bool,
    uses_entry: bool,
}

pub(super) struct Selected {
    pub files: Files,
    pub values: Values,
    pub tenant: Option<Tenant>,
    pub policy: Policy,
}

impl Selected {
    /// `side_name` is what messages call this project's side of the policy.
    pub fn read(user: &User<'_>, call: &Selection, side_name: &str) -> Result<Self, Failure> {
        let mut files = Files::read(user.launch, call, None)?;
        let (dotenv, entry) = (files.dotenv.as_ref(), &files.instance.values);
        let dotenv_values = dotenv.map(Values::of_variables).unwrap_or_default();
        let uses_dotenv = user.accepts_host_of(&dotenv_values, &mut files.warnings);
        let uses_entry = user.accepts_host_of(entry, &mut files.warnings);
        let dotenv = dotenv.filter(|_| uses_dotenv);
        let storefront =
            Values::of_storefront(&[&user.process].into_iter().chain(dotenv).collect::<Vec<_>>());
        let used = [uses_dotenv.then_some(&dotenv_values), uses_entry.then_some(entry)];
        let stored: Vec<_> = used.into_iter().flatten().chain([&storefront, &files.package]).collect();
        let values = Values::merge(&user.values, &stored, &mut files.warnings);
        files.warnings.extend(unread::variables(&user.process, dotenv, &values));
        Self::with_policy(user, files, values, side_name, SourcesUsed { uses_dotenv, uses_entry })
    }

    /// The entry called `name`. Of all other sources, only the user's hosts and contracts apply to it.
    pub fn read_entry_alone(
        user: &User<'_>,
        call: &Selection,
        name: &str,
        side_name: &str,
    ) -> Result<Self, Failure> {
        let mut files = Files::read(user.launch, call, Some(name))?;
        let process = user.values.only(&[BASE_URL, ACCOUNT_MANAGER_HOST, SCHEMAS]);
        let values = Values::merge(&process, &[&files.instance.values], &mut files.warnings);
        Self::with_policy(user, files, values, side_name, SourcesUsed { uses_dotenv: true, uses_entry: true })
    }

    fn with_policy(
        user: &User<'_>,
        mut files: Files,
        values: Values,
        side_name: &str,
        SourcesUsed { uses_dotenv, uses_entry }: SourcesUsed,
    ) -> Result<Self, Failure> {
        let tenant = values.get(TENANT_ID).map(tenant).transpose()?;
        let (dotenv, entry) = (files.dotenv.as_ref(), &files.instance.values);
        files.secrets.extend([&user.process].into_iter().chain(dotenv).flat_map(Variables::secrets));

        let (dotenv, discarded_dotenv) = if uses_dotenv { (dotenv, None) } else { (None, dotenv) };
        let stated = files.instance.safety.as_ref();
        let (stated, discarded_stated) = if uses_entry { (stated, None) } else { (None, stated) };
        let mut sides = vec![user.side.clone()];
        sides.push(project_side(side_name, user.launch, dotenv, stated.filter(|_| !files.global))?);
        // A project can pick a global entry, so that is a side apart, to which the project makes no exception.
        if let Some(stated) = stated.filter(|_| files.global) {
            // It could even pick the user's entry for a sandbox, and point it at production.
            let same_tenant = entry.text(TENANT_ID).and_then(Tenant::parse) == tenant;
            let author = if same_tenant { Author::User } else { Author::Other };
            sides.push(stated.alone(GLOBAL_SIDE).written_by(author));
        }
        // Sources whose values aren't used still restrict.
        let mut unused = vec![project_side(side_name, user.launch, discarded_dotenv, discarded_stated)?];
        let displaced = files.displaced.as_ref().filter(|entry| may_describe(&entry.values, &tenant));
        unused.extend(displaced.and_then(|entry| Some(entry.safety.as_ref()?.alone(GLOBAL_SIDE))));
        let production = tenant.as_ref().is_some_and(Tenant::is_production);
        let policy = Policy::new(sides).production(production).retaining(Policy::new(unused));
        files.instance.name.take_if(|_| !uses_entry);
        Ok(Self { files, values, tenant, policy })
    }

    pub fn is_production(&self) -> bool {
        self.tenant.as_ref().is_some_and(Tenant::is_production)
    }
}

fn tenant(value: &SourcedValue) -> Result<Tenant, Failure> {
    value.check_expanded(Kind::Text)?;
    let hint = "Write it as abcd_001, abcd-001 or f_ecom_abcd_001.";
    Tenant::parse(value.text()).ok_or_else(|| invalid(&value.place, "is not a tenant id", hint))
}

/// Whether an entry is about this tenant, or about none in particular.
fn may_describe(entry: &Values, tenant: &Option<Tenant>) -> bool {
    entry.text(TENANT_ID).or(entry.text(HOSTNAME)).is_none_or(|text| Tenant::parse(text) == *tenant)
}
