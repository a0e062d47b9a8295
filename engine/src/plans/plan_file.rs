//! A plan as it is stored and shared: JSON Lines, whose last line holds the hash of all the others.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use aws_lc_rs::digest::{Context, SHA256, digest};
use data_encoding::HEXLOWER;
use scapi_protocol::{Code, Failure};
use scapi_spec::behaviour::{Effect, Request};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use super::obstacle::Obstacle;
use super::program_warning::ProgramWarning;
use super::rehearsal::Rehearsal;
use crate::config::Config;
use crate::request::RequestHeaders;
use crate::spool::temporary_file_failed;
use crate::writes::Conflict;

/// The format that this release writes, and the newest that it reads.
const VERSION: u32 = 2;
/// A body takes 1 MiB at the most, and its earlier values as much as one response.
const MAX_LINE_BYTES: u64 = 32 * 1024 * 1024;

/// A header, the writes and omissions, an end and the id, in that order.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(clippy::large_enum_variant, reason = "Nearly every line is a write, and one is held at a time.")]
pub(crate) enum PlanLine {
    Plan(PlanHeader),
    Write(PlanWrite),
    Omitted(Omission),
    End(PlanEnd),
    Id(String),
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct PlanHeader {
    version: u32,
    /// Makes two plans of the same writes differ, so that each is applied once.
    nonce: String,
    pub target: PlanTarget,
    pub author: String,
    /// The run that this plan reverses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undoes: Option<Uuid>,
    /// The author's own words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// An undo has none, so that the same run gives the same plan again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub planned_at: Option<jiff::Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_zone: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rehearsal: Option<Rehearsal>,
}

/// The tenant that a plan or a record is about. It is only ever compared: requests go where our own
/// configuration says.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct PlanTarget {
    pub organization_id: String,
    /// `simulated` under `--demo`, whose port changes each time.
    pub origin: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct PlanWrite {
    /// Its place in the plan, from 1.
    pub number: usize,
    /// For a reader of the file. What we show and judge comes from routing the path.
    pub operation: String,
    pub method: String,
    pub path: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub query: String,
    #[serde(default, skip_serializing_if = "RequestHeaders::is_empty")]
    pub headers: RequestHeaders,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Value>,
    /// Whether the resource was there, if it was read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exists: Option<bool>,
    /// The fields that the write touches, as they were.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<Value>,
    /// The fields that it means to change, though the operation is known to ignore them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<String>,
    /// Why the earlier values are not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unread: Option<String>,
    /// Its author's reason.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// How the resource differed from `before` when the plan was made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conflict: Option<Conflict>,
    /// How `before` differs from what the tenant of the plan's rehearsal had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub differs: Option<Conflict>,
    /// Whether it sets a counter back to zero, as a restock does, and so is needed even if no field changes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub resets_counter: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reverses: Option<Reversed>,
}

/// What a step of an undo must know of the write that it reverses.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub(crate) struct Reversed {
    /// That write's number, and when it was sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sending: Option<(usize, jiff::Timestamp)>,
    /// Whether the step's `before` is what that write sent, since nothing showed what the tenant made of it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_approximate: bool,
    /// If no answer to that write came: until when the tenant may still carry it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub may_commit_until: Option<jiff::Timestamp>,
    /// If the run wrote to the resource before: the fields as the run first found them, or `false` if it was absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original: Option<Value>,
}

/// A write of an undone run that its undo plan does not reverse, or not wholly.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Omission {
    pub method: String,
    pub path: String,
    pub reason: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct PlanEnd {
    /// Why the plan can't be applied.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub obstacles: Vec<Obstacle>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<ProgramWarning>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Source>,
}

/// A program, module or sheet that a plan was made from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// Its file's name, or `program`.
    pub name: String,
    /// The SHA-256 of its content, in hexadecimal.
    pub sha256: String,
}

impl Source {
    pub(crate) fn new(name: &str, content: &[u8]) -> Self {
        Self { name: name.to_owned(), sha256: HEXLOWER.encode(digest(&SHA256, content).as_ref()) }
    }
}

impl PlanHeader {
    pub fn new(nonce: String, target: PlanTarget, author: &str, undoes: Option<Uuid>) -> Self {
        Self {
            version: VERSION,
            nonce,
            target,
            author: author.to_owned(),
            undoes,
            title: None,
            planned_at: None,
            time_zone: None,
            rehearsal: None,
        }
    }
}

impl PlanTarget {
    const SIMULATED: &str = "simulated";

    pub fn new(organization_id: &str, origin: &str, is_simulated: bool) -> Self {
        let origin = if is_simulated { Self::SIMULATED } else { origin };
        Self { organization_id: organization_id.to_owned(), origin: origin.to_owned() }
    }

    pub fn of(config: &Config, is_simulated: bool) -> Result<Self, Failure> {
        let (tenant, origin) = config.target()?;
        Ok(Self::new(tenant.organization_id(), &origin.origin().ascii_serialization(), is_simulated))
    }

    pub fn is_simulated(&self) -> bool {
        self.origin == Self::SIMULATED
    }
}

impl std::fmt::Display for PlanTarget {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} ({})", self.organization_id, self.origin)
    }
}

impl PlanWrite {
    /// A write whose earlier values are not read yet.
    pub fn new(number: usize, operation: String, request: Request, headers: RequestHeaders) -> Self {
        let Request { method, path, query, body } = request;
        Self {
            number,
            operation,
            method,
            path,
            query,
            headers,
            body,
            exists: None,
            before: None,
            ignored: Vec::new(),
            unread: None,
            note: None,
            conflict: None,
            differs: None,
            resets_counter: false,
            reverses: None,
        }
    }

    pub fn set_before(&mut self, state: Option<Value>) {
        (self.exists, self.before) = (Some(state.is_some()), state);
    }

    /// Whether its resource was there. A file may claim earlier values for a write that has none.
    pub fn existed(&self, effect: &Effect) -> Option<bool> {
        self.exists.filter(|_| effect.reading().is_some())
    }

    /// For a write none of whose fields differ: whether it would do nothing else either.
    pub fn is_otherwise_needless(&self, effect: &Effect) -> bool {
        self.existed(effect) == Some(effect.intended().is_some())
            && !effect.sends_unreadable_values()
            && !self.resets_counter
            && self.ignored.is_empty()
    }

    pub fn request(&self) -> Request {
        Request {
            method: self.method.clone(),
            path: self.path.clone(),
            query: self.query.clone(),
            body: self.body.clone(),
        }
    }
}

/// The site that an encoded query names.
pub(crate) fn site_in(query: &str) -> Option<&str> {
    query.split('&').find_map(|pair| pair.strip_prefix("siteId="))
}

/// A whole plan in a nameless file that only this process uses, so that what was reviewed can't change before it is applied.
#[derive(Clone)]
pub(crate) struct PlanFile {
    pub id: String,
    file: Arc<File>,
}

/// Writes a plan line by line. Its methods block.
pub(crate) struct PlanWriter {
    file: BufWriter<File>,
    hash: Context,
}

impl PlanWriter {
    pub fn new() -> Result<Self, Failure> {
        Ok(Self {
            file: BufWriter::new(tempfile::tempfile().map_err(temporary_file_failed)?),
            hash: Context::new(&SHA256),
        })
    }

    pub fn push(&mut self, line: &PlanLine) -> Result<(), Failure> {
        self.push_text(&serde_json::to_string(line).map_err(|error| temporary_file_failed(error.into()))?)
    }

    pub fn push_text(&mut self, line: &str) -> Result<(), Failure> {
        self.hash.update(line.as_bytes());
        self.hash.update(b"\n");
        writeln!(self.file, "{line}").map_err(temporary_file_failed)
    }

    pub fn finish(mut self) -> Result<PlanFile, Failure> {
        let id = HEXLOWER.encode(self.hash.clone().finish().as_ref());
        self.push(&PlanLine::Id(id.clone()))?;
        let file = self.file.into_inner().map_err(|error| temporary_file_failed(error.into_error()))?;
        Ok(PlanFile { id, file: Arc::new(file) })
    }
}

impl PlanFile {
    /// Copies a plan from anywhere, if its lines are in order and its id is their hash.
    pub fn verified(source: impl BufRead) -> Result<Self, Failure> {
        let (mut copy, mut writes, mut has_ended) = (PlanWriter::new()?, 0, false);
        let mut lines = PlanLines::new(source);
        while let Some(line) = lines.next().transpose()? {
            match (line, lines.count == 1, has_ended) {
                (PlanLine::Plan(_), true, _) | (PlanLine::Omitted(_), false, false) => {}
                (PlanLine::Write(write), false, false) if write.number == writes + 1 => writes += 1,
                (PlanLine::End(_), false, false) => has_ended = true,
                (PlanLine::Id(id), false, true) => {
                    let file = copy.finish()?;
                    let is_whole = file.id == id && lines.next().is_none();
                    return if is_whole {
                        Ok(file)
                    } else {
                        Err(edited("its id is not the hash of its content"))
                    };
                }
                _ => return Err(edited(&format!("line {} is out of place", lines.count))),
            }
            copy.push_text(&lines.text)?;
        }
        Err(edited("its end is missing"))
    }

    pub fn content(&self) -> impl BufRead + Send + use<> {
        BufReader::new(FileReader { file: self.file.clone(), offset: 0 })
    }

    pub fn bytes(&self) -> u64 {
        self.file.metadata().map_or(0, |metadata| metadata.len())
    }

    pub fn lines(&self) -> PlanLines<impl BufRead + Send + use<>> {
        PlanLines::new(self.content())
    }

    pub fn writes(&self) -> impl Iterator<Item = Result<PlanWrite, Failure>> + Send + use<> {
        self.writes_where(|_| true)
    }

    /// The writes with a wanted number. The others are not parsed, if their lines begin as ours do.
    pub fn writes_where<Test: Fn(usize) -> bool + Send>(
        &self,
        is_wanted: Test,
    ) -> impl Iterator<Item = Result<PlanWrite, Failure>> + Send + use<Test> {
        let mut lines = self.lines();
        std::iter::from_fn(move || {
            loop {
                if let Err(failure) = lines.advance()? {
                    return Some(Err(failure));
                }
                let start =
                    lines.text.strip_prefix(r#"{"write":{"number":"#).and_then(|rest| rest.split_once(','));
                if start.and_then(|(number, _)| number.parse().ok()).is_some_and(|number| !is_wanted(number))
                {
                    continue;
                }
                match lines.parse() {
                    Ok(PlanLine::Write(write)) if is_wanted(write.number) => return Some(Ok(write)),
                    Ok(_) => {}
                    Err(failure) => return Some(Err(failure)),
                }
            }
        })
    }
}

/// Has a position of its own, so that several can read one file at once.
struct FileReader {
    file: Arc<File>,
    offset: u64,
}

impl Read for FileReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(buffer, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}

/// Reads a plan line by line. Git and editors may add a byte-order mark, carriage returns and blank lines, which
/// change no plan.
pub(crate) struct PlanLines<Source> {
    source: Source,
    /// The last line as it is hashed, and its number.
    text: String,
    count: usize,
}

impl<Source: BufRead> PlanLines<Source> {
    pub fn new(source: Source) -> Self {
        Self { source, text: String::new(), count: 0 }
    }

    fn read_text(&mut self) -> io::Result<bool> {
        loop {
            let mut line = String::new();
            match self.source.by_ref().take(MAX_LINE_BYTES).read_line(&mut line)? as u64 {
                0 => return Ok(false),
                MAX_LINE_BYTES => {
                    return Err(io::Error::other(format!("a line is over {MAX_LINE_BYTES} bytes")));
                }
                _ => self.text = line.trim_start_matches('\u{feff}').trim().to_owned(),
            }
            if !self.text.is_empty() {
                return Ok(true);
            }
        }
    }

    /// Reads the next line's text. `None` at the end.
    fn advance(&mut self) -> Option<Result<(), Failure>> {
        self.count += 1;
        match self.read_text() {
            Ok(has_line) => has_line.then_some(Ok(())),
            Err(error) => Some(Err(not_a_plan(&error.to_string()))),
        }
    }

    fn parse(&self) -> Result<PlanLine, Failure> {
        if self.count == 1 {
            let version =
                serde_json::from_str::<Value>(&self.text).unwrap_or_default()["plan"]["version"].as_u64();
            match version {
                Some(version) if (1..=u64::from(VERSION)).contains(&version) => {}
                Some(version) => {
                    return Err(not_a_plan(&format!("it has format {version}, from a newer scapi-run")));
                }
                None => return Err(not_a_plan("its first line is not a plan's")),
            }
        }
        // The parser's own message could quote a stored value.
        serde_json::from_str(&self.text).map_err(|error| {
            edited(&format!("line {} is malformed at column {}", self.count, error.column()))
        })
    }
}

impl<Source: BufRead> Iterator for PlanLines<Source> {
    type Item = Result<PlanLine, Failure>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.advance()?.and_then(|()| self.parse()))
    }
}

fn not_a_plan(cause: &str) -> Failure {
    Failure::new(Code::PlanInvalid, format!("This can't be read as a plan: {cause}."))
        .with_hint("Name a plan's id, or a file that `scapi-run plan --out FILE` wrote, in UTF-8.")
}

fn edited(cause: &str) -> Failure {
    Failure::new(Code::PlanInvalid, format!("The plan was edited or damaged: {cause}."))
        .with_hint("Nothing was sent. Change the program or its input, and make a new plan.")
}
