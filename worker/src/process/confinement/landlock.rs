//! A Landlock ruleset that handles every kind of access and grants none.

use landlock::{
    ABI, Access, AccessFs, AccessNet, LandlockStatus, RestrictionStatus, Ruleset, RulesetAttr, RulesetError,
    RulesetStatus, Scope,
};

use super::status::Status::{self, Active, Missing};

/// The newest that the `landlock` crate knows. An older kernel enforces what it has.
const NEWEST: ABI = ABI::V10;

/// Binds the calling thread and those that it starts later.
pub fn apply() -> Status {
    match deny_all().map(|status| (status.landlock, status.ruleset != RulesetStatus::NotEnforced)) {
        Ok((LandlockStatus::Available { effective_abi: abi, .. }, true)) => {
            let network = if abi >= ABI::V4 { ", TCP" } else { "" };
            let scopes = if abi >= ABI::V6 { ", signals, abstract sockets" } else { "" };
            Active(format!("ABI {}: denies files, tracing{network}{scopes}", abi as u32))
        }
        Ok((LandlockStatus::NotEnabled, _)) => {
            Missing("the kernel has it turned off; add it to the `lsm=` boot option".into())
        }
        Ok(_) => Missing("the kernel lacks it (Linux 5.13 or later has it), or a container hides it".into()),
        Err(error) => Missing(error.to_string()),
    }
}

fn deny_all() -> Result<RestrictionStatus, RulesetError> {
    Ruleset::default()
        .handle_access(AccessFs::from_all(NEWEST))?
        .handle_access(AccessNet::from_all(NEWEST))?
        .scope(Scope::from_all(NEWEST))?
        .create()?
        .restrict_self()
}
