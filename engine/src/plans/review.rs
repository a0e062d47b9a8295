//! Opens a plan, and works out afresh what it does and what looks wrong in it.
//!
//! A plan is untrusted, since anyone can compute a hash. So it holds no finding and no answer to a look-up.

mod checks;
mod examination;
mod finding;
mod first_screen;
mod headlines;
mod look_ups;
mod near_match;
mod open_questions;
mod outliers;
pub(crate) mod past_rows;
mod prices;
mod row_reader;
mod row_text;
mod rows;
mod sheet_rows;
mod sight;
pub(crate) mod single_write;
mod store_facts;
mod store_write;
mod subject;
mod tally;
mod workbook;

use std::collections::{BTreeMap, HashSet};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::RwLock;
use scapi_protocol::{Code, Failure};
use scapi_spec::behaviour::Effect;
use tokio_util::sync::CancellationToken;
use url::Url;

pub use self::finding::{Finding, FindingCode, Level};
pub use self::first_screen::SCREEN_CHARS;
use self::open_questions::OpenQuestions;
pub use self::row_reader::{Names, RowReader};
pub use self::row_text::RowColumns;
pub use self::rows::{Row, resource_of};
pub use self::sheet_rows::SheetRow;
use self::sight::{Sight, Viewer};
use self::store_facts::StoreFacts;
pub use self::store_write::RowAction;
use self::store_write::StoreWrite;
use super::obstacle::Obstacle;
use super::plan_file::{PlanFile, PlanHeader, PlanLine, PlanWrite};
use super::planned_write::PlannedWrite;
use super::scope::Changes;
use super::summary::Summary;
use crate::applies::order::key_of;
use crate::background::blocking;
use crate::config::Tenant;
use crate::private_files::open_regular;
use crate::request::{Identity, Intent, RequestContext, RequestHeaders, check};

/// Where a plan is.
#[derive(Debug, Clone)]
pub enum PlanLocation {
    /// In the store, under this id or the one id that begins so.
    Id(String),
    /// In a file, which anybody may have written.
    File(PathBuf),
}

/// A plan that was read whole, routed, judged and checked under the present configuration.
#[derive(Clone)]
pub struct Review {
    pub(crate) changes: Changes,
    pub(crate) file: PlanFile,
    pub(crate) summary: Arc<Summary>,
    /// For routing and judging, as the plan's tenant.
    context: Arc<RequestContext>,
    is_for_this_tenant: bool,
    viewer: Viewer,
    /// Names are added as rows are listed.
    facts: Arc<RwLock<StoreFacts>>,
    /// One request of each operation that an apply would send, reads included.
    pub(crate) samples: BTreeMap<String, Intent>,
    /// The paths that are written more than once.
    pub(crate) rewritten: HashSet<u64>,
}

/// What is known of a plan from elsewhere than its file.
#[derive(Default)]
pub(crate) struct Provenance {
    /// Whether we made it from the record of the run that it reverses. Any file can claim so.
    pub is_true_undo: bool,
    pub was_started: bool,
    pub is_opened_by_owner: bool,
    /// Ends the look-ups early.
    pub stop: CancellationToken,
}

impl Changes {
    /// Opens a plan. One that was edited is refused; one for another tenant can be looked at, but not applied. Values
    /// that policy does not let the caller read are left out.
    pub async fn review(&self, location: PlanLocation) -> Result<Review, Failure> {
        self.open(location, false).await
    }

    /// The same with all values, for the user at their own terminal, who could open the plan's file anyway.
    pub async fn review_as_owner(&self, location: PlanLocation) -> Result<Review, Failure> {
        self.open(location, true).await
    }

    async fn open(&self, location: PlanLocation, is_opened_by_owner: bool) -> Result<Review, Failure> {
        let history = self.history().await;
        let (file, stored) = blocking(move || {
            let file = match &location {
                PlanLocation::Id(prefix) => history.plan_file(prefix)?,
                PlanLocation::File(path) => PlanFile::verified(open_file(path)?)?,
            };
            // A file can be looked at even where no history can be opened.
            let stored = history.archive.plan(&file.id).ok().flatten();
            Ok::<_, Failure>((file, stored))
        })
        .await?;
        let provenance = Provenance {
            is_true_undo: stored.as_ref().is_some_and(|plan| plan.is_true_undo),
            was_started: stored.is_some_and(|plan| plan.was_started()),
            is_opened_by_owner,
            ..Provenance::default()
        };
        Review::new(self.clone(), file, provenance).await
    }
}

impl Review {
    pub(crate) async fn new(
        changes: Changes,
        file: PlanFile,
        provenance: Provenance,
    ) -> Result<Self, Failure> {
        let (review, questions, provenance) = blocking(move || {
            let (review, questions) = Self::read(changes, file, &provenance)?;
            Ok::<_, Failure>((review, questions, provenance))
        })
        .await?;
        review.examine(questions, provenance).await
    }

    /// Routes and judges every write, and gathers what only the tenant can tell.
    fn read(
        changes: Changes,
        file: PlanFile,
        provenance: &Provenance,
    ) -> Result<(Self, OpenQuestions), Failure> {
        let mut lines = file.lines();
        let Some(PlanLine::Plan(header)) = lines.next().transpose()? else {
            return Err(Failure::new(Code::PlanInvalid, "The plan has no header."));
        };
        let mut summary = Summary::new(&header);
        if let Some(rehearsal) = &header.rehearsal {
            summary.findings.push(Finding::new(
                FindingCode::Rehearsal,
                rehearsal.sentence(&changes),
                Vec::new(),
            ));
        }
        let mismatch = mismatch(&changes, &header);
        let is_for_this_tenant = mismatch.is_none();
        let mut config = changes.config.clone();
        if let Some(mismatch) = mismatch {
            // Nothing is sent under this configuration. It only lets the paths be routed and shown.
            config.tenant = Tenant::parse(&header.target.organization_id);
            config.scapi_origin = Url::parse("https://unused.invalid").ok();
            summary.add_obstacle(mismatch);
        }
        let viewer = if provenance.is_opened_by_owner {
            Viewer::Owner
        } else if is_for_this_tenant {
            // An undo's bodies are made of stored values.
            Viewer::Bound {
                wrote_the_bodies: header.author == changes.caller.name() && header.undoes.is_none(),
            }
        } else {
            Viewer::Elsewhere
        };
        let mut review = Self {
            context: Arc::new(changes.context(config)),
            changes,
            file,
            summary: Arc::new(summary),
            is_for_this_tenant,
            viewer,
            facts: Arc::new(RwLock::new(StoreFacts::new())),
            samples: BTreeMap::new(),
            rewritten: HashSet::new(),
        };
        let (mut questions, mut written) = (OpenQuestions::default(), HashSet::new());
        for line in lines {
            match line? {
                PlanLine::Write(write) => {
                    if !written.insert(key_of(&write.path)) {
                        review.rewritten.insert(key_of(&write.path));
                    }
                    review.add(&write, &mut questions);
                }
                PlanLine::Omitted(omission) => review.summary_mut().add_omission(omission),
                PlanLine::End(end) => review.summary_mut().end(end),
                PlanLine::Plan(_) | PlanLine::Id(_) => {}
            }
        }
        Ok((review, questions))
    }

    fn add(&mut self, write: &PlanWrite, questions: &mut OpenQuestions) {
        let (intent, effect) = match checked(&self.context, write) {
            Ok(checked) => checked,
            Err(failure) => {
                let failure = self.context.target.scrubber.failure(failure);
                let message = format!("{} {}", failure.message, failure.hint.unwrap_or_default());
                self.summary_mut().writes += 1;
                return self
                    .summary_mut()
                    .add_obstacle(Obstacle::Unsendable { write: write.number, message });
            }
        };
        if !matches!(intent.identity, Identity::Admin { .. }) {
            self.summary_mut().add_obstacle(Obstacle::ShopperWrite { operation: intent.operation.call_id() });
        }
        let planned = PlannedWrite::new(&self.context, write, &intent, &effect);
        self.summary_mut().add(&planned);
        questions.add(&StoreWrite::new(write, &intent, &effect));
        if !self.samples.contains_key(&intent.operation.call_id()) {
            let read = effect.reading().and_then(|reading| {
                check::request(&self.context, &reading.request, RequestHeaders::new(), None).ok()
            });
            self.samples
                .extend(read.into_iter().chain([intent]).map(|sample| (sample.operation.call_id(), sample)));
        }
    }

    /// The hash of the plan's content, in hexadecimal.
    pub fn id(&self) -> &str {
        &self.file.id
    }

    /// What the plan does, by our own reckoning.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Only while the review is being made, when nothing shares it yet.
    pub(super) fn summary_mut(&mut self) -> &mut Summary {
        Arc::make_mut(&mut self.summary)
    }

    /// The requests, with secrets redacted. One that can't be routed is among the summary's obstacles instead. It fails
    /// for a caller under another tenant's policy. The iterator blocks on the disk.
    pub fn writes(
        &self,
    ) -> Result<impl Iterator<Item = Result<PlannedWrite, Failure>> + Send + use<>, Failure> {
        if let Some(refusal) = self.summary.refusal().filter(|_| matches!(self.viewer, Viewer::Elsewhere)) {
            return Err(refusal);
        }
        let (context, viewer) = (self.context.clone(), self.viewer);
        let show = move |write: PlanWrite| {
            let (intent, effect) = checked(&context, &write).ok()?;
            let planned = PlannedWrite::new(&context, &write, &intent, &effect);
            Some(viewer.sight(&context, &intent, &effect).restrict_write(planned))
        };
        Ok(self.file.writes().filter_map(move |write| write.map(&show).transpose()))
    }

    /// The writes with a wanted number, and how much of each the caller may see. The iterator blocks on the disk.
    fn store_writes<Test: Fn(usize) -> bool + Send>(
        &self,
        is_wanted: Test,
    ) -> impl Iterator<Item = Result<(StoreWrite, Sight), Failure>> + Send + use<Test> {
        let (context, viewer) = (self.context.clone(), self.viewer);
        let understand = move |write: PlanWrite| {
            let (intent, effect) = checked(&context, &write).ok()?;
            Some((StoreWrite::new(&write, &intent, &effect), viewer.sight(&context, &intent, &effect)))
        };
        self.file.writes_where(is_wanted).filter_map(move |write| write.map(&understand).transpose())
    }

    /// Copies the plan to a file that only the user can read, replacing it whole or not at all.
    pub async fn save_to(&self, path: &Path) -> Result<(), Failure> {
        let (path, mut content) =
            (std::path::absolute(path).unwrap_or_else(|_| path.to_owned()), self.file.content());
        blocking(move || {
            let mut copy = || {
                let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
                std::io::copy(&mut content, &mut draft)?;
                draft.as_file().sync_data()?;
                draft.persist(&path)?;
                Ok::<_, std::io::Error>(())
            };
            copy().map_err(|error| {
                Failure::new(Code::StorageFailed, format!("Can't write {}: {error}.", path.display()))
            })
        })
        .await
    }
}

impl std::fmt::Debug for Review {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Review").field("id", &self.id()).finish_non_exhaustive()
    }
}

/// Routes and checks a plan's write as a program's would be.
pub(crate) fn checked(context: &RequestContext, write: &PlanWrite) -> Result<(Intent, Effect), Failure> {
    let request = write.request();
    let intent = check::request(context, &request, write.headers.clone(), None)?;
    if !intent.is_write() {
        return Err(Failure::new(Code::PlanInvalid, "It only reads."));
    }
    if write.exists.is_some_and(|exists| exists != write.before.is_some()) {
        return Err(Failure::new(Code::PlanInvalid, "Its earlier values contradict each other."));
    }
    Ok((intent, context.target.routes.catalog().effect(&request)))
}

/// Why the plan is not for the configured tenant, if it is not.
fn mismatch(changes: &Changes, header: &PlanHeader) -> Option<Obstacle> {
    let (planned, configured) = (&header.target, changes.target().ok());
    (configured.as_ref() != Some(planned)).then(|| Obstacle::OtherTenant {
        planned: planned.to_string(),
        configured: configured.map(|configured| configured.to_string()),
        is_simulated: planned.is_simulated(),
    })
}

fn open_file(path: &Path) -> Result<impl BufRead, Failure> {
    let file = open_regular(path).map_err(|error| {
        Failure::new(Code::PlanNotFound, format!("Can't read {}: {error}.", path.display()))
    })?;
    Ok(BufReader::new(file))
}
