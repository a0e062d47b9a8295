//! Compiles the contracts that lie in files, and keeps the result on disk for the next process.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use scapi_spec::{BUILTIN_FINGERPRINT, Catalog, IMAGE_VERSION, Origin};
use serde::{Deserialize, Serialize};

use super::synced;
use crate::private_files::{self, digest};

/// Enough for the projects and tenants that one person moves between.
const KEPT_IMAGES: usize = 16;

pub(super) struct Sources {
    pub with_builtin: bool,
    pub synced: Option<PathBuf>,
    pub files: Vec<PathBuf>,
    /// Changes when any of the files does.
    pub stamp: String,
}

/// A cache file's first line. The image follows it.
#[derive(Serialize, Deserialize)]
struct Header {
    stamp: String,
    image_bytes: usize,
    warnings: Vec<String>,
}

/// The catalog, and a warning for each contract that couldn't be used.
pub(super) fn load(sources: &Sources, cache: Option<&Path>) -> (Catalog, Vec<String>) {
    if sources.synced.is_none() && sources.files.is_empty() {
        return compile(sources);
    }
    let paths = sources.synced.iter().chain(&sources.files).map(|path| path.as_os_str().as_encoded_bytes());
    let name = digest(paths.chain([&[u8::from(sources.with_builtin)][..]]));
    let path = cache.map(|cache| cache.join("contracts").join(name));
    let stamp =
        digest([&sources.stamp, BUILTIN_FINGERPRINT, &IMAGE_VERSION.to_string(), env!("CARGO_PKG_VERSION")]);
    if let Some(cached) = path.as_ref().and_then(|path| read(path, &stamp)) {
        return cached;
    }
    let (catalog, warnings) = compile(sources);
    let header = Header { stamp, image_bytes: catalog.image().len(), warnings };
    if let Some(Err(error)) = path.map(|path| write(&path, &header, catalog.image())) {
        tracing::debug!("The compiled contracts were not cached: {error}");
    }
    (catalog, header.warnings)
}

fn compile(sources: &Sources) -> (Catalog, Vec<String>) {
    let local = scapi_spec::load_files(&sources.files, Origin::Local);
    let (synced, mut warnings) = sources.synced.as_deref().map(synced::contracts).unwrap_or_default();
    warnings.extend(local.warnings);
    let (local, synced, builtin) =
        (Catalog::compile(local.contracts), Catalog::compile(synced), Catalog::builtin());
    let all: Vec<_> = [&local, &synced].into_iter().chain(sources.with_builtin.then_some(&builtin)).collect();
    (Catalog::merge(&all), warnings)
}

fn read(path: &Path, stamp: &str) -> Option<(Catalog, Vec<String>)> {
    let mut file = BufReader::new(File::open(path).ok()?);
    let (mut line, mut image) = (String::new(), Vec::new());
    file.read_line(&mut line).ok()?;
    let header = serde_json::from_str::<Header>(&line).ok().filter(|header| header.stamp == stamp)?;
    file.read_to_end(&mut image).ok().filter(|length| *length == header.image_bytes)?;
    Some((Catalog::from_image(Arc::new(image)).ok()?, header.warnings))
}

fn write(path: &Path, header: &Header, image: &[u8]) -> std::io::Result<()> {
    private_files::replace(path, &[&serde_json::to_vec(header)?, b"\n", image])?;
    let entries = fs::read_dir(path.parent().unwrap_or(path))?.flatten();
    let mut images: Vec<_> =
        entries.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()))).collect();
    images.sort_unstable();
    images.iter().rev().skip(KEPT_IMAGES).try_for_each(|(_, path)| fs::remove_file(path))
}
