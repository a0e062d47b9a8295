//! Reads a table: all of it once to check it, then again in batches.

use std::rc::Rc;

use scapi_protocol::Failure;

use super::delimited::Delimited;
use super::grid::{Grid, StrayCells};
use super::json_lines::JsonLines;
use super::options::ReadOptions;
use super::problem::{Problem, Result, shown};
use super::source::{Input, Objects, Opener};
use super::workbook::Sheet;
use crate::format::Format;

/// Small, so that V8 finds a batch dead when it next collects garbage, and its heap stays small.
const BATCH_BYTES: usize = 16 * 1024;
/// After the first row that is in doubt, this many more are named, so that one edit can mend them all.
const MAX_FURTHER_ROWS: usize = 10;

/// A table that has been checked from its first row to its last.
pub struct TableReader {
    /// What messages call it.
    name: String,
    objects: Box<dyn Objects>,
}

impl TableReader {
    /// Checks the whole file, which `open` gives from its start each time.
    pub fn new(
        name: &str,
        format: Format,
        options: &ReadOptions,
        open: impl Fn() -> Box<dyn Input> + 'static,
    ) -> std::result::Result<Self, Failure> {
        let mut name = name.to_owned();
        let objects = objects_of(&mut name, format, options, Rc::new(open));
        let mut reader = Self { objects: objects.map_err(|problem| problem.into_failure(&name))?, name };
        reader.check().map(|()| reader)
    }

    fn check(&mut self) -> std::result::Result<(), Failure> {
        let (mut json, mut first, mut further) = (Vec::new(), None::<Problem>, Vec::new());
        while further.len() < MAX_FURTHER_ROWS {
            json.clear();
            match self.objects.next(&mut json) {
                Ok(true) => {}
                Ok(false) => break,
                // Only a problem with one cell leaves the rows after it readable.
                Err(problem) if problem.column.is_none() => {
                    first.get_or_insert(problem);
                    break;
                }
                Err(problem) if first.is_some() => further.extend(problem.row.map(|row| row.to_string())),
                Err(problem) => first = Some(problem),
            }
        }
        let Some(problem) = first.or_else(|| self.objects.end_check().err()) else { return Ok(()) };
        let mut failure = problem.into_failure(&self.name);
        if !further.is_empty() {
            let more = if further.len() == MAX_FURTHER_ROWS { ", and perhaps more" } else { "" };
            failure.message += &format!(" Other rows in doubt: {}{more}.", further.join(", "));
        }
        Err(failure)
    }

    /// The next rows, as a JSON array. It is empty at the end.
    pub fn next_batch(&mut self) -> std::result::Result<Vec<u8>, Failure> {
        let mut json = Vec::with_capacity(2 * BATCH_BYTES);
        json.push(b'[');
        while json.len() < BATCH_BYTES
            && self.objects.next(&mut json).map_err(|it| it.into_failure(&self.name))?
        {
            json.push(b',');
        }
        json.pop_if(|last| *last == b',');
        json.push(b']');
        Ok(json)
    }
}

/// Adds the sheet to `name`, once one is chosen.
fn objects_of(
    name: &mut String,
    format: Format,
    options: &ReadOptions,
    open: Opener,
) -> Result<Box<dyn Objects>> {
    Ok(match format {
        Format::JsonLines => Box::new(JsonLines::new(open, options)?),
        Format::Xlsx => {
            let sheet = Sheet::choose(&open, options)?;
            *name += &format!(", sheet {}", shown(&sheet.name));
            Box::new(Grid::new(Box::new(sheet), options, false, StrayCells::Nowhere)?)
        }
        Format::Csv | Format::Tsv | Format::Text => {
            let rows = Delimited::detect(&open, options, if format == Format::Csv { b',' } else { b'\t' })?;
            let favours_point = rows.favours_point();
            Box::new(Grid::new(Box::new(rows), options, favours_point, StrayCells::PastTheHeader)?)
        }
    })
}
