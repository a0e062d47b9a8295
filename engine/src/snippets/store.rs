//! The user's snippets on disk, one JSON file each.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use scapi_protocol::{Code, Failure};
use serde::{Deserialize, Serialize};

use super::snippet::{shown, user_stem};
use super::{Listing, Snippet, builtin, input};
use crate::private_files;
use crate::text::{cut, printable};

/// Salesforce's tools write no version, and their files are version 1.
const FORMAT_VERSION: u64 = 1;
const MAX_FILE_BYTES: usize = 65_536;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Stored<'a> {
    format_version: u64,
    #[serde(flatten)]
    snippet: &'a Snippet,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a JSON object")]
struct Header {
    format_version: Option<u64>,
}

/// The built-in snippets and those in the user's folder, which is read afresh at each call.
#[derive(Debug, Clone)]
pub struct Snippets {
    folder: Option<PathBuf>,
}

impl Snippets {
    /// With no folder there are only the built-in snippets.
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { folder }
    }

    /// Every snippet. A file that can't be used draws a warning.
    pub fn list(&self) -> Listing {
        let mut listing = Listing { snippets: builtin::all().to_vec(), warnings: Vec::new() };
        let Some(folder) = &self.folder else { return listing };
        let paths = snippet_files(folder).unwrap_or_else(|error| {
            if error.kind() != ErrorKind::NotFound {
                listing.warnings.push(format!("The snippets in {} can't be listed: {error}.", place(folder)));
            }
            Vec::new()
        });
        for path in paths {
            match load(&path) {
                Ok(snippet) => listing.snippets.push(snippet),
                Err(problem) => {
                    listing.warnings.push(format!("The snippet {} is left out: {problem}.", place(&path)))
                }
            }
        }
        listing
    }

    /// The snippet with this full name.
    pub fn get(&self, name: &str) -> Result<Snippet, Failure> {
        if let Some(snippet) = builtin::find(name) {
            return Ok(snippet.clone());
        }
        let path = self.existing(name)?;
        load(&path).map_err(|problem| {
            Failure::new(
                Code::SnippetInvalid,
                format!("The snippet {} can't be used: {problem}.", place(&path)),
            )
            .with_hint(format!("Correct the file, or remove it with `scapi-run snippet rm {name}`."))
        })
    }

    /// Stores a new `user/` snippet, whole or not at all. `saved_at` defaults to now.
    pub fn save(&self, mut snippet: Snippet) -> Result<(), Failure> {
        let stem = user_stem(&snippet.name).ok_or_else(|| {
            Failure::new(
                Code::SnippetName,
                format!("`{}` is not a name to save under.", shown(&snippet.name)),
            )
            .with_hint(
                "Use user/ and up to 80 lower-case letters, digits and dashes, as in user/stock-report.",
            )
        })?;
        let file_name = format!("{stem}.json");
        snippet.saved_at.get_or_insert_with(|| format!("{:.3}", jiff::Timestamp::now()));
        let name = &snippet.name;
        let bytes = encode(&snippet).map_err(|problem| {
            Failure::new(Code::SnippetInvalid, format!("{name} can't be saved: {problem}."))
        })?;
        let folder = self.folder.as_deref().ok_or_else(|| {
            Failure::new(Code::StorageFailed, "There is no folder for snippets.")
                .with_hint("Set HOME or XDG_DATA_HOME.")
        })?;
        let draft =
            private_files::draft(folder, &[&bytes]).map_err(|error| storage_failed(folder, &error))?;
        draft.persist_noclobber(folder.join(file_name)).map(drop).map_err(|error| match error.error.kind() {
            ErrorKind::AlreadyExists => Failure::new(Code::SnippetExists, format!("{name} exists already."))
                .with_hint(format!("Choose another name, or remove it with `scapi-run snippet rm {name}`.")),
            _ => storage_failed(folder, &error.error),
        })
    }

    /// Deletes a `user/` snippet, even a corrupt one.
    pub fn remove(&self, name: &str) -> Result<(), Failure> {
        if builtin::find(name).is_some() {
            return Err(Failure::new(Code::SnippetName, format!("{name} is built in and can't be removed.")));
        }
        let path = self.existing(name)?;
        fs::remove_file(&path).map_err(|error| storage_failed(&path, &error))
    }

    fn existing(&self, name: &str) -> Result<PathBuf, Failure> {
        let path = self
            .folder
            .as_ref()
            .zip(user_stem(name))
            .map(|(folder, stem)| folder.join(format!("{stem}.json")));
        match path.map(|path| (path.symlink_metadata(), path)) {
            Some((Ok(_), path)) => Ok(path),
            Some((Err(error), path)) if error.kind() != ErrorKind::NotFound => {
                Err(storage_failed(&path, &error))
            }
            _ => Err(self.not_found(name)),
        }
    }

    fn not_found(&self, name: &str) -> Failure {
        let name = shown(name);
        let stem = |name: &str| name.rsplit('/').next().unwrap_or_default().to_lowercase();
        let distance = |snippet: &Snippet| strsim::osa_distance(&stem(&snippet.name), &stem(&name));
        let nearest =
            self.list().snippets.into_iter().filter(|snippet| distance(snippet) <= 2).min_by_key(distance);
        Failure::new(Code::SnippetNotFound, format!("There is no snippet named `{name}`.")).with_hint(
            match nearest {
                Some(snippet) => format!("Did you mean {}?", snippet.name),
                None => "codemode.search() or `scapi-run snippet list` names those that exist.".to_owned(),
            },
        )
    }
}

/// In name order, without hidden files such as drafts and the `._` files of macOS.
fn snippet_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        let text = name.to_string_lossy().to_lowercase();
        if text.ends_with(".json") && !text.starts_with('.') {
            paths.push(folder.join(name));
        }
    }
    paths.sort();
    Ok(paths)
}

fn load(path: &Path) -> Result<Snippet, String> {
    let bytes = read(path).map_err(|error| error.to_string())?;
    let (text, _, false) = encoding_rs::UTF_8.decode(&bytes) else {
        return Err("it is not valid UTF-8".to_owned());
    };
    let text = text.as_ref();
    let malformed = |error: serde_json::Error| {
        let lead = if error.is_data() { "it is not a snippet" } else { "it is not valid JSON" };
        format!("{lead}: {}", printable(&cut(&error.to_string(), 300)))
    };
    let version =
        serde_json::from_str::<Header>(text).map_err(malformed)?.format_version.unwrap_or(FORMAT_VERSION);
    if version != FORMAT_VERSION {
        return Err(format!(
            "it has format version {version}, and this scapi-run reads version {FORMAT_VERSION}"
        ));
    }
    let snippet: Snippet = serde_json::from_str(text).map_err(malformed)?;
    let stem =
        user_stem(&snippet.name).ok_or("`name` must be user/ and lower-case letters, digits and dashes")?;
    if !path.ends_with(format!("{stem}.json")) {
        return Err(format!("it holds {}, so it must be named {stem}.json", snippet.name));
    }
    snippet.flaw().map_or(Ok(snippet), Err)
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if private_files::open_regular(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?
        > MAX_FILE_BYTES
    {
        return Err(io::Error::other(format!("it is larger than {MAX_FILE_BYTES} bytes")));
    }
    Ok(bytes)
}

fn encode(snippet: &Snippet) -> Result<Vec<u8>, String> {
    snippet.flaw().map_or(Ok(()), Err)?;
    input::Schema::compile(&snippet.input_schema)?;
    let stored = Stored { format_version: FORMAT_VERSION, snippet };
    let mut bytes = serde_json::to_vec_pretty(&stored).map_err(|error| error.to_string())?;
    bytes.push(b'\n');
    if bytes.len() > MAX_FILE_BYTES {
        return Err(format!("its file would be larger than {MAX_FILE_BYTES} bytes"));
    }
    Ok(bytes)
}

fn storage_failed(path: &Path, error: &io::Error) -> Failure {
    Failure::new(Code::StorageFailed, format!("{} can't be used: {error}.", place(path)))
        .with_hint("Check its permissions and the free space, or set XDG_DATA_HOME to another folder.")
}

fn place(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}
