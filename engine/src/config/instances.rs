//! Files in the format of `dw.json`: their entries, and which one is used.

use std::path::PathBuf;

use scapi_protocol::Failure;
use secrecy::SecretString;

use super::file::TextFile;
use super::json::{Node, member, written_once};
use super::messages::{invalid, is_near, printable, shown};
use super::precedence::Values;
use super::safety::StatedPolicy;
use super::settings::{self, AUTH_METHODS, HOSTNAME, TENANT_ID};
use super::tenant::Tenant;
use super::value::{Provenance, SourcedValue};

/// Keys that don't make the root an instance of its own.
const STRUCTURAL_KEYS: [&str; 4] = ["configs", "name", "active", "$schema"];
/// How many names a message lists.
const MAX_LISTED_NAMES: usize = 50;

/// How a file was chosen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FileChoice {
    ToolCall,
    FlagOrProcessEnvironment,
    Dotenv,
    ProjectDefault,
    GlobalDefault,
}

/// One file, with its root first and then its `configs`.
pub(super) struct Instances<'a> {
    pub file: &'a TextFile,
    pub choice: FileChoice,
    provenance: Provenance,
    entries: Vec<Entry<'a>>,
}

struct Entry<'a> {
    name: Option<String>,
    active: Option<bool>,
    members: Vec<Node<'a>>,
}

/// What one entry says.
#[derive(Default)]
pub(super) struct Instance {
    /// Its position in its file, where the root is 0. `None` when no entry is selected.
    pub index: Option<usize>,
    pub name: Option<String>,
    pub values: Values,
    pub safety: Option<StatedPolicy>,
}

/// An entry that names a tenant, selected or not.
pub(super) struct TenantEntry {
    pub file: PathBuf,
    pub choice: FileChoice,
    pub index: usize,
    pub tenant: Tenant,
    /// A fault counts only for a call that reaches the tenant.
    pub safety: Option<Result<StatedPolicy, Failure>>,
}

impl<'a> Entry<'a> {
    fn read(node: &Node<'a>) -> Result<Self, Failure> {
        let members = node.members()?;
        members.iter().filter(|node| node.is("safety") || node.is("configs")).try_for_each(written_once)?;
        let name = member(&members, "name").map(Node::text).transpose()?.map(|name| name.trim().to_owned());
        Ok(Self { name, active: member(&members, "active").map(Node::flag).transpose()?, members })
    }
}

impl<'a> Instances<'a> {
    pub fn read(file: &'a TextFile, choice: FileChoice, provenance: Provenance) -> Result<Self, Failure> {
        let root = Entry::read(&Node::root(file)?)?;
        let configs = member(&root.members, "configs").map(Node::items).transpose()?.unwrap_or_default();
        let entries =
            [Ok(root)].into_iter().chain(configs.iter().map(Entry::read)).collect::<Result<_, _>>()?;
        Ok(Self { file, choice, provenance, entries })
    }

    /// The index of the entry with this name or, with no name, of the default entry.
    pub fn find(&self, name: Option<&str>) -> Option<usize> {
        if name.is_some() {
            return self.entries.iter().position(|entry| entry.name.as_deref() == name);
        }
        self.entries.iter().position(|entry| entry.active == Some(true)).or_else(|| {
            let root = self.entries.first()?;
            let has_values = root.members.iter().any(|node| !STRUCTURAL_KEYS.contains(&node.key.as_str()));
            (has_values && root.active != Some(false)).then_some(0)
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter_map(|entry| entry.name.as_deref())
    }

    /// The secrets of every entry, used or not.
    pub fn secrets(&self) -> impl Iterator<Item = SecretString> {
        let is_secret = |node: &&Node<'_>| settings::SECRETS.iter().any(|field| node.is(field.name()));
        let members = self.entries.iter().flat_map(|entry| &entry.members);
        members.filter(is_secret).filter_map(|node| Some(node.text().ok()?.into()))
    }

    pub fn tenant_entries(&self) -> impl Iterator<Item = TenantEntry> {
        self.entries.iter().enumerate().filter_map(|(index, Entry { members, .. })| {
            let named = TENANT_ID.keys.iter().chain(HOSTNAME.keys).find_map(|key| member(members, key))?;
            let tenant = Tenant::parse(&named.text().ok()?)?;
            let safety = member(members, "safety").map(StatedPolicy::read);
            Some(TenantEntry { file: self.file.path.clone(), choice: self.choice, index, tenant, safety })
        })
    }

    pub fn instance(&self, index: usize, warnings: &mut Vec<String>) -> Result<Instance, Failure> {
        let Entry { name, members, .. } = &self.entries[index];
        check_spelling(members, warnings)?;
        let mut values = Values::of_object(members, &settings::ALL, &self.provenance)?;
        if let Some(node) = member(members, "user-auth")
            && node.flag()?
        {
            if values.get(AUTH_METHODS).is_some() {
                let problem = "can't be set together with `auth-methods`";
                return Err(invalid(&node.place(), problem, "Remove one of them."));
            }
            values.set(AUTH_METHODS, Some(&SourcedValue::new("user", node.place(), &self.provenance)));
        }
        let safety = member(members, "safety").map(StatedPolicy::read).transpose()?;
        if let (None, Some(root_safety)) = (&safety, member(&self.entries[0].members, "safety")) {
            warnings.push(format!(
                "{} doesn't apply to the selected instance: entries of `configs` inherit nothing.",
                root_safety.place()
            ));
        }
        Ok(Instance { index: Some(index), name: name.clone(), values, safety })
    }
}

/// Other tools keep their own keys here, so unknown ones pass. One that is nearly ours is pointed out.
fn check_spelling(members: &[Node<'_>], warnings: &mut Vec<String>) -> Result<(), Failure> {
    let known = || settings::ALL.into_iter().flat_map(|field| field.keys).chain(&["safety"]);
    let repeated = members.iter().filter(|node| node.repeated && known().any(|key| node.is(key)));
    warnings.extend(repeated.map(|node| format!("{} replaces an earlier value of that key.", node.place())));
    let letters = |key: &str| key.replace(['-', '_', ' '], "").to_lowercase();
    for node in members.iter().filter(|node| !known().any(|key| node.is(key))) {
        let written = letters(&node.key);
        if is_near("safety", &written, 1) || written.starts_with("safety") {
            let hint = r#"Write a policy as "safety": {"level": "READ_ONLY"}."#;
            return Err(invalid(&node.place(), "looks like a policy, but is not a known key", hint));
        } else if node.is("scapi-tenantid") && member(members, TENANT_ID.name()).is_none() {
            warnings.push(format!(
                "{} is ignored. It is sfcc-ci's name for `tenant-id`: write that instead.",
                node.place()
            ));
        } else if let Some(key) = known().find(|key| is_near(&letters(key), &written, 1)) {
            warnings.push(format!("{} is ignored. Did you mean `{key}`?", node.place()));
        }
    }
    Ok(())
}

/// The instances that `files` offer, for a message.
pub(super) fn list_names(files: &[&Instances<'_>]) -> String {
    let names: Vec<_> = files.iter().flat_map(|file| file.names()).map(printable).collect();
    let paths: Vec<_> = files.iter().map(|file| shown(&file.file.path)).collect();
    match (paths.join(" and "), names.len()) {
        (paths, _) if paths.is_empty() => "There is no dw.json".to_owned(),
        (paths, 0) => format!("No entry of {paths} has a name"),
        (paths, count) => {
            let more = if count > MAX_LISTED_NAMES { " and more" } else { "" };
            format!("The instances in {paths} are {}{more}", names[..count.min(MAX_LISTED_NAMES)].join(", "))
        }
    }
}
