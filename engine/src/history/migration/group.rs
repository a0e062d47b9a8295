//! Turns one plain run, or one plan with its attempts, into rows.
//!
//! Version 1 recorded a write twice, as a call in the journal and as a sending in the change record, with nothing but
//! the method and the path to tie them together.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::io::{self, BufReader, Seek};

use jiff::Timestamp;
use uuid::Uuid;

use super::entries::{Entry, Kind, OldJournal};
use super::lines::{JournalLine, LastLine, RecordLine, Sending, parse};
use crate::history::plans::{PlanHeading, mark_whole, put_plan};
use crate::history::record::{Approval, Call, Start};
use crate::history::rows::{self, Change, Standing, Tally};
use crate::history::status::{CallKind, CallStatus};
use crate::plans::Summary;
use crate::plans::plan_file::{PlanFile, PlanLine};
use crate::storage::{Connection, SqlValue, StoreError, nanoseconds, values};
use crate::writes::{Delivery, Values};

const STATEMENTS_PER_ROUND_TRIP: usize = 500;
/// A write whose record is lost has lost its number too. It gets one from here on, which no plan reaches.
const LOST_WRITE_NUMBERS: usize = 1_000_000_000;

/// Takes a call's key, and then [`Change::values`].
const ADD_CHANGE: &str = "
    UPDATE scapi_calls SET change_number = $3, write_number = $4, resource = $5, unredacted_path = $6, delivery = $7,
        change = $8
    WHERE run = $1 AND number = $2";

/// Gives the entries that are damaged. Runs that are in the database already are passed over.
pub(super) fn import_group<'a>(
    connection: &dyn Connection,
    old: &OldJournal,
    entries: &'a [Entry],
    keep_for: i64,
) -> Result<Vec<&'a Entry>, StoreError> {
    let of_kind = |kind| entries.iter().filter(move |entry| entry.kind == kind);
    let mut group = Group {
        connection,
        old,
        keep_for,
        runs: Vec::new(),
        deliveries: HashMap::new(),
        waiting: [rows::PUT_CALL, ADD_CHANGE, rows::SETTLE, rows::INSERT_NEEDLESS]
            .map(|statement| (statement, Vec::new())),
    };
    let mut damaged = Vec::new();
    for entry in of_kind(Kind::Journal) {
        damaged.extend((!group.import_journal(entry)?).then_some(entry));
    }
    for entry in of_kind(Kind::ChangeRecord) {
        damaged.extend((!group.import_record(entry)?).then_some(entry));
    }
    group.finish_runs(entries.iter().map(|entry| entry.modified).max().unwrap_or_default())?;
    for entry in of_kind(Kind::Plan) {
        damaged.extend((!group.import_plan(entry)?).then_some(entry));
    }
    Ok(damaged)
}

struct Group<'a> {
    connection: &'a dyn Connection,
    old: &'a OldJournal,
    keep_for: i64,
    runs: Vec<Run>,
    /// The last word on each write's number.
    deliveries: HashMap<usize, Delivery>,
    /// Statements that are sent together, in this order.
    waiting: [(&'static str, Vec<Vec<SqlValue>>); 4],
}

struct Run {
    key: i64,
    execution_id: Uuid,
    last_line: Option<LastLine>,
    tally: Tally,
    /// The last word on each call, without its texts.
    calls: BTreeMap<usize, Call>,
    /// The writes that no sending has been matched with, by method and path. Those with an intent come first.
    unmatched: HashMap<(String, String), VecDeque<UnmatchedWrite>>,
    intents: usize,
}

struct UnmatchedWrite {
    call_number: usize,
    shown_path: String,
    has_intent: bool,
}

/// Each `import` says whether its entry was whole.
impl Group<'_> {
    fn import_journal(&mut self, entry: &Entry) -> Result<bool, StoreError> {
        let mut lines = parse(self.old.read(self.connection, entry)?, &entry.name);
        let first = match lines.next().transpose()? {
            None => return Ok(true),
            Some(Some(JournalLine::Start(first))) if first.version == 1 => first,
            Some(_) => return Ok(false),
        };
        let Some(mut run) = self.insert_run(&first.start, first.approval().as_ref())? else {
            return Ok(true);
        };
        self.connection.query(rows::PUT_PROGRAM, values![run.key, first.program])?;
        run.tally.bytes = first.program.len() as u64;
        for line in lines {
            match line? {
                Some(JournalLine::Call(call)) => self.add_call(&mut run, &call)?,
                Some(JournalLine::End(last_line)) => run.last_line = Some(last_line),
                Some(JournalLine::Start(_)) | None => run.tally.damaged_lines += 1,
            }
        }
        let is_whole = run.tally.damaged_lines == 0;
        self.runs.push(run);
        Ok(is_whole)
    }

    /// `None` if the database has it already.
    fn insert_run(&self, start: &Start, approval: Option<&Approval>) -> Result<Option<Run>, StoreError> {
        let find = "SELECT id FROM scapi_runs WHERE execution_id = $1";
        if !self.connection.query(find, values![start.execution_id])?.is_empty() {
            return Ok(None);
        }
        Ok(Some(Run {
            key: rows::insert_run(self.connection, start, approval, self.keep_for)?,
            execution_id: start.execution_id,
            last_line: None,
            tally: Tally::default(),
            calls: BTreeMap::new(),
            unmatched: HashMap::new(),
            intents: 0,
        }))
    }

    fn add_call(&mut self, run: &mut Run, call: &Call) -> Result<(), StoreError> {
        let parameters = rows::call_values(run.key, call, &Change::default());
        let Call { number, write, for_plan, status, http_status, .. } = *call;
        let last_word = Call { write, for_plan, status, http_status, ..Call::new(number, call.kind) };
        if run.calls.insert(number, last_word).is_none() {
            run.tally.bytes += rows::bytes_of(&parameters);
            run.note_unmatched(call);
        }
        self.queue(rows::PUT_CALL, parameters)
    }

    fn import_record(&mut self, entry: &Entry) -> Result<bool, StoreError> {
        let mut attempt: Option<Run> = None;
        let mut last_sendings = HashMap::new();
        let mut is_whole = true;
        for line in parse(self.old.read(self.connection, entry)?, &entry.name) {
            match (line?, &mut attempt) {
                (Some(RecordLine::Attempt(next)), _) => {
                    self.runs.extend(attempt.take());
                    attempt = match self.runs.iter().position(|run| run.execution_id == next.execution_id) {
                        Some(index) => Some(self.runs.swap_remove(index)),
                        None => self.insert_run(&next.into_start(entry.modified), None)?,
                    };
                }
                (Some(RecordLine::Sending(sending)), Some(run)) => {
                    let path = rows::with_query(&sending.path, &sending.query);
                    let call_number = self.add_sending(run, &sending)?;
                    last_sendings.insert(sending.number, (run.key, call_number, path));
                }
                (Some(RecordLine::Settled { number, fate, values }), Some(run)) => {
                    // Release 0.2.0 took a server's error for a refusal, after which a job would be started again.
                    let call = last_sendings.get(&number).and_then(|(_, call, _)| run.calls.get(call));
                    let answer = call.and_then(|call| call.http_status).map(Delivery::of_answer);
                    let is_in_doubt = fate == Delivery::NotTaken && answer == Some(Delivery::Unknown);
                    let fate = if is_in_doubt { Delivery::Unknown } else { fate };
                    self.deliveries.insert(number, fate);
                    if fate == Delivery::Needless {
                        self.queue(rows::INSERT_NEEDLESS, values![run.key, number])?;
                    } else if let Some((key, call_number, path)) = last_sendings.get(&number) {
                        let values = values.map(|values| rows::packed(&values.to_string(), path));
                        self.queue(rows::SETTLE, values![key, call_number, fate, values])?;
                    }
                }
                (Some(_), None) => {}
                (None, _) => is_whole = false,
            }
        }
        self.runs.extend(attempt);
        Ok(self.mark_lost_sendings()? && is_whole)
    }

    /// Gives the number of its call, which is made up if the journal lacks it.
    fn add_sending(&mut self, run: &mut Run, sending: &Sending) -> Result<usize, StoreError> {
        let path = rows::with_query(&sending.path, &sending.query);
        let key = (sending.method.clone(), sending.path.clone());
        if run.unmatched.get(&key).is_none_or(VecDeque::is_empty) {
            let number = run.calls.last_key_value().map_or(1, |(number, _)| number + 1);
            let call = Call {
                at: sending.at,
                method: Some(sending.method.clone()),
                path: Some(path.clone()),
                operation: Some(sending.operation.clone()),
                write: true,
                status: CallStatus::Unknown,
                ..Call::new(number, CallKind::Request)
            };
            self.add_call(run, &call)?;
            run.intents -= 1;
        }
        let write =
            run.unmatched.get_mut(&key).and_then(VecDeque::pop_front).ok_or(StoreError::Damaged(0))?;
        self.deliveries.insert(sending.number, Delivery::Unknown);
        self.add_change(run, &write, sending.number, path, &rows::json(&sending.values))?;
        Ok(write.call_number)
    }

    fn add_change(
        &mut self,
        run: &mut Run,
        write: &UnmatchedWrite,
        write_number: usize,
        path: String,
        values: &str,
    ) -> Result<(), StoreError> {
        run.tally.changes += 1;
        let change =
            Change::new(run.tally.changes, write_number, path, Some(&write.shown_path), values).values();
        run.tally.bytes += rows::bytes_of(&change);
        self.queue(ADD_CHANGE, [values![run.key, write.call_number], change].concat())
    }

    /// A sending was recorded before each intent, so a run with more intents has lost a part of its record, even if
    /// that ends at a line's end. An undo must list those writes as not restored. True if there are none.
    fn mark_lost_sendings(&mut self) -> Result<bool, StoreError> {
        let lost =
            rows::json(&Values::unrestorable("The record of its earlier values was damaged or cut short."));
        let mut runs = std::mem::take(&mut self.runs);
        let mut is_whole = true;
        for run in runs.iter_mut().filter(|run| run.intents > run.tally.changes) {
            is_whole = false;
            let mut writes: Vec<_> = run.unmatched.drain().flat_map(|(_, writes)| writes).collect();
            writes.sort_by_key(|write| write.call_number);
            for write in writes.iter().filter(|write| write.has_intent) {
                self.add_change(
                    run,
                    write,
                    LOST_WRITE_NUMBERS + write.call_number,
                    write.shown_path.clone(),
                    &lost,
                )?;
            }
        }
        self.runs = runs;
        Ok(is_whole)
    }

    /// Closes the runs, and checks that the database has all of their rows.
    fn finish_runs(&mut self, changed_at: Timestamp) -> Result<(), StoreError> {
        self.send_waiting()?;
        for run in &mut self.runs {
            run.calls.values().for_each(|call| run.tally.count(call));
            run.tally.unrecorded_reads = run.last_line.as_ref().map_or(0, |line| line.end.unrecorded_reads);
            let standing = run.last_line.as_ref().map_or(Standing::Interrupted, |line| Standing::Ended {
                end: &line.end,
                made_plan: line.made_plan.as_deref(),
            });
            rows::update_run(self.connection, run.key, &run.tally, standing)?;
            let date_back =
                "UPDATE scapi_runs SET changed_at = $2, changed_minute = $2 / 60000000000 WHERE id = $1";
            self.connection.query(date_back, values![run.key, nanoseconds(changed_at)])?;
            let count = "SELECT count(*) = $2 AND count(change) = $3 FROM scapi_calls WHERE run = $1";
            verify(self.connection, count, values![run.key, run.calls.len(), run.tally.changes])?;
        }
        Ok(())
    }

    fn import_plan(&mut self, entry: &Entry) -> Result<bool, StoreError> {
        // A failure to read or copy it must not be taken for damage.
        let cannot_copy = |error: io::Error| StoreError::failed(&entry.name, error);
        let mut copy = tempfile::tempfile().map_err(cannot_copy)?;
        if io::copy(&mut self.old.read(self.connection, entry)?, &mut copy).map_err(cannot_copy)? == 0 {
            return Ok(true);
        }
        copy.rewind().map_err(cannot_copy)?;
        let Ok(file) = PlanFile::verified(BufReader::new(copy)) else { return Ok(false) };
        let Some(summary) = outline(&file) else { return Ok(false) };
        let mut heading = PlanHeading::new(&file.id, &summary, summary.undoes.is_some());
        heading.saved_at = entry.modified;
        put_plan(self.connection, &file, &heading)?;
        mark_whole(self.connection, &heading)?;
        let count = "SELECT sum(length(content)) = $2 FROM scapi_plan_parts WHERE plan = $1";
        verify(self.connection, count, values![file.id, file.bytes()])?;

        let Some(last_run) = self.runs.iter().map(|run| run.key).max() else { return Ok(true) };
        let is_in_place =
            |number| matches!(self.deliveries.get(&number), Some(Delivery::Taken | Delivery::Needless));
        let state = if (1..=summary.writes).all(is_in_place) { "applied" } else { "incomplete" };
        let mark = "UPDATE scapi_plans SET state = $2, last_run = $3 WHERE id = $1";
        self.connection.query(mark, values![file.id, state, last_run])?;
        let name_author = "UPDATE scapi_runs SET author = $2 WHERE applies_plan = $1";
        self.connection.query(name_author, values![file.id, summary.author])?;
        Ok(true)
    }

    fn queue(&mut self, statement: &str, parameters: Vec<SqlValue>) -> Result<(), StoreError> {
        let lists = self.waiting.iter_mut().find(|(waiting, _)| *waiting == statement);
        let (_, lists) = lists.ok_or(StoreError::Damaged(0))?;
        lists.push(parameters);
        if lists.len() < STATEMENTS_PER_ROUND_TRIP { Ok(()) } else { self.send_waiting() }
    }

    fn send_waiting(&mut self) -> Result<(), StoreError> {
        self.waiting
            .iter_mut()
            .try_for_each(|(statement, lists)| self.connection.repeat(statement, std::mem::take(lists)))
    }
}

impl Run {
    /// Takes the first line about a call, which for a write that was about to be sent is its intent.
    fn note_unmatched(&mut self, call: &Call) {
        let (true, Some(method), Some(path)) = (call.write, &call.method, &call.path) else { return };
        let has_intent = call.status != CallStatus::NotSent;
        self.intents += usize::from(has_intent);
        self.tally.has_intent |= has_intent;
        let writes =
            self.unmatched.entry((method.clone(), rows::without_query(path).to_owned())).or_default();
        let place = writes.partition_point(|write| write.has_intent || !has_intent);
        writes
            .insert(place, UnmatchedWrite { call_number: call.number, shown_path: path.clone(), has_intent });
    }
}

/// What a plan's row needs, without routing its writes.
fn outline(file: &PlanFile) -> Option<Summary> {
    let mut lines = file.lines();
    let PlanLine::Plan(header) = lines.next()?.ok()? else { return None };
    let mut summary = Summary::new(&header);
    for line in lines {
        match line.ok()? {
            PlanLine::Write(_) => summary.writes += 1,
            PlanLine::End(end) => summary.end(end),
            _ => {}
        }
    }
    Some(summary)
}

fn verify(connection: &dyn Connection, check: &str, parameters: Vec<SqlValue>) -> Result<(), StoreError> {
    if connection.query(check, parameters)?.pop().is_some_and(|mut row| row.flag()) {
        return Ok(());
    }
    Err(StoreError::failed(
        "the journal of an earlier release",
        "its copy was incomplete, so it is left as it was",
    ))
}
