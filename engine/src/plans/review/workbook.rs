//! The review as an Excel workbook: a cover, and then every change, problems first.

use std::collections::BTreeSet;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use rust_xlsxwriter::{Color, Format, FormatAlign, FormatBorder, Workbook, Worksheet, XlsxError};
use scapi_protocol::{Code, Failure};
use serde_json::Value;

use super::Review;
use super::finding::Level;
use super::first_screen::{by_reason, text_of};
use super::prices::{decimals_of, has_more_decimals};
use super::row_text::{authors_words, time_text};
use super::sheet_rows::SheetRow;
use crate::background::blocking;
use crate::plans::summary::Summary;
use crate::text::fitted;

/// Each with its width. Those after `write` are for programs, and are not printed.
#[rustfmt::skip]
const COLUMNS: [(&str, u16); 21] = [
    ("check", 30), ("id", 16), ("name", 26), ("place", 17), ("change", 22), ("before", 21), ("after", 21),
    ("currency", 11), ("percent", 11), ("against", 11), ("from", 21), ("until", 21), ("note", 12), ("write", 8),
    ("method", 10), ("resource", 50), ("field", 36), ("policy", 9), ("warnings", 40), ("irreversible", 40), ("operation", 44),
];
const LAST_PRINTED_COLUMN: u16 = 13;
/// Their headings stand over their numbers.
const NUMBER_COLUMNS: [&str; 5] = ["before", "after", "percent", "against", "write"];
/// A longer text is in its cell whole, and shows when that is chosen.
const MAX_LINES: usize = 6;
const COVER_WIDTHS: [u16; 2] = [20, 100];
const LINE_HEIGHT: f64 = 15.0;
const DAY_ZERO: DateTime = DateTime::constant(1899, 12, 30, 0, 0, 0, 0);
const DARK: Color = Color::RGB(0x1F_2937);
const GREY: Color = Color::RGB(0xD1_D5DB);
const RED: Color = Color::RGB(0xB9_1C1C);
const PALE_RED: Color = Color::RGB(0xFD_E2E1);

impl Review {
    /// The bytes of an xlsx file, with its times in that zone.
    pub async fn workbook(&self, zone: &TimeZone) -> Result<Vec<u8>, Failure> {
        self.look_up_names().await?;
        let (review, zone) = (self.clone(), zone.clone());
        blocking(move || {
            let mut workbook = Workbook::new();
            write_cover(workbook.add_worksheet(), &review, &zone).map_err(not_written)?;
            review
                .write_changes(workbook.add_worksheet_with_constant_memory().map_err(not_written)?, &zone)?;
            workbook.save_to_buffer().map_err(not_written)
        })
        .await
    }

    fn write_changes(&self, sheet: &mut Worksheet, zone: &TimeZone) -> Result<(), Failure> {
        let checks = self.summary.findings.iter().filter(|finding| finding.level == Level::Check);
        let flagged: BTreeSet<usize> = checks.clone().flat_map(|finding| &finding.writes).copied().collect();
        // In a cut of 60% every row is flagged, so the worst come before those.
        let worst: BTreeSet<usize> =
            checks.flat_map(|finding| &finding.examples).map(|row| row.write).collect();
        let rank_of =
            |write: usize| usize::from(!worst.contains(&write)) + usize::from(!flagged.contains(&write));
        write_headings(sheet).map_err(not_written)?;
        let mut last_row = 0;
        for rank in 0..3 {
            for row in self.sheet_rows_where(|write| rank_of(write) == rank) {
                last_row += 1;
                write_row(sheet, last_row, row?, zone).map_err(not_written)?;
            }
        }
        let last_column = COLUMNS.len() as u16 - 1;
        sheet.autofilter(0, 0, last_row, last_column).map_err(not_written)?;
        sheet.set_print_area(0, 0, last_row, LAST_PRINTED_COLUMN).map_err(not_written)?;
        Ok(())
    }
}

fn not_written(error: XlsxError) -> Failure {
    Failure::new(Code::StorageFailed, format!("The review sheet could not be written: {error}"))
        .with_hint("A workbook holds about a million rows. A .csv file has no such limit.")
}

fn write_cover(sheet: &mut Worksheet, review: &Review, zone: &TimeZone) -> Result<(), XlsxError> {
    let summary = review.summary();
    sheet.set_name("Review")?.set_screen_gridlines(false).set_landscape().set_print_fit_to_pages(1, 0);
    for (column, width) in (0..).zip(COVER_WIDTHS) {
        sheet.set_column_width(column, width)?;
    }
    let title =
        summary.title.as_deref().map_or("Review of a plan".to_owned(), |title| authors_words(title, 200));
    sheet.write_string_with_format(
        0,
        0,
        title,
        &Format::new().set_bold().set_font_size(18).set_font_color(DARK),
    )?;
    sheet.set_row_height(0, 30)?;
    let mut row = 1;
    for CoverPart { label, lines, is_alarming } in cover_parts(review.id(), summary, zone) {
        let mut format = Format::new().set_text_wrap().set_align(FormatAlign::Top);
        if is_alarming {
            format = format.set_background_color(PALE_RED);
        }
        let label_format = format.clone().set_bold().set_font_color(if is_alarming { RED } else { DARK });
        row += u32::from(!lines.is_empty());
        for (index, line) in lines.into_iter().enumerate() {
            sheet
                .set_row_height(row, lines_of(&line, COVER_WIDTHS[1]).min(MAX_LINES) as f64 * LINE_HEIGHT)?;
            sheet.write_string_with_format(row, 0, if index == 0 { label } else { "" }, &label_format)?;
            sheet.write_string_with_format(row, 1, fitted(line), &format)?;
            row += 1;
        }
    }
    Ok(())
}

struct CoverPart {
    label: &'static str,
    lines: Vec<String>,
    is_alarming: bool,
}

fn cover_parts(id: &str, summary: &Summary, zone: &TimeZone) -> Vec<CoverPart> {
    let calm = |label, lines| CoverPart { label, lines, is_alarming: false };
    let alarming = |label, lines| CoverPart { label, lines, is_alarming: true };
    let findings = |level: Level| {
        let mut lines = Vec::new();
        for finding in summary.findings.iter().filter(|finding| finding.level == level) {
            lines.push(format!("{} [{}]", text_of(finding, 1000), finding.code));
            lines.extend(finding.examples.iter().map(|example| format!("      {}", example.line(zone))));
        }
        lines
    };
    let tenant = format!(
        "{}{} ({})",
        if summary.production { "PRODUCTION  " } else { "" },
        summary.organization_id,
        summary.origin
    );
    let when = summary.planned_at.map(|at| format!(" on {}", time_text(at, zone))).unwrap_or_default();
    let sources: Vec<_> = summary.sources.iter().map(|source| source.name.as_str()).collect();
    let from = if sources.is_empty() { String::new() } else { format!(", from {}", sources.join(", ")) };
    let mut plan = vec![
        id.to_owned(),
        format!("By {}{when}{from}. Words in “quotes”, and notes, are the author's.", summary.author),
    ];
    plan.extend(summary.undoes.map(|run| format!("It undoes run {run}.")));
    let totals = format!(
        "Writes: {}. Creating: {}. Deleting: {}. Changing nothing: {}. The sheet Changes lists each value.",
        summary.writes, summary.creates, summary.deletes, summary.unchanged
    );
    let (destroying, doubtful): (Vec<_>, Vec<_>) =
        summary.irreversible.iter().partition(|write| write.destroys);
    vec![
        CoverPart { label: "Tenant", lines: vec![tenant], is_alarming: summary.production },
        calm("Plan", plan),
        calm("What it does", summary.headlines.iter().cloned().chain([totals]).collect()),
        alarming("Can't be applied", summary.obstacles.iter().map(ToString::to_string).collect()),
        alarming("Blocked", summary.blocked.iter().map(ToString::to_string).collect()),
        alarming("Check first", findings(Level::Check)),
        alarming("Can't be undone", by_reason(&destroying).collect()),
        alarming("Not restored", by_reason(&summary.not_restored.iter().collect::<Vec<_>>()).collect()),
        calm("Warnings", summary.warnings.iter().map(ToString::to_string).collect()),
        calm("Notes", findings(Level::Note).into_iter().chain(by_reason(&doubtful)).collect()),
    ]
}

fn write_headings(sheet: &mut Worksheet) -> Result<(), XlsxError> {
    sheet.set_name("Changes")?.set_freeze_panes(1, 0)?.set_repeat_rows(0, 0)?;
    sheet.set_landscape().set_print_fit_to_pages(1, 0).set_footer("&CPage &P of &N");
    sheet.set_margins(0.4, 0.4, 0.5, 0.6, 0.3, 0.3);
    let format = Format::new().set_bold().set_font_color(Color::White).set_background_color(DARK);
    for (column, (heading, width)) in (0..).zip(COLUMNS) {
        // The indent leaves room for the filter's button.
        let is_numbers = NUMBER_COLUMNS.contains(&heading);
        let format = if is_numbers {
            format.clone().set_align(FormatAlign::Right).set_indent(2)
        } else {
            format.clone()
        };
        sheet.set_column_width(column, width)?.write_string_with_format(0, column, heading, &format)?;
    }
    Ok(())
}

/// About how many lines a wrapped text takes. Not every program fits a row to its text by itself.
fn lines_of(text: &str, width: u16) -> usize {
    text.chars().count().div_ceil(usize::from(width)).max(1)
}

enum Cell {
    Blank,
    Text(String),
    /// With its number format.
    Number(f64, String),
    Boolean(bool),
}

fn write_row(sheet: &mut Worksheet, index: u32, row: SheetRow, zone: &TimeZone) -> Result<(), XlsxError> {
    let mut format = Format::new()
        .set_align(FormatAlign::Top)
        .set_border_bottom(FormatBorder::Thin)
        .set_border_bottom_color(GREY);
    if row.check.is_some() {
        format = format.set_background_color(PALE_RED);
    }
    let cells = cells_of(row, zone);
    let printed = cells.iter().zip(COLUMNS).take(usize::from(LAST_PRINTED_COLUMN) + 1);
    let lines = printed.map(|(cell, (_, width))| match cell {
        Cell::Text(text) => lines_of(text, width),
        _ => 1,
    });
    sheet.set_row_height(index, lines.max().unwrap_or(1).min(MAX_LINES) as f64 * LINE_HEIGHT)?;
    for (column, cell) in (0..).zip(cells) {
        let format = format.clone();
        match cell {
            Cell::Blank => sheet.write_blank(index, column, &format),
            // In the Text format, `0042` and `=1+1` stay text even when somebody edits the cell.
            Cell::Text(text) if column <= LAST_PRINTED_COLUMN => sheet.write_string_with_format(
                index,
                column,
                text,
                &format.set_num_format("@").set_text_wrap(),
            ),
            Cell::Text(text) => {
                sheet.write_string_with_format(index, column, text, &format.set_num_format("@"))
            }
            Cell::Number(number, code) => {
                sheet.write_number_with_format(index, column, number, &format.set_num_format(code))
            }
            Cell::Boolean(value) => sheet.write_boolean_with_format(
                index,
                column,
                value,
                &format.set_num_format(r#""yes"_);;"no"_)"#),
            ),
        }?;
    }
    Ok(())
}

/// In the order of `COLUMNS`.
fn cells_of(row: SheetRow, zone: &TimeZone) -> [Cell; 21] {
    let text = |text: Option<String>| text.map_or(Cell::Blank, Cell::Text);
    let decimals = row.currency.as_deref().and_then(decimals_of);
    let time = |time: Option<Timestamp>| time.map_or(Cell::Blank, |time| time_cell(time, zone));
    [
        text(row.check),
        Cell::Text(row.id),
        text(row.name),
        text(row.place),
        Cell::Text(row.change),
        value_cell(row.before, decimals, zone),
        value_cell(row.after, decimals, zone),
        text(row.currency),
        row.percent.map_or(Cell::Blank, |percent| Cell::Number(percent, r#"+0.0"%"_);-0.0"%"_)"#.to_owned())),
        value_cell(row.against.map(Value::from), decimals, zone),
        time(row.from),
        time(row.until),
        text(row.note),
        Cell::Number(row.write as f64, "0_)".to_owned()),
        Cell::Text(row.method),
        Cell::Text(row.resource),
        Cell::Text(row.field),
        Cell::Text(row.policy.to_owned()),
        text(row.warnings),
        text(row.irreversible),
        Cell::Text(row.operation),
    ]
}

fn value_cell(value: Option<Value>, decimals: Option<usize>, zone: &TimeZone) -> Cell {
    match value {
        None | Some(Value::Null) => Cell::Blank,
        Some(Value::Bool(value)) => Cell::Boolean(value),
        Some(Value::String(text)) => match text.parse() {
            Ok(time) => Cell::Text(time_text(time, zone)),
            Err(_) => Cell::Text(text),
        },
        Some(other) => match (other.as_f64().filter(|number| number.abs() < 1e15), decimals) {
            // A format must not round away the decimals that make a price wrong.
            (Some(price), Some(decimals)) if !has_more_decimals(price, decimals) => {
                Cell::Number(price, format!("#,##{:.decimals$}_)", 0.0))
            }
            (Some(number), _) => Cell::Number(number, "General_)".to_owned()),
            (None, _) => Cell::Text(other.to_string()),
        },
    }
}

fn time_cell(time: Timestamp, zone: &TimeZone) -> Cell {
    let local = time.to_zoned(zone.clone());
    if local.year() <= 1900 {
        return Cell::Text(time_text(time, zone));
    }
    let days = local.datetime().duration_since(DAY_ZERO).as_secs_f64() / 86_400.0;
    Cell::Number(days, format!("yyyy-mm-dd hh:mm \"{}\"", local.strftime("%Z")))
}
