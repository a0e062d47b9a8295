//! A file beneath a folder that the user named. Below that folder, no link is followed.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use cap_std::ambient_authority;
use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};
use nix::fcntl::OFlag;
use uuid::Uuid;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Place {
    root: PathBuf,
    folders: Vec<OsString>,
    name: OsString,
}

/// A file's new content, beside it under a hidden name. Dropping it removes that.
pub(super) struct Draft {
    folder: Dir,
    hidden_name: String,
    name: OsString,
    pub file: File,
}

impl Place {
    /// `None` if `relative` is empty, or has a `..` or a hidden name in it.
    pub fn beneath(root: &Path, relative: &Path) -> Option<Self> {
        let visible = |component| match component {
            Component::Normal(name) if !name.as_encoded_bytes().starts_with(b".") => Some(name.to_owned()),
            _ => None,
        };
        let mut folders: Vec<_> = relative.components().map(visible).collect::<Option<_>>()?;
        Some(Self { root: real_path(root), name: folders.pop()?, folders })
    }

    /// A file that the user named. It may be hidden, or a link to the real one.
    pub fn named_by_user(path: &Path) -> io::Result<Self> {
        let path = real_path(&std::path::absolute(path)?);
        let (root, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::InvalidInput)?;
        Ok(Self { root: root.to_owned(), folders: Vec::new(), name: name.to_owned() })
    }

    /// Absolute, and with no link in it.
    pub fn path(&self) -> PathBuf {
        self.folders.iter().chain([&self.name]).fold(self.root.clone(), |path, name| path.join(name))
    }

    pub fn open(&self) -> io::Result<File> {
        let folder = self.open_folder(false)?;
        let seen = regular_file(&folder, &self.name)?;
        // With these flags, a pipe that has just taken the file's place can't stall us.
        let flags = (OFlag::O_NONBLOCK | OFlag::O_NOCTTY).bits();
        let file = folder.open_with(&self.name, OpenOptions::new().read(true).custom_flags(flags))?;
        check_same(&seen, &file.metadata()?)?;
        if seen.nlink() > 1 {
            return Err(is_link("it is a hard link, so it may be another file"));
        }
        Ok(file.into_std())
    }

    /// Whether there is a file to replace. It fails if something else is there.
    pub fn exists(&self) -> io::Result<bool> {
        match self.open_folder(false).and_then(|folder| regular_file(&folder, &self.name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            other => other.map(|_| true),
        }
    }

    /// Starts the file's new content, which takes the permissions of the old.
    pub fn draft(&self) -> io::Result<Draft> {
        let folder = self.open_folder(true)?;
        let old = self.exists()?.then(|| regular_file(&folder, &self.name)).transpose()?;
        let hidden_name = format!(".scapi-run-{}", Uuid::new_v4().simple());
        let file = folder.open_with(&hidden_name, OpenOptions::new().write(true).create_new(true))?;
        let permitted = old.map_or(Ok(()), |old| file.set_permissions(old.permissions()));
        let draft = Draft { folder, hidden_name, name: self.name.clone(), file: file.into_std() };
        permitted.map(|()| draft)
    }

    fn open_folder(&self, creates: bool) -> io::Result<Dir> {
        if creates {
            std::fs::create_dir_all(&self.root)?;
        }
        let mut folder = Dir::open_ambient_dir(&self.root, ambient_authority())?;
        for name in &self.folders {
            if creates && folder.symlink_metadata(name).is_err() {
                folder.create_dir(name)?;
            }
            let seen = without_link(&folder, name)?;
            folder = folder.open_dir(name)?;
            check_same(&seen, &folder.dir_metadata()?)?;
        }
        Ok(folder)
    }
}

impl Draft {
    /// Takes the old file's place, in one step. Sync the file first.
    pub fn put_in_place(self) -> io::Result<()> {
        self.folder.rename(&self.hidden_name, &self.folder, &self.name)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = self.folder.remove_file(&self.hidden_name);
    }
}

/// An absolute path with its links resolved, as far as it exists.
pub(super) fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match path.parent().zip(path.file_name()) {
        Some((parent, name)) => real_path(parent).join(name),
        None => path.to_owned(),
    })
}

fn without_link(folder: &Dir, name: &OsString) -> io::Result<Metadata> {
    let metadata = folder.symlink_metadata(name)?;
    if metadata.is_symlink() { Err(is_link(&format!("{name:?} is a link"))) } else { Ok(metadata) }
}

fn regular_file(folder: &Dir, name: &OsString) -> io::Result<Metadata> {
    Some(without_link(folder, name)?)
        .filter(Metadata::is_file)
        .ok_or_else(|| io::Error::other("it is not a regular file"))
}

/// A link may be put in a name's place between the look at it and its opening.
fn check_same(seen: &Metadata, opened: &Metadata) -> io::Result<()> {
    let is_same = (seen.dev(), seen.ino()) == (opened.dev(), opened.ino());
    if is_same { Ok(()) } else { Err(io::Error::other("it was replaced while it was being opened")) }
}

/// Of the kind that Linux gives for a path that leaves its folder.
fn is_link(what: &str) -> io::Error {
    io::Error::new(ErrorKind::CrossesDevices, what)
}
