//! A plan as a table, with a row for each value that changes.

use jiff::Timestamp;
use scapi_protocol::Failure;
use serde::Serialize;
use serde_json::Value;

use super::finding::FindingCode;
use super::rows::{Row, resource_of};
use super::store_write::{RowAction, StoreWrite};
use super::{Review, checked};
use crate::plans::planned_write::PlannedWrite;
use crate::text::{cell, fitted};

/// One line of the review sheet. docs/review.md describes its columns.
#[derive(Serialize)]
pub struct SheetRow {
    pub(super) write: usize,
    pub(super) method: String,
    pub(super) resource: String,
    pub(super) field: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) before: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) after: Option<Value>,
    pub(super) policy: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) warnings: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) irreversible: Option<String>,
    pub(super) operation: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) check: Option<String>,
    pub(super) id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) place: Option<String>,
    pub(super) change: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) currency: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) percent: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) against: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) from: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) until: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) note: Option<String>,
}

impl SheetRow {
    /// In the order of a table for programs, which begins with the columns that have always been there.
    #[rustfmt::skip]
    pub const COLUMNS: [&str; 21] = [
        "write", "method", "resource", "field", "before", "after", "policy", "warnings", "irreversible", "operation",
        "check", "id", "name", "place", "change", "currency", "percent", "against", "from", "until", "note",
    ];

    fn new(row: Row, write: &PlannedWrite, check: Option<String>) -> Self {
        let change = match row.action {
            RowAction::Change => row.label,
            RowAction::Run => format!("Started {}", row.kind),
            RowAction::Add => format!("Added {}: {}", row.kind, row.label),
            RowAction::Remove => format!("Removed {}: {}", row.kind, row.label),
            RowAction::Create if row.currency.is_some() => format!("New {}", row.label.to_lowercase()),
            RowAction::Create => format!("New {}: {}", row.kind, row.label),
            RowAction::Delete => format!("Deleted {}: {}", row.kind, row.label),
        };
        let warnings = Some(write.warnings.join(" ")).filter(|warnings| !warnings.is_empty());
        Self {
            write: row.write,
            method: write.method.clone(),
            resource: resource_of(&write.path).to_owned(),
            field: row.field,
            before: row.before.map(cell),
            after: row.after.map(cell),
            policy: write.verdict.name(),
            warnings: warnings.map(fitted),
            irreversible: write.irreversible.clone(),
            operation: write.operation.clone(),
            check,
            id: fitted(row.id),
            name: row.name.map(fitted),
            place: row.place.map(fitted),
            change: change.trim_end_matches(": ").to_owned(),
            currency: row.currency.map(fitted),
            percent: row.percent.map(|percent| (percent * 10.0).round() / 10.0),
            against: row.compared_with,
            from: row.valid_from,
            until: row.valid_to,
            note: row.note.map(fitted),
        }
    }
}

impl Review {
    /// The rows of all writes, in the plan's order. Call [`Review::look_up_names`] first. The iterator blocks.
    pub fn sheet_rows(&self) -> impl Iterator<Item = Result<SheetRow, Failure>> + Send + use<> {
        self.sheet_rows_where(|_| true)
    }

    pub(super) fn sheet_rows_where<Test: Fn(usize) -> bool + Send>(
        &self,
        is_wanted: Test,
    ) -> impl Iterator<Item = Result<SheetRow, Failure>> + Send + use<Test> {
        let review = self.clone();
        self.file.writes_where(is_wanted).flat_map(move |write| {
            let write = match write {
                Ok(write) => write,
                Err(failure) => return vec![Err(failure)],
            };
            // One that can't be routed is among the obstacles instead.
            let Ok((intent, effect)) = checked(&review.context, &write) else { return Vec::new() };
            let planned = PlannedWrite::new(&review.context, &write, &intent, &effect);
            let sight = review.viewer.sight(&review.context, &intent, &effect);
            let rows = review.shown_rows(&StoreWrite::new(&write, &intent, &effect), sight);
            let check = review.check_text(write.number);
            rows.into_iter().map(|row| Ok(SheetRow::new(row, &planned, check.clone()))).collect()
        })
    }

    fn check_text(&self, write: usize) -> Option<String> {
        let words = self.checks_on(write).map(|finding| {
            let example = finding.examples.iter().find(|example| example.write == write);
            let remark =
                example.and_then(|example| Some(format!("{} {}", example.id, example.remark.as_ref()?)));
            remark.unwrap_or_else(|| brief(finding.code).to_owned())
        });
        Some(words.collect::<Vec<_>>().join("; ")).filter(|text| !text.is_empty()).map(fitted)
    }
}

fn brief(code: FindingCode) -> &'static str {
    match code {
        FindingCode::PriceZero => "Zero, negative or no number",
        FindingCode::PriceJump => "Halves or doubles",
        FindingCode::PriceOutlier => "Far from the rest",
        FindingCode::PriceCurrency => "Not its book's currency",
        FindingCode::PriceDecimals => "Too many decimals",
        FindingCode::PriceDropped => "No lasting price is left",
        FindingCode::PriceHidden => "Hidden by a dated price",
        FindingCode::DatesReversed => "Ends before it starts",
        FindingCode::DatesPast => "Over already",
        FindingCode::BrokenValue => "Looks broken",
        FindingCode::NotFound => "Names something that doesn't exist",
        FindingCode::Conflict => "Somebody else has changed it",
        FindingCode::TenantsDiffer => "Not as in the rehearsal",
        FindingCode::MostOfList => "Most of its list goes",
        other => other.as_str(),
    }
}
