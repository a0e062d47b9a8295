//! Reads a configuration file within bounds, and tells whose it is.

use std::io::ErrorKind::{NotADirectory, NotFound};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use scapi_protocol::Failure;

use super::messages::{invalid, shown};
use crate::private_files::open_regular;

/// Room for thousands of instances or rules.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// Who controls a value. A host gets only credentials of its own owner, unless that is the user.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Owner {
    /// Flags, the process environment and the global files.
    User,
    /// Files inside the project, whose real path this is.
    Project(PathBuf),
    /// One file that is not the project's own, by its real path.
    File(PathBuf),
}

impl Owner {
    /// Goes by real paths, since a project can hold a link to anything.
    pub fn of(path: &Path, project: &Path) -> Self {
        let (path, project) = (real(path), real(project));
        if path.starts_with(&project) { Self::Project(project) } else { Self::File(path) }
    }

    /// Whether the file at `path` is this owner's to give away.
    pub fn holds(&self, path: &Path) -> bool {
        let inside = |folder: &Path| path.canonicalize().is_ok_and(|path| path.starts_with(folder));
        match self {
            Self::User => true,
            Self::Project(folder) => inside(folder),
            Self::File(_) => false,
        }
    }
}

/// A file's decoded text.
pub(super) struct TextFile {
    pub path: PathBuf,
    pub text: String,
    /// `None` for text whose lines are not those that its writer sees.
    line_ends: Option<Vec<usize>>,
}

impl TextFile {
    /// A file that may be absent.
    pub fn optional(path: &Path) -> Result<Option<Self>, Failure> {
        let bytes = match read(path) {
            Ok(bytes) => bytes,
            // A link that leads nowhere stands for a file that was meant to be read.
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) && !path.is_symlink() => {
                return Ok(None);
            }
            Err(error) => {
                let hint = "Make it a readable text file of at most 1 MiB, or remove it.";
                return Err(invalid(&shown(path), &format!("can't be read: {error}"), hint));
            }
        };
        // A byte-order mark chooses UTF-16. Stray bytes matter only in a value that is used: see `check_utf8`.
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset).collect();
        Ok(Some(Self { path: path.to_owned(), text, line_ends: Some(line_ends) }))
    }

    /// A file that the flag, variable or key at `place` names, and that must therefore exist.
    pub fn named(path: &Path, place: &str) -> Result<Self, Failure> {
        Self::optional(path)?.ok_or_else(|| {
            invalid(place, &format!("names {}, which doesn't exist", shown(path)), "Correct the path.")
        })
    }

    /// Text that is part of something else, which messages call `name`.
    pub fn embedded(name: &str, text: String) -> Self {
        Self { path: name.into(), text, line_ends: None }
    }

    pub fn line_at(&self, offset: usize) -> usize {
        self.line_ends.as_deref().unwrap_or_default().partition_point(|end| *end < offset) + 1
    }

    pub fn place(&self, line: usize) -> String {
        if self.line_ends.is_some() {
            format!("{} line {line}", shown(&self.path))
        } else {
            shown(&self.path)
        }
    }
}

/// The path with its links followed, if it exists.
pub(super) fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Whether the file is directly in the folder, once links are followed.
pub(super) fn lies_in(path: &Path, folder: &Path) -> bool {
    real(path).parent() == Some(&real(folder))
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if open_regular(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other("it is larger than 1 MiB"));
    }
    Ok(bytes)
}
