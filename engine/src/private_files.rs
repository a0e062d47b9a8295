//! The user's files: reads that can't stall, and private, atomic writes.

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use nix::fcntl::OFlag;
use tempfile::NamedTempFile;

/// Opens a regular file to read. Opening a pipe would wait for ever, and opening a device can have effects.
pub(crate) fn open_regular(path: &Path) -> io::Result<File> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    // The flags keep this safe if a pipe or a device has taken the file's place since that check.
    File::options().read(true).custom_flags((OFlag::O_NONBLOCK | OFlag::O_NOCTTY).bits()).open(path)
}

/// Creates a folder and its parents, for the user alone.
pub(crate) fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Puts `parts` at `path`, so that a reader sees the old file or the new one, whole, even after a crash.
pub(crate) fn replace(path: &Path, parts: &[&[u8]]) -> io::Result<File> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    create_private_folder(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    parts.iter().try_for_each(|part| draft.write_all(part))?;
    draft.as_file().sync_data()?;
    draft.persist(path).map_err(|error| error.error)
}

/// A short name that stands for `parts`, and gives nothing of them away.
pub(crate) fn digest<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut hash = aws_lc_rs::digest::Context::new(&aws_lc_rs::digest::SHA256);
    for part in parts {
        hash.update(&part.as_ref().len().to_le_bytes());
        hash.update(part.as_ref());
    }
    data_encoding::HEXLOWER.encode(&hash.finish().as_ref()[..16])
}
