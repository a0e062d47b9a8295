//! One run's open journal file. Only that run writes to it.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::folder::{self, READS, WRITES};
use super::record::{Record, Start};
use crate::storage::create_private_folder;

/// Masking anything shorter would garble the program and hide little.
const SHORTEST_MASKED: usize = 4;

pub(super) struct OpenFile {
    file: File,
    root: PathBuf,
    start: Start,
    /// Where the last whole line ends. A failed write is overwritten by the next.
    length: u64,
    among_writes: bool,
}

impl OpenFile {
    pub fn create(root: &Path, start: Start) -> io::Result<Self> {
        create_private_folder(&READS.folder(root))?;
        let path = READS.folder(root).join(folder::file_name(&start));
        let file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
        // The lock only tells readers that the run is alive, so a file system without locks will do.
        let _ = file.lock();
        let mut open =
            Self { file, root: root.to_owned(), start: start.clone(), length: 0, among_writes: false };
        open.append(&Record::Start(start))?;
        Ok(open)
    }

    pub fn append(&mut self, record: &Record) -> io::Result<()> {
        let line = line(record)?;
        self.file.write_all_at(&line, self.length)?;
        self.length += line.len() as u64;
        Ok(())
    }

    /// Makes everything so far survive a power cut.
    pub fn sync(&mut self) -> io::Result<()> {
        self.file.sync_data()?;
        if !self.among_writes {
            let (name, writes) = (folder::file_name(&self.start), WRITES.folder(&self.root));
            create_private_folder(&writes)?;
            fs::rename(READS.folder(&self.root).join(&name), writes.join(&name))?;
            self.among_writes = true;
            File::open(&writes)?.sync_all()?;
            File::open(&self.root)?.sync_all()?;
        }
        Ok(())
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn is_among_writes(&self) -> bool {
        self.among_writes
    }

    /// Masks, in the stored program, values that turned out to be secrets. The line keeps its
    /// length, so it stays valid wherever a crash interrupts this.
    pub fn hide(&mut self, secrets: &[String]) -> io::Result<()> {
        let mut changed = false;
        for secret in secrets.iter().filter(|secret| secret.len() >= SHORTEST_MASKED) {
            for spelling in [secret.clone(), escaped(secret)?] {
                if self.start.program.contains(&spelling) {
                    self.start.program =
                        self.start.program.replace(&spelling, &"*".repeat(escaped(&spelling)?.len()));
                    changed = true;
                }
            }
        }
        if changed { self.file.write_all_at(&line(&Record::Start(self.start.clone()))?, 0) } else { Ok(()) }
    }
}

fn line(record: &Record) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(record)?;
    line.push(b'\n');
    Ok(line)
}

/// The text as it stands between the quotes of a JSON string.
fn escaped(text: &str) -> io::Result<String> {
    let quoted = serde_json::to_string(text)?;
    Ok(quoted[1..quoted.len() - 1].to_owned())
}
