//! Makes the table of a plan, of a run's changes or of an apply's exceptions, and gives a page of it.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::tz::TimeZone;
use scapi_engine::history::{ChangeFilter, RunState, RunSummary};
use scapi_engine::plans::{Names, Review};
use scapi_engine::{Code, Failure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Visit;
use super::runs::outcome_label;
use crate::blocking::blocking;
use crate::page::open_tables::{OpenTable, RowSource};
use crate::page::table::{RowQuestion, RowView, Table, shown_text};

/// Names take one search for 200 products, and nobody should wait for hundreds of searches.
const MAX_WRITES_WITH_NAMES: usize = 5000;

#[derive(Deserialize)]
pub struct RowsRequest {
    #[serde(flatten)]
    source: RowSource,
    #[serde(flatten)]
    question: RowQuestion,
}

impl Visit {
    pub(super) async fn rows(&self, request: RowsRequest) -> Result<Value, Failure> {
        let table = match &request.source {
            RowSource::Plan(id) => self.plan_table(id).await?.table,
            RowSource::Run(id) | RowSource::ExceptionsOf(id) => self.run_table(id, &request.source).await?,
        };
        blocking(move || Ok(json!(table.page(&request.question)))).await
    }

    /// The review that the visitor has open. Only for showing: it may be some minutes old.
    pub(super) async fn open_plan(&self, plan_id: &str) -> Result<Review, Failure> {
        let review = self.plan_table(plan_id).await?.review;
        review.ok_or_else(|| Failure::new(Code::PlanNotFound, "That is not a plan."))
    }

    async fn plan_table(&self, plan_id: &str) -> Result<OpenTable, Failure> {
        // This fails if the visitor may no longer see the plan.
        let plan = self.standing_of(plan_id).await?.heading;
        match self.page.tables.find(&self.visitor.caller, &RowSource::Plan(plan.id.clone())) {
            Some(open) => Ok(open),
            None => self.keep_plan_table(&self.review_of(&plan).await?).await,
        }
    }

    pub(super) async fn keep_plan_table(&self, review: &Review) -> Result<OpenTable, Failure> {
        let summary = review.summary();
        let names = if summary.writes <= MAX_WRITES_WITH_NAMES { Names::LookedUp } else { Names::Known };
        let (mut batches, zone, mut rows) = (review.rows(0, names), summary.zone(None), Vec::new());
        while let Some(batch) = batches.next_batch().await? {
            rows.extend(batch.iter().map(|row| RowView::new(row, &zone)));
        }
        let open = OpenTable { table: Arc::new(Table::new(rows)), review: Some(review.clone()) };
        self.page.tables.keep(&self.visitor.caller, RowSource::Plan(review.id().to_owned()), open.clone());
        Ok(open)
    }

    async fn run_table(&self, run_id: &str, source: &RowSource) -> Result<Arc<Table>, Failure> {
        let run = self.run_named(run_id).await?;
        if let Some(open) = self.page.tables.find(&self.visitor.caller, source) {
            return Ok(open.table);
        }
        let is_over = run.state != RunState::Running;
        let rows = match source {
            RowSource::ExceptionsOf(_) => self.exception_rows(run).await?,
            _ => self.changed_rows(run).await?,
        };
        let table = Arc::new(Table::new(rows));
        if is_over {
            self.page.tables.keep(
                &self.visitor.caller,
                source.clone(),
                OpenTable { table: table.clone(), review: None },
            );
        }
        Ok(table)
    }

    async fn changed_rows(&self, run: RunSummary) -> Result<Vec<RowView>, Failure> {
        let organization_id = run.start.organization_id.as_deref().unwrap_or_default();
        let changes = self.page.changes_on(&self.visitor.caller, organization_id).await?;
        let mut filter = ChangeFilter::default();
        filter.run = Some(run.start.execution_id.to_string());
        filter.obeys_policy = true;
        filter.with_rows = true;
        blocking(move || {
            let mut rows = Vec::new();
            changes.visit_changes(&filter, |change| {
                rows.extend(change.rows.iter().map(|row| RowView::new(row, &TimeZone::UTC)));
                true
            })?;
            rows.sort_by_key(|row| row.write);
            Ok(rows)
        })
        .await
    }

    async fn exception_rows(&self, run: RunSummary) -> Result<Vec<RowView>, Failure> {
        let organization_id = run.start.organization_id.as_deref().unwrap_or_default();
        let changes = self.page.changes_on(&self.visitor.caller, organization_id).await?;
        let apply = blocking(move || changes.apply(run)).await?;
        let Some(report) = apply.and_then(|apply| apply.report) else { return Ok(Vec::new()) };
        let exceptions: HashMap<_, _> =
            report.exceptions.iter().map(|exception| (exception.number, exception)).collect();
        let planned = self.plan_table(&report.plan_id).await?.table;
        let with_reason = |row: &RowView| {
            let exception = exceptions.get(&row.write)?;
            let mut row = row.clone();
            row.group = outcome_label(exception.outcome).to_owned();
            let mut reasons = vec![exception.reason.clone()];
            reasons.extend(exception.conflict.iter().flat_map(|conflict| conflict.values_in_words()));
            row.remark = Some(format!("{}: {}", row.group, shown_text(&reasons.join(" "))));
            row.findings.clear();
            Some(row)
        };
        Ok(planned.rows.iter().filter_map(with_reason).collect())
    }
}
