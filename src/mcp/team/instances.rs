//! Turns the team file's instance names into tenants, so that a rule holds under any other name for the tenant.

use std::collections::HashMap;

use scapi_engine::Failure;
use scapi_engine::config::{self, Launch, Selection, Tenant};
use serde_saphyr::Spanned;

use super::file::TeamFile;

pub struct InstanceNames<'a> {
    file: &'a TeamFile,
    launch: &'a Launch,
    resolved: HashMap<String, Vec<Tenant>>,
}

impl<'a> InstanceNames<'a> {
    pub fn new(file: &'a TeamFile, launch: &'a Launch) -> Self {
        Self { file, launch, resolved: HashMap::new() }
    }

    /// The tenants that a role with these `instances` may use.
    pub fn granted(&mut self, names: &[Spanned<String>]) -> Result<Vec<Tenant>, Failure> {
        self.collect(names, 1)
    }

    /// Every tenant that one of the names could mean.
    pub fn guarded(&mut self, names: &[Spanned<String>]) -> Result<Vec<Tenant>, Failure> {
        self.collect(names, usize::MAX)
    }

    fn collect(&mut self, names: &[Spanned<String>], meanings: usize) -> Result<Vec<Tenant>, Failure> {
        let mut tenants = Vec::new();
        for name in names {
            if !self.resolved.contains_key(&name.value) {
                let meant = self.resolve(name)?;
                self.resolved.insert(name.value.clone(), meant);
            }
            for tenant in self.resolved[&name.value].iter().take(meanings) {
                if !tenants.contains(tenant) {
                    tenants.push(tenant.clone());
                }
            }
        }
        Ok(tenants)
    }

    /// The tenant written in the entry of that name, and then the one that a call gets by selecting it.
    /// They differ when a variable such as `SFCC_TENANT_ID` overrides the entry.
    fn resolve(&self, name: &Spanned<String>) -> Result<Vec<Tenant>, Failure> {
        let (text, unselected) = (name.value.trim(), Selection::default());
        let as_id = Tenant::parse(text);
        if let Some(tenant) = as_id.as_ref().filter(|tenant| tenant.organization_id() == text) {
            return Ok(vec![tenant.clone()]);
        }
        let tenant_under = |launch: &Launch| config::resolve(launch, &unselected).map(|config| config.tenant);
        // As a launch flag, since `--instance` keeps a call from selecting any other.
        let mut selecting = self.launch.clone();
        selecting.selection.instance_name = Some(text.to_owned());
        let selected = tenant_under(&selecting);
        let written = config::resolve_other_instance(self.launch, &unselected, text);
        let written = written.ok().and_then(|config| config.tenant);
        let meant: Vec<_> = written.into_iter().chain(selected.clone().ok().flatten()).collect();
        if !meant.is_empty() {
            return Ok(meant);
        }
        // Nearly any word reads as a tenant id, so a misspelt name must not pass for one.
        if let Some(own) = tenant_under(self.launch).ok().flatten().filter(|own| Some(own) == as_id.as_ref())
        {
            return Ok(vec![own]);
        }
        let cause = selected.err().map_or_else(
            || "That entry has no `tenant-id`.".to_owned(),
            |failure| format!("{} {}", failure.message, failure.hint.as_deref().unwrap_or_default()),
        );
        let hint = "Name an entry of the server's dw.json, or an organization id such as f_ecom_abcd_prd.";
        Err(self.file.fault(
            name,
            format!("\"{text}\" leads to no tenant"),
            format!("{hint} {}", cause.trim()),
        ))
    }
}
