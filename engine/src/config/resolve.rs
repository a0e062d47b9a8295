//! Resolves a call's configuration, and holds a tool call to what the launch allows.

use scapi_protocol::{Code, Failure};

use super::file::{lies_in, real};
use super::hosts;
use super::instances::FileChoice;
use super::launch::{Launch, Selection};
use super::messages::{invalid, printable};
use super::resolved::Config;
use super::safety::{StatedPolicy, project_side};
use super::selected::{GLOBAL_SIDE, Selected, User};
use super::settings::{self, ACCOUNT_MANAGER_HOST, BASE_URL, CLIENT_ID, Field, SHORT_CODE, SLAS_CLIENT_ID};
use crate::policy::Policy;

const PROJECT_SIDE: &str = "project";
const LAUNCH_SIDE: &str = "launch project";

/// The configuration for one call, read afresh.
pub fn resolve(launch: &Launch, call: &Selection) -> Result<Config, Failure> {
    let (user, unselected) = (User::read(launch)?, Selection::default());
    if *call == unselected || launch.isolated {
        let mut selected = Selected::read(&user, &unselected, PROJECT_SIDE)?;
        if call.config_path.is_some() || call.instance_name.is_some() {
            selected.files.warnings.push("configPath and instanceName are ignored under --demo.".to_owned());
        }
        return Config::new(selected, launch);
    }
    let selected = Selected::read(&user, call, PROJECT_SIDE)?;
    let launched = Selected::read(&user, &unselected, LAUNCH_SIDE)?;
    check_pin(launch, &launched, &selected)?;
    let keeps_launch_policy = shares_tenant_or_credential(launch, &launched, &selected);
    with_launch_policies(&user, launched, selected, keeps_launch_policy)
}

/// The configuration of a second instance: the entry called `name` in the file that `call` leads to.
///
/// Its tenant, site and credentials come only from that entry, never from variables or `.env`. The user's
/// hosts and contracts still apply. Its policy is the one that it has when it is selected.
pub fn resolve_other_instance(launch: &Launch, call: &Selection, name: &str) -> Result<Config, Failure> {
    if launch.isolated {
        // There is no `dw.json` under `--demo`, so every name stands for the simulated tenant.
        return resolve(launch, call);
    }
    let (user, unselected) = (User::read(launch)?, Selection::default());
    let launched = Selected::read(&user, &unselected, LAUNCH_SIDE)?;
    if *call != unselected {
        check_pin(launch, &launched, &Selected::read(&user, call, PROJECT_SIDE)?)?;
    }
    let other = Selected::read_entry_alone(&user, call, name, PROJECT_SIDE)?;
    check_complete(&other, name)?;
    // One client often serves all of a project's instances. That ties them only when a call chose the file.
    let keeps_launch_policy = other.tenant == launched.tenant
        || (*call != unselected && shares_tenant_or_credential(launch, &launched, &other));
    with_launch_policies(&user, launched, other, keeps_launch_policy)
}

/// Fails early, since the usual errors for a missing setting would advise a variable that doesn't apply here.
fn check_complete(other: &Selected, name: &str) -> Result<(), Failure> {
    let needs: [&[&Field]; 3] =
        [&[settings::TENANT_ID], &[SHORT_CODE, BASE_URL], &[CLIENT_ID, SLAS_CLIENT_ID]];
    let Some(missing) =
        needs.iter().find(|any_of| any_of.iter().all(|field| other.values.get(field).is_none()))
    else {
        return Ok(());
    };
    let message = format!("The instance \"{}\" has no `{}`.", printable(name), missing[0].name());
    let hint = "Write it in that entry of dw.json. Variables and .env apply only to the first instance.";
    Err(Failure::new(Code::ConfigMissing, message).with_hint(hint))
}

fn with_launch_policies(
    user: &User<'_>,
    launched: Selected,
    mut selected: Selected,
    keeps_launch_policy: bool,
) -> Result<Config, Failure> {
    let launch = user.launch;
    let mut held = policies_in_launch_files(user, &launched, &selected)?;
    if keeps_launch_policy {
        held.insert(
            0,
            launched.policy.clone().production(launched.is_production() && selected.is_production()),
        );
    }
    let same_contracts = hosts::schemas(&launched.values, launch) == hosts::schemas(&selected.values, launch);
    for policy in held {
        let policy = if same_contracts { policy } else { policy.for_other_contracts() };
        selected.policy = selected.policy.retaining(policy);
    }
    selected.files.secrets.extend(launched.files.secrets);
    Config::new(selected, launch)
}

fn shares_tenant_or_credential(launch: &Launch, launched: &Selected, selected: &Selected) -> bool {
    let in_both =
        |field: &Field| selected.values.get(field).is_some() && launched.values.get(field).is_some();
    let same = |field: &Field| in_both(field) && !selected.values.contradicts(&launched.values, field);
    let key = |of: &Selected| of.values.get(settings::JWT_KEY).map(|key| real(&key.path(launch)));
    (selected.tenant.is_some() && selected.tenant == launched.tenant)
        || [CLIENT_ID, settings::CLIENT_SECRET, SLAS_CLIENT_ID, settings::SLAS_CLIENT_SECRET]
            .into_iter()
            .any(same)
        || (in_both(settings::JWT_KEY) && key(selected) == key(launched))
}

/// What the launch's own files say of the selected entry and tenant. Without these, a call could pair a guarded
/// entry with another folder's `.env`, or reach a guarded tenant through a file of its own making.
fn policies_in_launch_files(
    user: &User<'_>,
    launched: &Selected,
    selected: &Selected,
) -> Result<Vec<Policy>, Failure> {
    let files = &launched.files;
    let in_launch_project = |stated: Option<&StatedPolicy>| {
        let side = project_side(LAUNCH_SIDE, user.launch, files.dotenv.as_ref(), stated);
        side.map(|side| Policy::new([user.side.clone(), side]).production(selected.is_production()))
    };
    let mut policies = Vec::new();
    let entry = selected.files.real_entry();
    if let Some((file, _)) = &entry
        && (lies_in(file, &files.project) || files.primary.as_deref().map(real).as_ref() == Some(file))
    {
        policies.push(in_launch_project(selected.files.instance.safety.as_ref())?);
    }
    let of_tenant =
        files.tenant_entries.iter().filter(|other| selected.tenant.as_ref() == Some(&other.tenant));
    // Entries for one tenant may differ in policy, and a call may pick any of them.
    if of_tenant.clone().any(|other| entry == Some((real(&other.file), Some(other.index)))) {
        return Ok(policies);
    }
    for other in of_tenant {
        let stated = other.safety.clone().transpose()?;
        policies.push(match other.choice {
            FileChoice::GlobalDefault => Policy::new(stated.map(|stated| stated.alone(GLOBAL_SIDE))),
            _ => in_launch_project(stated.as_ref())?,
        });
    }
    Ok(policies)
}

/// A launch `--instance` or `--config` lets a call select only what leads to the same place.
fn check_pin(launch: &Launch, launched: &Selected, selected: &Selected) -> Result<(), Failure> {
    let flag = match &launch.selection {
        Selection { instance_name: Some(_), .. } => "--instance",
        Selection { config_path: Some(_), .. } => "--config",
        _ => return Ok(()),
    };
    let same = |field| launched.values.text(field) == selected.values.text(field);
    if launched.files.real_entry() == selected.files.real_entry()
        && launched.tenant == selected.tenant
        && [SHORT_CODE, BASE_URL, ACCOUNT_MANAGER_HOST, CLIENT_ID, SLAS_CLIENT_ID].into_iter().all(same)
    {
        return Ok(());
    }
    let hint = format!(
        "Leave out projectDirectory, configPath and instanceName, or start the server without {flag}."
    );
    Err(invalid(flag, "pins this server's target, and the call selects another", hint))
}
