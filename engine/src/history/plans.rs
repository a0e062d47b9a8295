//! Saved plans: their files, their states, and which apply has each. Every call here may block.

use std::io::{BufReader, Read, Seek, Write};

use jiff::Timestamp;
use scapi_protocol::{Code, Failure};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::archive::Archive;
use super::conditions::Conditions;
use super::liveness;
use super::record::{Approval, Start};
use super::rows::insert_run;
use super::runs::{History, RunSummary, visit_runs};
use crate::plans::plan_file::PlanFile;
use crate::plans::{Level, Summary};
use crate::spool::temporary_file_failed;
use crate::storage::{Connection, Durability, Row, SqlValue, StoreError, nanoseconds, values};
use crate::text::cut;

const PART_BYTES: u64 = 1 << 20;

const INSERT_PLAN: &str = "
    INSERT INTO scapi_plans AS plan (id, title, author, organization_id, undoes, is_true_undo, saved_at, writes, checks, bytes)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
    ON CONFLICT (id) DO UPDATE SET is_true_undo = plan.is_true_undo OR excluded.is_true_undo";
const INSERT_PART: &str =
    "INSERT INTO scapi_plan_parts (plan, number, content) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
/// An undo's plan has the same id each time, so asking for it again brings it back.
const MARK_WHOLE: &str = "
    UPDATE scapi_plans SET state = CASE WHEN last_run IS NULL THEN $2 ELSE 'incomplete' END, saved_at = $3
    WHERE id = $1 AND (state IS NULL OR (is_true_undo AND state IN ('withdrawn', 'rejected')))";

const PLAN_COLUMNS: &str = "
    plan.id, plan.title, plan.author, plan.organization_id, plan.undoes, is_true_undo, saved_at, writes, checks,
    plan.state, last_run";

/// A saved plan, as a list shows it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PlanHeading {
    /// Its id.
    pub id: String,
    /// Its name, in its author's words.
    pub title: Option<String>,
    /// Who made it.
    pub author: String,
    /// The tenant.
    pub organization_id: String,
    /// The run that it reverses.
    pub undoes: Option<Uuid>,
    /// When it was stored.
    pub saved_at: Timestamp,
    /// How many writes it has.
    pub writes: usize,
    /// How many findings a person had to check when it was stored.
    pub checks: usize,
    /// How far it has got.
    pub state: PlanState,
    /// Whether we made it from the record of the run that it reverses.
    pub(crate) is_true_undo: bool,
    last_run: Option<i64>,
}

/// How far a saved plan has got.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlanState {
    /// Nobody has decided on it.
    Waiting,
    /// An apply is running.
    Applying,
    /// An apply has run, and was interrupted or left some writes out. Applying again goes on with it.
    Incomplete,
    /// Each of its writes was sent and taken, or was in place already.
    Applied,
    /// A person said no. Only a person can still apply it.
    Rejected,
    /// It can't be applied any more.
    Withdrawn,
    /// It would change nothing.
    Empty,
    /// Its program failed, or something else keeps it from being applied.
    Failed,
}

/// Which plans to list. The default is all of them.
#[derive(Debug, Clone, Default)]
pub struct PlanFilter {
    /// Keeps those that are waiting, incomplete or being applied.
    pub only_waiting: bool,
    /// Leaves out those that were saved earlier.
    pub since: Option<Timestamp>,
}

impl PlanHeading {
    pub(crate) fn was_started(&self) -> bool {
        self.last_run.is_some()
    }

    /// For a plan that is about to be saved.
    pub(crate) fn new(id: &str, summary: &Summary, is_true_undo: bool) -> Self {
        let state = match summary {
            _ if !summary.obstacles.is_empty() => PlanState::Failed,
            _ if summary.writes == summary.unchanged => PlanState::Empty,
            _ => PlanState::Waiting,
        };
        Self {
            id: id.to_owned(),
            title: summary.title.clone(),
            author: summary.author.clone(),
            organization_id: summary.organization_id.clone(),
            undoes: summary.undoes,
            saved_at: Timestamp::now(),
            writes: summary.writes,
            checks: summary.findings.iter().filter(|finding| finding.level == Level::Check).count(),
            state,
            is_true_undo,
            last_run: None,
        }
    }
}

impl Archive {
    /// Makes room among its author's own plans, and stores a plan unless it is there already.
    pub fn save_plan(&self, file: &PlanFile, heading: &PlanHeading) -> Result<(), Failure> {
        let store = self.store()?;
        self.make_room_for_plan(heading, file.bytes())?;
        // Each part is a transaction of its own, so that a large plan holds up nobody's writes.
        store.with_connection(|connection| put_plan(connection, file, heading))?;
        Ok(store.transaction(Durability::PowerCut, |connection| mark_whole(connection, heading))?)
    }

    /// The plan with this whole id, whoever made it.
    pub fn plan(&self, id: &str) -> Result<Option<PlanHeading>, Failure> {
        let mut conditions = Conditions::default();
        conditions.add("plan.id = $", values![id]);
        let mut found = None;
        self.visit_plans(conditions, |plan| found.replace(plan).is_some())?;
        Ok(found)
    }

    /// The latest apply of a plan, whoever ran it.
    pub fn last_apply(&self, plan: &PlanHeading) -> Result<Option<RunSummary>, Failure> {
        let Some(key) = plan.last_run else { return Ok(None) };
        let mut conditions = Conditions::default();
        conditions.add("run.id = $", values![key]);
        let mut found = None;
        visit_runs(self.store()?, &conditions, |run| Ok(found.replace(run).is_some()))?;
        Ok(found)
    }

    /// Makes a new run the one apply of its plan, and gives its key.
    pub fn take_plan(
        &self,
        start: &Start,
        approval: Option<&Approval>,
        writes: usize,
    ) -> Result<i64, Failure> {
        let (store, keep_for) = (self.store()?, self.retention.keep_for()?);
        let is_shared = store.is_shared();
        store.transaction(Durability::PowerCut, |connection| {
            let plan_id = start.applies_plan.as_deref().unwrap_or_default();
            match lock_idle_plan(connection, plan_id, is_shared)? {
                Ok(PlanState::Withdrawn) => return Ok(Err(withdrawn())),
                Ok(_) => {}
                Err(failure) => return Ok(Err(failure)),
            }
            let run = insert_run(connection, start, approval, keep_for)?;
            connection
                .query("INSERT INTO scapi_applies (run, total) VALUES ($1, $2)", values![run, writes])?;
            let take = "UPDATE scapi_plans SET state = 'incomplete', last_run = $2 WHERE id = $1";
            connection.query(take, values![plan_id, run])?;
            Ok(Ok(run))
        })?
    }

    /// Marks a plan that waits as rejected. Any other is left as it is.
    pub fn reject_plan(&self, id: &str) -> Result<(), Failure> {
        let reject = "UPDATE scapi_plans SET state = 'rejected' WHERE id = $1 AND state = 'waiting'";
        self.store()?
            .transaction(Durability::PowerCut, |connection| connection.query(reject, values![id]))?;
        Ok(())
    }

    fn visit_plans(
        &self,
        mut conditions: Conditions,
        mut visit: impl FnMut(PlanHeading) -> bool,
    ) -> Result<(), Failure> {
        let store = self.store()?;
        conditions.add("plan.state IS NOT NULL", values![]);
        let select = format!(
            "SELECT {PLAN_COLUMNS}, {} FROM scapi_plans AS plan LEFT JOIN scapi_runs AS run ON run.id = last_run",
            liveness::COLUMNS
        );
        conditions.visit_newest_first(store, &select, "saved_at", "plan.id", |row| {
            let plan = read_plan(row, store.is_shared())?;
            let position = values![nanoseconds(plan.saved_at), plan.id];
            Ok(visit(plan).then_some(position))
        })
    }
}

impl History {
    /// Gives `visit` the plans, the last saved first, until it returns false.
    pub fn visit_plans(
        &self,
        filter: &PlanFilter,
        visit: impl FnMut(PlanHeading) -> bool,
    ) -> Result<(), Failure> {
        let mut conditions = Conditions::default();
        conditions.add_if_some("saved_at >= $", filter.since.map(nanoseconds));
        if filter.only_waiting {
            conditions.add("plan.state IN ('waiting', 'incomplete')", values![]);
        }
        self.visit_visible_plans(conditions, visit)
    }

    fn visit_visible_plans(
        &self,
        mut conditions: Conditions,
        mut visit: impl FnMut(PlanHeading) -> bool,
    ) -> Result<(), Failure> {
        conditions.add_if_some("plan.author = $", self.caller.sees_only_work_of());
        self.archive.visit_plans(conditions, |plan| {
            !self.caller.may_see(Some(&plan.author), Some(&plan.organization_id)) || visit(plan)
        })
    }

    /// The one plan whose id begins with `id_prefix`.
    pub fn plan(&self, id_prefix: &str) -> Result<PlanHeading, Failure> {
        let prefix = id_prefix.trim().to_ascii_lowercase();
        let mut found = Vec::new();
        if !prefix.is_empty() {
            let mut conditions = Conditions::default();
            conditions.add_prefix("plan.id", &prefix);
            self.visit_visible_plans(conditions, |plan| {
                found.push(plan);
                found.len() < 2
            })?;
        }
        let message = match (found.pop(), found.is_empty()) {
            (Some(plan), true) => return Ok(plan),
            (Some(_), false) => format!("Several plans' ids begin with {prefix}; give more of it."),
            (None, _) => format!("No plan's id begins with {}.", cut(&prefix, 80)),
        };
        Err(Failure::new(Code::PlanNotFound, message).with_hint(
            "`scapi-run plans` and scapi_changes list the saved plans. Add --demo for a simulated one.",
        ))
    }

    /// A saved plan's file.
    pub(crate) fn plan_file(&self, id_prefix: &str) -> Result<PlanFile, Failure> {
        let id = self.plan(id_prefix)?.id;
        let mut copy = tempfile::tempfile().map_err(temporary_file_failed)?;
        for number in 0_u64.. {
            let part = "SELECT content FROM scapi_plan_parts WHERE plan = $1 AND number = $2";
            let Some(mut row) = self.store()?.query(part, values![id, number])?.pop() else { break };
            copy.write_all(&row.bytes()?).map_err(temporary_file_failed)?;
        }
        copy.rewind().map_err(temporary_file_failed)?;
        let file = PlanFile::verified(BufReader::new(copy))?;
        if file.id != id {
            return Err(Failure::new(
                Code::PlanInvalid,
                format!("The stored plan {id} was replaced by another."),
            ));
        }
        Ok(file)
    }

    /// Sees to it that a plan is never applied, or applied any further. What it has changed already stays.
    pub fn withdraw(&self, id_prefix: &str) -> Result<PlanHeading, Failure> {
        let plan = self.plan(id_prefix)?;
        self.require_author_or_writer(Some(&plan.author))?;
        let store = self.store()?;
        store.transaction(Durability::PowerCut, |connection| {
            match lock_idle_plan(connection, &plan.id, store.is_shared())? {
                Ok(PlanState::Applied) => {
                    let failure = Failure::new(
                        Code::PlanInvalid,
                        "That plan has been applied, so it can't be withdrawn.",
                    );
                    return Ok(Err(failure.with_hint("To put the earlier values back, undo its apply.")));
                }
                Ok(_) => {}
                Err(failure) => return Ok(Err(failure)),
            }
            connection.query("UPDATE scapi_plans SET state = 'withdrawn' WHERE id = $1", values![plan.id])?;
            Ok(Ok(()))
        })??;
        Ok(PlanHeading { state: PlanState::Withdrawn, ..plan })
    }
}

pub(crate) fn withdrawn() -> Failure {
    Failure::new(Code::SafetyBlocked, "This plan was withdrawn.")
        .with_hint("Nothing was sent. Make a new plan.")
}

pub(crate) fn busy() -> Failure {
    Failure::new(Code::PlanBusy, "This plan is being applied already.")
        .with_hint("Wait for that apply to end, or cancel it.")
}

/// Locks a plan's row until the commit and gives its state, unless an apply of it is alive. One that is dead is marked
/// so. If it was only silent, it can then commit no further write, and so sends none.
fn lock_idle_plan(
    connection: &dyn Connection,
    id: &str,
    is_shared: bool,
) -> Result<Result<PlanState, Failure>, StoreError> {
    let lock = "UPDATE scapi_plans SET state = state WHERE id = $1 RETURNING state, last_run";
    let Some(mut plan) = connection.query(lock, values![id])?.pop() else {
        return Ok(Err(Failure::new(Code::PlanNotFound, "The plan was deleted a moment ago.")));
    };
    let state = plan.plain()?;
    let last_run: Option<i64> = plan.plain()?;
    let standing = format!("SELECT {} FROM scapi_runs AS run WHERE id = $1", liveness::COLUMNS);
    for mut run in connection.query(&standing, values![last_run])? {
        if liveness::is_alive(&mut run, is_shared)? {
            return Ok(Err(busy()));
        }
        let interrupt = "UPDATE scapi_runs SET state = 'interrupted' WHERE id = $1 AND state = 'running'";
        connection.query(interrupt, values![last_run])?;
    }
    Ok(Ok(state))
}

/// Stores a plan's row and parts. Nobody sees it before [`mark_whole`].
pub(super) fn put_plan(
    connection: &dyn Connection,
    file: &PlanFile,
    heading: &PlanHeading,
) -> Result<(), StoreError> {
    let parameters = values![
        heading.id,
        heading.title,
        heading.author,
        heading.organization_id,
        heading.undoes,
        heading.is_true_undo,
        nanoseconds(heading.saved_at),
        heading.writes,
        heading.checks,
        file.bytes(),
    ];
    connection.query(INSERT_PLAN, parameters)?;
    let mut content = file.content();
    for number in 0_u64.. {
        let mut part = Vec::new();
        content
            .by_ref()
            .take(PART_BYTES)
            .read_to_end(&mut part)
            .map_err(|error| StoreError::failed("the plan's temporary file", error.to_string()))?;
        if part.is_empty() {
            break;
        }
        connection.query(
            INSERT_PART,
            vec![SqlValue::of(&heading.id), SqlValue::of(&number), SqlValue::Bytea(part)],
        )?;
    }
    Ok(())
}

pub(super) fn mark_whole(connection: &dyn Connection, heading: &PlanHeading) -> Result<(), StoreError> {
    connection.query(MARK_WHOLE, values![heading.id, heading.state, nanoseconds(heading.saved_at)]).map(drop)
}

fn read_plan(mut row: Row, is_shared: bool) -> Result<PlanHeading, StoreError> {
    let mut plan = PlanHeading {
        id: row.plain()?,
        title: row.plain()?,
        author: row.plain()?,
        organization_id: row.plain()?,
        undoes: row.plain()?,
        is_true_undo: row.flag(),
        saved_at: row.time()?,
        writes: row.plain()?,
        checks: row.plain()?,
        state: row.plain()?,
        last_run: row.plain()?,
    };
    if liveness::is_alive(&mut row, is_shared)? {
        plan.state = PlanState::Applying;
    }
    Ok(plan)
}
