//! One run's open journal file. Only that run writes to it.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::folder::{self, READS, WRITES};
use super::mask::Mask;
use super::record::{Record, Start};
use crate::private_files::create_private_folder;
use crate::secrets::json_escaped;

/// What follows the program, which is the first line's last member.
const AFTER_PROGRAM: &str = "\"}}\n";

pub(super) struct OpenFile {
    file: File,
    root: PathBuf,
    name: String,
    mask: Mask,
    program_offset: u64,
    /// Where the last whole line ends. A failed write is overwritten by the next.
    length: u64,
    among_writes: bool,
}

impl OpenFile {
    pub fn create(root: &Path, start: Start) -> io::Result<Self> {
        create_private_folder(&READS.folder(root))?;
        let name = folder::file_name(&start);
        let path = READS.folder(root).join(&name);
        let file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
        // The lock only tells readers that the run is alive, so a file system without locks will do.
        let _ = file.lock();
        let (mask, stored_bytes) = (Mask::new(start.program.clone()), json_escaped(&start.program).len());
        let mut open = Self {
            file,
            root: root.to_owned(),
            name,
            mask,
            program_offset: 0,
            length: 0,
            among_writes: false,
        };
        open.append(&Record::Start(start))?;
        open.program_offset = open.length - (stored_bytes + AFTER_PROGRAM.len()) as u64;
        Ok(open)
    }

    pub fn append(&mut self, record: &Record) -> io::Result<()> {
        let mut line = serde_json::to_vec(record)?;
        line.push(b'\n');
        self.file.write_all_at(&line, self.length)?;
        self.length += line.len() as u64;
        Ok(())
    }

    /// Makes everything so far survive a power cut.
    pub fn sync(&mut self) -> io::Result<()> {
        self.file.sync_data()?;
        if !self.among_writes {
            let writes = WRITES.folder(&self.root);
            create_private_folder(&writes)?;
            fs::rename(READS.folder(&self.root).join(&self.name), writes.join(&self.name))?;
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

    /// Takes values that turned out to be secrets. [`Self::write_masks`] takes them out of the stored program.
    pub fn hide(&mut self, secrets: Vec<String>) -> io::Result<()> {
        secrets.into_iter().try_for_each(|secret| {
            self.mask.add(secret);
            if self.mask.is_full() { self.write_masks() } else { Ok(()) }
        })
    }

    /// The line keeps its length, so no other record is touched.
    pub fn write_masks(&mut self) -> io::Result<()> {
        self.mask.take_places()?.into_iter().try_for_each(|place| {
            self.file.write_all_at(&vec![b'*'; place.len()], self.program_offset + place.start as u64)
        })
    }
}
