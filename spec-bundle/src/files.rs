//! Finds and reads contract files.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File, FileType};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::check::{Fault, MAX_CONTRACT_BYTES};
use crate::contract::{Contract, ContractError};
use crate::image::Origin;

/// The outcome of [`load_files`].
#[derive(Clone, Debug, Default)]
pub struct Loaded {
    /// The usable contracts, each id once.
    pub contracts: Vec<Contract>,
    /// One line for each file that was left out.
    pub warnings: Vec<String>,
}

/// The outcome of [`list_files`].
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// Sorted.
    pub files: Vec<PathBuf>,
}

/// The named files, and the `.json`, `.yaml` and `.yml` files under the named folders.
/// Inside a folder, hidden entries, `node_modules` and a bundle's `manifest.json` are passed over.
pub fn list_files(paths: &[PathBuf]) -> Result<Listing, ContractError> {
    let (mut listing, mut seen) = (Listing::default(), HashSet::new());
    for path in paths {
        let entry = Entry::through_links(path.clone());
        collect(entry.map_err(|error| ContractError::new(path.display(), error))?, &mut listing, &mut seen)?;
    }
    listing.files.sort();
    Ok(listing)
}

/// A file or a folder, as it was named or found.
struct Entry {
    path: PathBuf,
    real_path: PathBuf,
    kind: FileType,
}

impl Entry {
    fn through_links(path: PathBuf) -> io::Result<Self> {
        Ok(Self { real_path: path.canonicalize()?, kind: path.metadata()?.file_type(), path })
    }

    /// A server lists its folders again for most calls, so only a link is looked up on the disk.
    fn wanted_children(&self) -> io::Result<Vec<Self>> {
        let mut children = Vec::new();
        for found in fs::read_dir(&self.path)? {
            let found = found?;
            let (name, kind) = (found.file_name(), found.file_type()?);
            let child = if kind.is_symlink() {
                // One that leads nowhere is passed over.
                Self::through_links(found.path()).ok()
            } else {
                Some(Self { path: found.path(), real_path: self.real_path.join(&name), kind })
            };
            children.extend(child.filter(|child| is_wanted(&name, child.kind)));
        }
        children.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(children)
    }
}

fn collect(entry: Entry, listing: &mut Listing, seen: &mut HashSet<PathBuf>) -> Result<(), ContractError> {
    // By real path, so that a link can't list a file twice or lead in a circle.
    if !seen.insert(entry.real_path.clone()) {
        return Ok(());
    }
    if !entry.kind.is_dir() {
        listing.files.push(entry.path);
        return Ok(());
    }
    let children =
        entry.wanted_children().map_err(|error| ContractError::new(entry.path.display(), error))?;
    children.into_iter().try_for_each(|child| collect(child, listing, seen))
}

fn is_wanted(name: &OsStr, kind: FileType) -> bool {
    let name = name.to_string_lossy().to_lowercase();
    let is_document = [".json", ".yaml", ".yml"].iter().any(|ending| name.ends_with(ending));
    !name.starts_with('.')
        && !matches!(name.as_str(), "node_modules" | "manifest.json")
        && (kind.is_dir() || (is_document && kind.is_file()))
}

/// Reads the files that [`list_files`] gave. A bad or duplicate contract is left out with a warning,
/// and a cartridge's other files, such as `api.json` and `hooks.json`, without one.
pub fn load_files(files: &[PathBuf], origin: Origin) -> Loaded {
    let mut loaded = Loaded::default();
    let mut first_files = HashMap::new();
    for file in files {
        let Some(contract) = load(file, origin).transpose() else { continue };
        let contract = contract.and_then(|contract| {
            let first = *first_files.entry(contract.id().to_owned()).or_insert(file);
            let problem = format!("{} already describes {}", first.display(), contract.id());
            if std::ptr::eq(first, file) {
                Ok(contract)
            } else {
                Err(ContractError::new(file.display(), problem))
            }
        });
        match contract {
            Ok(contract) => loaded.contracts.push(contract),
            Err(error) => loaded.warnings.push(format!("Skipped the contract {error}")),
        }
    }
    loaded
}

fn load(file: &Path, origin: Origin) -> Result<Option<Contract>, ContractError> {
    let name = file.display().to_string();
    let mut bytes = Vec::new();
    File::open(file)
        .and_then(|file| file.take(MAX_CONTRACT_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| ContractError::new(&name, error))?;
    if bytes.len() > MAX_CONTRACT_BYTES {
        return Err(ContractError::new(name, Fault::TooLarge));
    }
    // A byte-order mark chooses UTF-16, which Windows PowerShell writes.
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    // A name such as `schema.yaml` or `../wrap/schema.yaml` doesn't show the folders above it.
    let folder = std::path::absolute(file)
        .ok()
        .and_then(|file| file.parent()?.canonicalize().ok())
        .unwrap_or_default();
    let is_custom_api =
        folder.parent().is_some_and(|parent| parent.ends_with("rest-apis")) && !file.ends_with("api.json");
    if !is_custom_api && !text.contains("openapi") && is_in_cartridge(&folder) {
        return Ok(None);
    }
    if is_malformed {
        return Err(ContractError::new(name, "not UTF-8 text; save it as UTF-8"));
    }
    let custom_api = folder.file_name().and_then(|name| name.to_str()).filter(|_| is_custom_api);
    Contract::parse_file(&text, &name, origin, custom_api).map(Some)
}

fn is_in_cartridge(folder: &Path) -> bool {
    let is_cartridge_folder =
        |one: &Path| ["cartridges", "cartridge", "rest-apis"].iter().any(|name| one.ends_with(name));
    folder.ancestors().any(is_cartridge_folder) || folder.join("cartridge").is_dir()
}
