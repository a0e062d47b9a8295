//! A plan as a table to review, and an apply's outcomes as one to keep.

use scapi_engine::applies::Report;
use scapi_engine::plans::{Review, SheetRow, resource_of};
use scapi_engine::{Failure, PlannedWrite};
use serde::Serialize;

use crate::cli::context::Context;
use crate::cli::table::Destination;
use crate::cli::terminal;

#[derive(Serialize)]
struct OutcomeRow<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    write: Option<usize>,
    method: &'a str,
    resource: &'a str,
    outcome: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    operation: Option<&'a str>,
}

pub async fn write_review(
    review: &Review,
    destination: Destination,
    context: &Context,
) -> Result<(), Failure> {
    if let Some(path) = destination.workbook_path() {
        let zone = review.summary().zone(context.flags.time_zone.clone());
        return Destination::write_bytes(path, terminal::unless_stopped(review.workbook(&zone)).await?).await;
    }
    terminal::unless_stopped(review.look_up_names()).await?;
    let mut rows = review.sheet_rows();
    let written = destination.write(true, move |table| {
        table.columns(&SheetRow::COLUMNS)?;
        rows.try_for_each(|row| table.push(&row?))
    });
    written.await.map(drop)
}

pub async fn write_outcomes(
    writes: impl Iterator<Item = Result<PlannedWrite, Failure>> + Send + 'static,
    report: Report,
    destination: Destination,
) -> Result<(), Failure> {
    let written = destination.write(true, move |table| {
        table.columns(&["write", "method", "resource", "outcome", "reason", "operation"])?;
        let mut exceptions = report.exceptions.iter().peekable();
        for (shown, outcome) in writes.zip(&report.outcomes) {
            let write = shown?;
            let number = write.number;
            table.push(&OutcomeRow {
                write: Some(number),
                method: &write.method,
                resource: resource_of(&write.path),
                outcome: outcome.as_str(),
                reason: exceptions
                    .next_if(|exception| exception.number == number)
                    .map(|exception| &*exception.reason),
                operation: Some(&write.operation),
            })?;
        }
        report.not_restored.iter().try_for_each(|write| {
            table.push(&OutcomeRow {
                write: None,
                method: &write.method,
                resource: resource_of(&write.path),
                outcome: "notRestored",
                reason: Some(&write.reason),
                operation: None,
            })
        })
    });
    written.await.map(drop)
}
