//! The rows of one sheet of an xlsx file.

use std::io::Read;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Style, Xlsx, XlsxCellReader};
use self_cell::{MutBorrow, self_cell};

use super::cell::{Kind, Row, letter_of};
use super::header;
use super::options::ReadOptions;
use super::problem::{Problem, Result, listed, shown};
use super::source::{Input, MAX_COLUMNS, Opener, Rows};
use crate::escape::EXACT_TEXT_FORMAT;

const MIB: u64 = 1024 * 1024;
/// A million rows of forty columns.
const MAX_UNPACKED_BYTES: u64 = 2048 * MIB;
/// For each part that is held in memory, such as the shared strings. Sheets stream.
const MAX_HELD_PART_BYTES: u64 = 128 * MIB;
/// Real sheets unpack to about ten times their size. A small file may have any ratio.
const MAX_RATIO: u64 = 100;
const SMALL_BYTES: u64 = 16 * MIB;
const MAX_PARTS: usize = 10_000;
const MAX_ROWS: u32 = 1_048_576;
const SAVE_HINT: &str = "Open it in Excel, and save it as .xlsx without a password.";

type Workbook = Xlsx<Box<dyn Input>>;
type CellReader<'a> = XlsxCellReader<'a, Box<dyn Input>>;

self_cell!(
    struct OpenSheet {
        owner: MutBorrow<Workbook>,
        #[not_covariant]
        dependent: CellReader,
    }
);

/// What a cell's number format says about its value.
#[derive(Clone, Copy, Default)]
struct Look {
    whole_digits: u8,
    decimals: u8,
    is_exact_text: bool,
    is_utc: bool,
    has_milliseconds: bool,
}

pub struct Sheet {
    pub name: String,
    /// Absent only after a failure.
    cells: Option<OpenSheet>,
    looks: Vec<Look>,
    /// The row that is being filled. Only a cell of the next one shows that it is complete.
    pending: Row,
    header_row: u64,
    is_at_end: bool,
    has_empty_cell: bool,
}

impl Sheet {
    /// The sheet that `options` names, or else the only visible one that holds the table.
    pub fn choose(open: &Opener, options: &ReadOptions) -> Result<Self> {
        check_sizes(open())?;
        let workbook = Workbook::new(open()).map_err(damaged)?;
        let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let all = listed(sheets.clone().map(|sheet| sheet.name.as_str()));
        let is_candidate = |sheet: &&calamine::Sheet| match &options.sheet {
            Some(name) => sheet.name.trim().to_lowercase() == name.trim().to_lowercase(),
            None => sheet.visible == SheetVisible::Visible,
        };
        let candidates: Vec<_> = sheets.filter(is_candidate).map(|sheet| sheet.name.clone()).collect();
        let hint = "Name one with `sheet`.";
        let Some(first) = candidates.first() else {
            let wanted = options.sheet.as_deref().map_or("that is visible".to_owned(), shown);
            return Err(Problem::new(format!("it has no sheet {wanted}. It has {all}."), hint));
        };
        let mut sheet = Self::open(workbook, first)?;
        if candidates.len() == 1 {
            return Ok(sheet);
        }
        let mut fitting = Vec::new();
        for name in &candidates {
            sheet = Self::open(sheet.close()?, name)?;
            let sample = sheet.sample(options.header_row)?;
            let matches = header::fit(&sample, options).0;
            fitting.extend((!sample.is_empty()).then_some((matches, name.as_str())));
        }
        let most = fitting.iter().map(|(matches, _)| *matches).max();
        let best: Vec<_> =
            fitting.iter().filter(|(matches, _)| Some(*matches) == most).map(|it| it.1).collect();
        if best.len() > 1 {
            return Err(Problem::new(format!("it has several sheets: {}.", listed(best)), hint));
        }
        Self::open(sheet.close()?, best.first().copied().unwrap_or(first))
    }

    fn open(workbook: Workbook, name: &str) -> Result<Self> {
        let cells =
            OpenSheet::try_new(MutBorrow::new(workbook), |it| it.borrow_mut().worksheet_cells_reader(name));
        let cells = cells.map_err(damaged)?;
        Ok(Self {
            name: name.to_owned(),
            looks: cells.with_dependent(|_, cells| cells.styles().iter().map(look_of).collect()),
            cells: Some(cells),
            pending: Row::default(),
            header_row: 0,
            is_at_end: false,
            has_empty_cell: false,
        })
    }

    fn close(&mut self) -> Result<Workbook> {
        let cells = self.cells.take().ok_or_else(|| damaged("an earlier read failed"))?;
        Ok(cells.into_owner().into_inner())
    }
}

impl Rows for Sheet {
    fn next(&mut self, row: &mut Row) -> Result<bool> {
        let Self { cells: Some(cells), looks, pending, header_row, is_at_end, has_empty_cell, .. } = self
        else {
            return Ok(false);
        };
        cells.with_dependent_mut(|_, cells| {
            while !*is_at_end {
                let next = cells.next_cell_with_style_id().map_err(damaged)?;
                let (number, index) = next.as_ref().map_or((MAX_ROWS, 0), |(cell, _)| cell.get_position());
                *is_at_end = next.is_none();
                if !*is_at_end && (number >= MAX_ROWS || index as usize >= MAX_COLUMNS) {
                    return Err(Problem::over_limit(
                        "it has more rows or columns than Excel allows.",
                        SAVE_HINT,
                    ));
                }
                let (number, mut is_complete) = (u64::from(number) + 1, false);
                if number < pending.number {
                    return Err(damaged("its rows are out of order"));
                } else if number > pending.number {
                    is_complete = pending.number > *header_row && pending.filled().next().is_some();
                    std::mem::swap(row, pending);
                    pending.start(number);
                }
                if let Some((cell, style)) = next {
                    *has_empty_cell |= matches!(cell.get_value(), DataRef::Empty);
                    set_cell(
                        pending,
                        index as usize,
                        cell.get_value(),
                        looks.get(style).copied().unwrap_or_default(),
                    );
                }
                if is_complete {
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }

    fn rewind(&mut self, header_row: u64) -> Result<()> {
        *self = Self { header_row, ..Self::open(self.close()?, &self.name)? };
        Ok(())
    }

    /// Each check reads the sheet once more, so a sheet without blanks is spared them.
    fn check_blanks(&mut self, header_row: u64, columns: &[usize]) -> Result<()> {
        let mut workbook = self.close()?;
        let is_read =
            |row: u32, column: u32| u64::from(row) >= header_row && columns.contains(&(column as usize));
        let at = |problem: Problem, row: u32, column: u32| {
            Err(problem.in_row(u64::from(row) + 1).in_column(&letter_of(column as usize)))
        };
        for merged in workbook.merge_cells_by_sheet_name(&self.name).map_err(damaged)? {
            let (row, column) = merged.start;
            if merged.end.0 > row && is_read(row, column) {
                let what = "the cell is merged with those below, whose rows would lack its value.";
                return at(Problem::new(what, "Unmerge the cells, and fill in each row."), row, column);
            }
        }
        if self.has_empty_cell {
            let mut cells = workbook.worksheet_cells_reader(&self.name).map_err(damaged)?;
            while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
                let (row, column) = cell.pos;
                if cell.formula.is_some() && matches!(cell.value, DataRef::Empty) && is_read(row, column) {
                    let what = "the cell has a formula whose result was never saved.";
                    return at(Problem::new(what, "Open the file in Excel, and save it."), row, column);
                }
            }
        }
        *self = Self::open(workbook, &self.name)?;
        Ok(())
    }
}

fn set_cell(row: &mut Row, index: usize, value: &DataRef, look: Look) {
    let number = |value| Kind::Number { value, whole_digits: look.whole_digits, decimals: look.decimals };
    let mut set_text = |text: &str| {
        if look.is_exact_text && !text.is_empty() {
            row.set(index, Kind::ExactText, text)
        } else {
            row.set_typed(index, text)
        }
    };
    match value {
        DataRef::Empty => {}
        DataRef::String(text) => set_text(text),
        DataRef::SharedString(text) => set_text(text),
        DataRef::Int(value) => row.set(index, number(*value as f64), ""),
        DataRef::Float(value) if value.is_finite() => row.set(index, number(*value), ""),
        DataRef::Float(_) => row.set(index, Kind::Error, "#NUM!"),
        DataRef::Bool(value) => row.set(index, Kind::Boolean, if *value { "true" } else { "false" }),
        DataRef::DateTime(moment) if (0.0..3e6).contains(&moment.as_f64()) => {
            row.set(index, Kind::Moment, &iso_text(moment, look));
        }
        // What Excel shows for a date that it can't show.
        DataRef::DateTime(_) => row.set(index, Kind::Error, "########"),
        DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => row.set(index, Kind::Moment, text),
        DataRef::Error(error) => row.set(index, Kind::Error, &error.to_string()),
    }
}

fn iso_text(moment: &ExcelDateTime, look: Look) -> String {
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let fraction = if milli > 0 || look.has_milliseconds { format!(".{milli:03}") } else { String::new() };
    let (date, time) =
        (format!("{year:04}-{month:02}-{day:02}"), format!("{minute:02}:{second:02}{fraction}"));
    if moment.is_duration() || moment.as_f64() < 1.0 {
        format!("{:02}:{time}", moment.as_f64() as u32 * 24 + u32::from(hour))
    } else if look.is_utc {
        format!("{date}T{hour:02}:{time}Z")
    } else if (hour, minute, second, milli) == (0, 0, 0, 0) {
        date
    } else {
        format!("{date}T{hour:02}:{time}")
    }
}

fn look_of(style: &Style) -> Look {
    let code = style.number_format.as_ref().map_or("", |format| &format.format_code);
    // Only a format of zeros, such as `0000` or `0.00`, adds digits that belong to the value.
    let zeros = |part: &str| part.bytes().all(|byte| byte == b'0').then(|| part.len().min(30) as u8);
    // Its first section is for positive numbers. Quoted text and marks such as the hyphen of `00000\-0000` are no digits.
    let unquoted = code.split('"').step_by(2).collect::<String>();
    let digits = unquoted.split(';').next().unwrap_or_default().replace(['\\', '-', ' ', '(', ')'], "");
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let (whole_digits, decimals) = zeros(whole).zip(zeros(fraction)).unwrap_or_default();
    Look {
        whole_digits,
        decimals,
        is_exact_text: code == EXACT_TEXT_FORMAT,
        is_utc: code.contains("UTC"),
        has_milliseconds: code.contains("ss.000"),
    }
}

/// Refuses a zip bomb by the sizes that it declares. The zip reader holds each part to its declared size.
fn check_sizes(mut input: Box<dyn Input>) -> Result<()> {
    let mut start = Vec::new();
    input.by_ref().take(2).read_to_end(&mut start)?;
    if start != b"PK" {
        let what = "it is not an xlsx workbook. It may have a password, or be an old .xls or a text file.";
        return Err(Problem::new(what, SAVE_HINT));
    }
    let file_bytes = input.seek(std::io::SeekFrom::End(0))?;
    let mut archive = zip::ZipArchive::new(input).map_err(damaged)?;
    let too_large =
        |what: String| Err(Problem::over_limit(what, "Split it, or save the one sheet as CSV UTF-8."));
    if archive.len() > MAX_PARTS {
        return too_large(format!("it has over {MAX_PARTS} parts."));
    }
    let (limit, mut total) =
        (file_bytes.saturating_mul(MAX_RATIO).clamp(SMALL_BYTES, MAX_UNPACKED_BYTES), 0u64);
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).map_err(damaged)?;
        total = total.saturating_add(part.size());
        if total > limit {
            return too_large(format!(
                "its {file_bytes} bytes unpack to more than the limit of {} MiB.",
                limit / MIB
            ));
        }
        let name = part.name().map_err(damaged)?.to_lowercase();
        if part.size() > MAX_HELD_PART_BYTES && !name.contains("worksheets/sheet") {
            return too_large(format!(
                "its part {} is over the limit of {} MiB.",
                shown(&name),
                MAX_HELD_PART_BYTES / MIB
            ));
        }
    }
    Ok(())
}

fn damaged(error: impl std::fmt::Display) -> Problem {
    Problem::new(format!("it can't be read as a workbook: {error}."), SAVE_HINT)
}
