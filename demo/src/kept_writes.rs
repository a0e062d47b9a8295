//! The file of accepted Admin writes, by which one process's tenant continues another's.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const VERSION: u64 = 1;

/// One line of the file.
#[derive(Deserialize, Serialize)]
pub struct KeptWrite {
    pub version: u64,
    pub at: Timestamp,
    pub client: String,
    pub method: String,
    /// The path and the query, as they were sent.
    pub target: String,
    pub body: Option<Value>,
}

/// Hands each write to `apply`. Gives the length of the whole lines if a torn one follows them.
pub fn replay(path: &Path, mut apply: impl FnMut(KeptWrite)) -> io::Result<Option<u64>> {
    let mut reader = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        file => BufReader::new(file?),
    };
    let (mut line, mut number, mut length) = (Vec::new(), 0, 0);
    while reader.read_until(b'\n', &mut line)? > 0 {
        if !line.ends_with(b"\n") {
            return Ok(Some(length));
        }
        number += 1;
        let write = serde_json::from_slice(&line).ok().filter(|write: &KeptWrite| write.version == VERSION);
        apply(write.ok_or_else(|| {
            io::Error::other(format!(
                "line {number} is not a write of version {VERSION}; delete the file to start from the seeded store"
            ))
        })?);
        length += line.len() as u64;
        line.clear();
    }
    Ok(None)
}

/// Opens the file, for its user alone. A torn line is cut off, or the next write would join it.
pub fn open_to_append(path: &Path, torn_at: Option<u64>) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    }
    let file = OpenOptions::new().append(true).create(true).mode(0o600).open(path)?;
    if let Some(length) = torn_at {
        file.set_len(length)?;
    }
    Ok(file)
}

/// Adds a line in one system call, so that the lines of two processes don't mix.
pub fn append(mut file: &File, write: &KeptWrite) -> io::Result<()> {
    file.write_all((serde_json::to_string(write)? + "\n").as_bytes())
}
