//! Reads journals back, whatever state a crash left them in.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use scapi_protocol::{Code, Failure};
use serde::Serialize;
use serde_json::Value;

use super::folder::{self, READS, WRITES};
use super::record::{Call, End, Record, Start, VERSION};
use super::status::CallStatus;
use crate::config::Folders;
use crate::private_files::create_private_folder;

/// The journals of past and running executions.
#[derive(Debug)]
pub struct History {
    root: Option<PathBuf>,
}

/// All that one journal holds.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Transcript {
    /// The program and its target.
    #[serde(flatten)]
    pub start: Start,
    /// `completed`, `failed`, `cancelled`, `running`, or `interrupted` if its process died.
    pub status: String,
    /// How it ended, if it did so in good order.
    pub end: Option<End>,
    /// The last word on each call.
    pub calls: Vec<Call>,
    /// How many lines were torn or unreadable.
    pub damaged_lines: usize,
}

impl Transcript {
    /// The writes that were sent, or may have been.
    pub fn writes(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(|call| call.write && call.status != CallStatus::NotSent)
    }
}

impl History {
    /// The user's journals.
    pub fn new(folders: &Folders) -> Self {
        Self { root: folder::root(folders) }
    }

    /// The folder, if a run could write its journal there.
    pub fn check_writable(&self) -> Result<PathBuf, Failure> {
        let failed = |cause: String| {
            Failure::new(
                Code::JournalFailed,
                format!("No write can be sent, since none can be recorded: {cause}."),
            )
            .with_hint(folder::WAY_OUT)
        };
        let root = self.root.clone().ok_or_else(|| failed(folder::NO_HOME.to_owned()))?;
        let tried = create_private_folder(&root).and_then(|()| tempfile::tempfile_in(&root));
        tried.map_err(|error| failed(format!("{}: {error}", root.display())))?;
        Ok(root)
    }

    /// Every run, newest first, each read when it is reached. `writes_only` keeps those that sent a write.
    pub fn runs(
        &self,
        writes_only: bool,
    ) -> Result<impl Iterator<Item = Result<Transcript, Failure>>, Failure> {
        // A file without a whole first line is a run that is just starting, or that died before any call.
        let runs = self.files(writes_only)?.into_iter().filter_map(|path| read(&path).transpose());
        // An intent moves a run among the writes, even if the write then can't be sent.
        Ok(runs.filter(move |run| !writes_only || run.as_ref().map_or(true, |run| run.writes().count() > 0)))
    }

    /// The one run whose id begins with `prefix`.
    pub fn find(&self, prefix: &str) -> Result<Transcript, Failure> {
        let prefix = prefix.trim().to_ascii_lowercase();
        let mut files = self.files(false)?;
        files.retain(|path| folder::id_in_name(path).is_some_and(|id| id.starts_with(&prefix)));
        let not_found = |message: String| {
            Failure::new(Code::ExecutionNotFound, message)
                .with_hint("`scapi-run log` lists the runs that are kept.")
        };
        match files.as_slice() {
            [path] => read(path)?.ok_or_else(|| not_found(format!("The journal of {prefix} is empty."))),
            [] => Err(not_found(format!("No run's id begins with {prefix}."))),
            several => {
                Err(not_found(format!("{} runs' ids begin with {prefix}; give more of it.", several.len())))
            }
        }
    }

    fn files(&self, writes_only: bool) -> Result<Vec<PathBuf>, Failure> {
        let Some(root) = &self.root else { return Ok(Vec::new()) };
        // Listed in the direction that runs move, so one that moves meanwhile is found, at its new place.
        let mut by_name = BTreeMap::new();
        for shelf in if writes_only { &[WRITES][..] } else { &[READS, WRITES] } {
            let files = shelf.files(root).map_err(|error| unreadable(root, &error))?;
            by_name.extend(files.into_iter().map(|path| (path.file_name().map(OsStr::to_owned), path)));
        }
        Ok(by_name.into_values().rev().collect())
    }
}

fn read(path: &Path) -> Result<Option<Transcript>, Failure> {
    let file = match File::open(path) {
        // It was tidied away, or moved by its first write, since the folder was listed.
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        file => file.map_err(|error| unreadable(path, &error))?,
    };
    let running = folder::is_in_use(&file);
    let (mut start, mut end, mut calls, mut damaged_lines) = (None, None, BTreeMap::<usize, Call>::new(), 0);
    for (index, line) in BufReader::new(file).split(b'\n').enumerate() {
        let line = line.map_err(|error| unreadable(path, &error))?;
        if index == 0 {
            check_version(path, &line)?;
        }
        match serde_json::from_slice(&line) {
            Ok(Record::Start(record)) => start = Some(record),
            Ok(Record::End(record)) => end = Some(record),
            Ok(Record::Call(mut call)) => {
                call.body = call.body.or_else(|| calls.remove(&call.number)?.body);
                calls.insert(call.number, call);
            }
            Err(_) => damaged_lines += 1,
        }
    }
    let Some(start) = start else {
        return if calls.is_empty() { Ok(None) } else { Err(unreadable(path, &"its first line is damaged")) };
    };
    let unfinished = if running { "running" } else { "interrupted" };
    let status = end.as_ref().map_or(unfinished, |end| &end.status).to_owned();
    Ok(Some(Transcript { start, status, end, calls: calls.into_values().collect(), damaged_lines }))
}

fn check_version(path: &Path, first_line: &[u8]) -> Result<(), Failure> {
    let first: Value = serde_json::from_slice(first_line).unwrap_or_default();
    match first["start"]["version"].as_u64().filter(|version| *version > u64::from(VERSION)) {
        Some(version) => Err(unreadable(path, &format!("it has format {version}, from a newer scapi-run"))),
        None => Ok(()),
    }
}

fn unreadable(path: &Path, cause: &dyn std::fmt::Display) -> Failure {
    Failure::new(Code::StorageFailed, format!("Can't read {}: {cause}.", path.display()))
}
