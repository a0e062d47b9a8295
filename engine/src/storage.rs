//! Private, atomic writes to the user's folders.

use std::fs::DirBuilder;
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use tempfile::NamedTempFile;

/// Creates a folder and its parents, for the user alone.
pub(crate) fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Puts `parts` at `path`, so that a reader sees the old file or the new one, whole, even after a crash.
pub(crate) fn replace(path: &Path, parts: &[&[u8]]) -> io::Result<std::fs::File> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    create_private_folder(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    parts.iter().try_for_each(|part| file.write_all(part))?;
    file.as_file().sync_data()?;
    file.persist(path).map_err(|error| error.error)
}

/// A short name that stands for `parts`, and gives nothing of them away.
pub(crate) fn digest<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut hash = ring::digest::Context::new(&ring::digest::SHA256);
    for part in parts {
        hash.update(&part.as_ref().len().to_le_bytes());
        hash.update(part.as_ref());
    }
    hash.finish().as_ref()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
