//! The tables that a program has written. They wait in the temporary folder until its run has succeeded.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use scapi_protocol::Failure;
use scapi_tables::TableWriter;
use serde::Serialize;
use tempfile::{NamedTempFile, TempPath};

use super::failures::failed;
use super::place::Place;

/// A file that a run wrote.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct WrittenFile {
    /// Absolute.
    pub path: PathBuf,
    /// Without the header.
    pub rows: u64,
    /// Its size.
    pub bytes: u64,
    /// Its MIME type.
    pub media_type: &'static str,
    /// For a file among the caller's exports: the id that `Engine::read_export` takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub export: Option<String>,
}

/// A complete table that is not yet in its place.
pub(super) struct WaitingFile {
    pub place: Place,
    pub content: TempPath,
    pub description: WrittenFile,
}

/// Writes the table into the temporary folder, and gives its size.
pub(super) fn finish(
    writer: TableWriter,
    max_bytes: u64,
    is_wanted: &(dyn Fn() -> bool + Sync),
) -> io::Result<(TempPath, u64)> {
    let (file, path) = NamedTempFile::new()?.into_parts();
    let mut output = Bounded { file, bytes: 0, max_bytes, is_wanted };
    writer.finish_file(&mut output, is_wanted)?;
    Ok((path, output.bytes))
}

/// Copies every file beside its place before it replaces any, so that a full disk changes none.
pub(super) fn put_in_place(files: &[WaitingFile], written: &mut Vec<WrittenFile>) -> Result<(), Failure> {
    let not_written =
        |file: &WaitingFile, error| failed("write", &file.description.path.to_string_lossy(), &error);
    let copy = |file: &WaitingFile| {
        let mut draft = file.place.draft()?;
        io::copy(&mut File::open(&file.content)?, &mut draft.file)?;
        draft.file.sync_data().map(|()| draft)
    };
    let drafts: Vec<_> = files
        .iter()
        .map(|file| copy(file).map_err(|error| not_written(file, error)))
        .collect::<Result<_, _>>()?;
    for (file, draft) in files.iter().zip(drafts) {
        draft.put_in_place().map_err(|error| not_written(file, error))?;
        written.push(file.description.clone());
    }
    Ok(())
}

struct Bounded<'a> {
    file: File,
    bytes: u64,
    max_bytes: u64,
    is_wanted: &'a (dyn Fn() -> bool + Sync),
}

impl Write for Bounded<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes += bytes.len() as u64;
        if self.bytes > self.max_bytes {
            let what = format!("it is over the {} bytes that it may take", self.max_bytes);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, what));
        }
        if !(self.is_wanted)() {
            return Err(io::Error::other("the run has ended"));
        }
        self.file.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
