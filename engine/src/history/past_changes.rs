//! Lists what past runs changed, as far as the caller may see it.

use jiff::Timestamp;
use scapi_protocol::Failure;
use uuid::Uuid;

use super::conditions::Conditions;
use super::path_pattern::{PathPattern, Resources, last_id_in, resource_key};
use super::record::Approval;
use super::records::{Order, StoredWrite, visit_writes};
use super::runs::{History, RunSummary};
use crate::plans::planned_write::{may_read, redacted_changes};
use crate::plans::review::past_rows::past_rows;
use crate::plans::{Changes, Row};
use crate::request::{RequestContext, shown_path};
use crate::storage::{nanoseconds, values};
use crate::writes::{Delivery, FieldChange};

/// Which past changes to list. The default is all of them.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ChangeFilter {
    /// A glob for the path. One that doesn't begin with `/` matches the path's end: `products/SKU-1*`.
    pub path: Option<String>,
    /// The id that ends the path, such as a SKU, which finds its product, its prices and its stock.
    pub resource: Option<String>,
    /// Leaves out earlier ones.
    pub since: Option<Timestamp>,
    /// Leaves out those of that time or later.
    pub until: Option<Timestamp>,
    /// Keeps those of the runs whose id begins so.
    pub run: Option<String>,
    /// Keeps those of this caller.
    pub caller: Option<String>,
    /// Keeps those on the configured tenant, and shows a stored value only if policy allows its read now.
    pub obeys_policy: bool,
    /// Fills [`PastChange::rows`].
    pub with_rows: bool,
}

/// One write that was sent, or may have been.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PastChange {
    /// When it was sent.
    pub at: Timestamp,
    /// The run that sent it.
    pub execution_id: Uuid,
    /// Its number in the plan, or among a program's writes.
    pub number: usize,
    /// The plan that the run applied.
    pub plan_id: Option<String>,
    /// The name of the run or its plan, in its author's words.
    pub title: Option<String>,
    /// Who asked for the run.
    pub caller: String,
    /// Who made the plan, or else the caller.
    pub author: String,
    /// Who approved the run, and how.
    pub approval: Option<Approval>,
    /// The tenant.
    pub organization_id: String,
    /// The operation's id.
    pub operation: String,
    /// In upper case.
    pub method: String,
    /// The path and query.
    pub path: String,
    /// Whether no answer to it is recorded.
    pub is_unknown: bool,
    /// The fields that got another value, with secrets redacted. `None` if they were not read, or may not be shown.
    pub changes: Option<Vec<FieldChange>>,
    /// The same in the store's words, if the filter asked for that.
    pub rows: Vec<Row>,
    /// What an undo would leave changed.
    pub unrestorable: Option<String>,
}

impl Changes {
    /// Gives `visit` the past changes, the newest run's last one first, until it returns false. It blocks on the disk.
    pub fn visit_changes(
        &self,
        filter: &ChangeFilter,
        mut visit: impl FnMut(PastChange) -> bool,
    ) -> Result<(), Failure> {
        let pattern = filter.path.as_deref().map(PathPattern::new).transpose()?;
        let resources = match &filter.resource {
            Some(id) => Some(Resources::Exactly(resource_key(id))),
            None => pattern.as_ref().and_then(|pattern| pattern.resources.clone()),
        };
        let is_wanted = |StoredWrite { write, delivery, .. }: &StoredWrite| {
            delivery.may_have_landed()
                && filter.since.is_none_or(|since| write.at >= since)
                && filter.until.is_none_or(|until| write.at < until)
                && pattern.as_ref().is_none_or(|pattern| pattern.matches(&write.path))
                && filter.resource.as_ref().is_none_or(|id| last_id_in(&write.path) == *id)
        };
        let context = self.context(self.config.clone());
        let target = filter.obeys_policy.then(|| self.target()).transpose()?;
        let history = History::new(self.journal.archive.clone(), self.caller.clone());
        history.visit_visible_runs(runs_that_may_match(filter, resources.as_ref()), |run| {
            if target.is_some() && run.start.target() != target {
                return Ok(true);
            }
            visit_writes(history.store()?, &run, Order::LastSentFirst, resources.as_ref(), |stored| {
                Ok(!is_wanted(&stored) || visit(describe(&context, &run, stored, filter)))
            })
        })
    }
}

fn runs_that_may_match(filter: &ChangeFilter, resources: Option<&Resources>) -> Conditions {
    let mut conditions = Conditions::default();
    conditions.add("changes > 0", values![]);
    conditions.add_if_some("caller = $", filter.caller.as_ref());
    conditions.add_if_some("started_at < $", filter.until.map(nanoseconds));
    if let Some(prefix) = &filter.run {
        conditions.add_prefix("execution_id", prefix);
    } else if let Some(resources) = resources {
        conditions.add_resources("run.id IN (SELECT run FROM scapi_calls WHERE {})", resources);
    }
    if let Some(since) = filter.since {
        conditions.add_changed_since(since);
    }
    conditions
}

fn describe(
    context: &RequestContext,
    run: &RunSummary,
    stored: StoredWrite,
    filter: &ChangeFilter,
) -> PastChange {
    let (start, write, scrubber) = (&run.start, stored.write, &context.target.scrubber);
    let request = write.address();
    let effect = context.target.routes.catalog().effect(&request);
    let is_shown = !filter.obeys_policy || may_read(context, &effect);
    let changes = (write.values.was_read && is_shown).then(|| {
        let (before, after) = (write.values.before.as_ref(), write.values.after.as_ref());
        let (mut changes, changed) = redacted_changes(&effect, before, after, scrubber, &mut Vec::new());
        let changed: std::collections::HashSet<_> = changed.into_iter().collect();
        changes.retain(|change| changed.contains(&change.field));
        changes
    });
    let rows = if filter.with_rows {
        past_rows(context, write.number, &request, &effect, &write.values, is_shown)
    } else {
        Vec::new()
    };
    let caller = start.caller.clone().unwrap_or_default();
    PastChange {
        at: write.at,
        execution_id: start.execution_id,
        number: write.number,
        plan_id: start.applies_plan.clone(),
        title: start.title.clone(),
        author: start.author.clone().unwrap_or_else(|| caller.clone()),
        caller,
        approval: run.approval.clone(),
        organization_id: start.organization_id.clone().unwrap_or_default(),
        operation: write.operation,
        path: shown_path(&request.path, &request.query, scrubber).0,
        method: request.method,
        is_unknown: stored.delivery == Delivery::Unknown,
        changes,
        rows,
        unrestorable: write.values.unrestorable,
    }
}
