//! Where journals lie, what they are called and how long they stay.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use super::record::Start;
use crate::config::Folders;

pub(super) const NO_HOME: &str = "neither HOME nor XDG_DATA_HOME is set";
pub(super) const WAY_OUT: &str =
    "Free or mend that folder, point XDG_DATA_HOME at another, or start with --no-journal.";
const EXTENSION: &str = "jsonl";

/// Runs that sent a write have a folder and a quota of their own, so that no flood of reads can
/// push them out.
pub(super) struct Shelf {
    name: &'static str,
    max_runs: usize,
    max_days: i64,
    max_bytes: u64,
}

pub(super) const READS: Shelf = Shelf { name: "reads", max_runs: 500, max_days: 30, max_bytes: 256 << 20 };
pub(super) const WRITES: Shelf = Shelf { name: "writes", max_runs: 5000, max_days: 180, max_bytes: 1 << 30 };

pub(super) fn root(folders: &Folders) -> Option<PathBuf> {
    Some(folders.data.as_ref()?.join("journal"))
}

/// Names sort by age.
pub(super) fn file_name(start: &Start) -> String {
    format!("{}_{}.{EXTENSION}", time_in_name(start.started_at), start.execution_id)
}

pub(super) fn id_in_name(path: &Path) -> Option<&str> {
    Some(path.file_stem()?.to_str()?.split_once('_')?.1)
}

fn time_in_name(time: Timestamp) -> String {
    time.strftime("%Y%m%dT%H%M%S%.6fZ").to_string()
}

/// Whether the run that writes this file is still going: its lock goes with its process.
pub(super) fn is_in_use(file: &File) -> bool {
    matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock))
}

impl Shelf {
    pub fn folder(&self, root: &Path) -> PathBuf {
        root.join(self.name)
    }

    /// Newest first.
    pub fn files(&self, root: &Path) -> io::Result<Vec<PathBuf>> {
        let entries = match fs::read_dir(self.folder(root)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        files.retain(|path| path.extension() == Some(EXTENSION.as_ref()) && id_in_name(path).is_some());
        files.sort_unstable_by(|a, b| b.as_os_str().cmp(a.as_os_str()));
        Ok(files)
    }

    /// Whether a full shelf of runs this large would be over its quota of bytes.
    pub fn is_large(&self, bytes: u64) -> bool {
        bytes > self.max_bytes / self.max_runs as u64
    }

    /// Removes the runs past the quota, oldest first, unless they are still going. Their bytes count
    /// only with `weigh`, which costs a system call for each.
    pub fn tidy(&self, root: &Path, weigh: bool) -> io::Result<()> {
        let oldest = time_in_name(Timestamp::now() - SignedDuration::from_hours(24 * self.max_days));
        let mut newer_bytes = 0;
        for (newer_runs, path) in self.files(root)?.iter().enumerate() {
            let too_old = path.file_name().is_some_and(|name| name < oldest.as_str());
            let too_much = newer_bytes > self.max_bytes;
            if weigh {
                newer_bytes += fs::metadata(path).map_or(0, |metadata| metadata.len());
            }
            if (newer_runs >= self.max_runs || too_old || too_much)
                && File::open(path).is_ok_and(|file| !is_in_use(&file))
            {
                // Another process may be tidying too.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}
