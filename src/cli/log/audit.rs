//! `log --output FILE`: each change with who made and approved it, and each rejection, as a table.

use jiff::Timestamp;
use scapi_engine::files::TableOutput;
use scapi_engine::history::{Approval, Approver, ChangeFilter, History, PastChange, RunFilter, RunSummary};
use scapi_engine::text::cell;
use scapi_engine::{Caller, Failure};
use serde::Serialize;
use serde_json::Value;
use uuid::Uuid;

use crate::cli::context::Context;
use crate::cli::table::Destination;

const COLUMNS: [&str; 18] = [
    "time", "tenant", "title", "author", "approver", "decision", "how", "accepted", "reason", "kind", "id",
    "field", "before", "after", "currency", "doubt", "request", "run",
];

#[derive(Clone, Default, Serialize)]
struct AuditRow {
    time: Timestamp,
    tenant: String,
    title: Option<String>,
    author: String,
    approver: Option<String>,
    decision: &'static str,
    how: Option<Approver>,
    accepted: Option<String>,
    reason: Option<String>,
    kind: Option<String>,
    id: Option<String>,
    field: Option<String>,
    before: Option<Value>,
    after: Option<Value>,
    currency: Option<String>,
    doubt: Option<&'static str>,
    request: Option<String>,
    run: Uuid,
}

/// The rejections come first, and then the changes. Each are newest first.
pub async fn write(
    mut filter: ChangeFilter,
    destination: Destination,
    context: &Context,
) -> Result<(), Failure> {
    let (changes, history) = (context.changes().await?, context.engine.history(Caller::default()).await);
    let tenant = super::changes::chosen_tenant(context)?;
    filter.with_rows = true;
    let written = destination.write(true, move |table| {
        let is_wanted = |row: &AuditRow| tenant.as_ref().is_none_or(|tenant| *tenant == row.tenant);
        let push_all = |table: &mut TableOutput, rows: Vec<AuditRow>| {
            rows.iter().filter(|row| is_wanted(row)).try_for_each(|row| table.push(&without_blanks(row)))
        };
        table.columns(&COLUMNS)?;
        // A rejection has no path, and changed nothing.
        if filter.path.is_none() && filter.run.is_none() {
            push_all(table, rejections(&history, &filter)?)?;
        }
        let mut pushed = Ok(());
        changes.visit_changes(&filter, |change| {
            pushed = push_all(table, rows_of_change(change));
            pushed.is_ok()
        })?;
        pushed
    });
    written.await.map(drop)
}

fn rejections(history: &History, filter: &ChangeFilter) -> Result<Vec<AuditRow>, Failure> {
    let decisions = RunFilter {
        only_decisions: true,
        caller: filter.caller.clone(),
        since: filter.since,
        until: filter.until,
        ..RunFilter::default()
    };
    let mut rows = Vec::new();
    history.visit_runs(&decisions, |RunSummary { start, approval, .. }| {
        rows.extend(approval.filter(|approval| !approval.is_approved).map(|rejection| AuditRow {
            time: rejection.at,
            tenant: start.organization_id.unwrap_or_default(),
            title: start.title,
            author: start.author.unwrap_or_default(),
            run: start.execution_id,
            ..decided(Some(rejection))
        }));
        true
    })?;
    Ok(rows)
}

/// One for each value. A write that changed none still gets one.
fn rows_of_change(change: PastChange) -> Vec<AuditRow> {
    let of_write = AuditRow {
        time: change.at,
        tenant: change.organization_id,
        title: change.title,
        author: change.author,
        doubt: change.is_unknown.then_some("It may not have taken effect."),
        request: Some(format!("{} {}", change.method, change.path)),
        run: change.execution_id,
        ..decided(change.approval)
    };
    if change.rows.is_empty() {
        return vec![of_write];
    }
    let rows = change.rows.into_iter().map(|row| AuditRow {
        kind: Some(row.kind),
        id: Some(row.id),
        field: Some(row.label),
        before: row.before.map(cell),
        after: row.after.map(cell),
        currency: row.currency,
        ..of_write.clone()
    });
    rows.collect()
}

fn decided(approval: Option<Approval>) -> AuditRow {
    let Some(approval) = approval else { return AuditRow { decision: "not asked", ..AuditRow::default() } };
    AuditRow {
        approver: Some(approval.approver),
        decision: if approval.is_approved { "approved" } else { "rejected" },
        how: Some(approval.how),
        accepted: Some(approval.accepted.join(", ")).filter(|codes| !codes.is_empty()),
        reason: approval.reason,
        ..AuditRow::default()
    }
}

/// In a table, `null` is a value that was cleared, and not an empty cell.
fn without_blanks(row: &AuditRow) -> Value {
    let mut cells = serde_json::json!(row);
    cells.as_object_mut().into_iter().for_each(|cells| cells.retain(|_, value| !value.is_null()));
    cells
}
