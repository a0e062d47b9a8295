//! Turns a row of cells into a JSON object, by each column's type.

use std::io::Write;

use super::cell::{Cell, Kind, Row};
use super::dates;
use super::numbers::{self, Numbers};
use super::options::{Column, ColumnType, DateOrder, ReadOptions};
use super::problem::{Problem, Result, shown};
use crate::escape::{is_excel_error, is_shortened_number};

/// With the words that Excel itself writes in German, French, Spanish and Dutch.
const TRUE_WORDS: &[&str] = &["true", "yes", "y", "1", "wahr", "ja", "vrai", "oui", "verdadero", "waar"];
const FALSE_WORDS: &[&str] = &["false", "no", "n", "0", "falsch", "nein", "faux", "non", "falso", "onwaar"];

/// A column that was found in the file.
pub struct Field {
    pub index: usize,
    pub column: Column,
    /// What messages call it.
    label: String,
    /// Such as `"sku":`.
    key: String,
}

impl Field {
    pub fn new(index: usize, column: Column, label: String) -> Self {
        Self { index, key: key_of(&column.name), column, label }
    }
}

fn key_of(name: &str) -> String {
    format!("{}:", serde_json::Value::from(name))
}

pub struct Converter {
    pub fields: Vec<Field>,
    row_number_key: Option<String>,
    blank: Vec<String>,
    numbers: Numbers,
    date_order: Option<DateOrder>,
    allows_scientific: bool,
}

impl Converter {
    pub fn new(fields: Vec<Field>, options: &ReadOptions, favours_point: bool) -> Result<Self> {
        if let Some(field) =
            fields.iter().find(|field| Some(&field.column.name) == options.row_number.as_ref())
        {
            let what = "`rowNumber` has the name of this column.";
            return Err(Problem::new(what, "Give `rowNumber` another name.").in_column(&field.label));
        }
        Ok(Self {
            fields,
            row_number_key: options.row_number.as_deref().map(key_of),
            // An xlsx number has no text, and must not match an empty one.
            blank: options.blank.iter().filter(|text| !text.is_empty()).cloned().collect(),
            numbers: Numbers::new(options.decimal, favours_point),
            date_order: options.date_order,
            allows_scientific: options.scientific,
        })
    }

    /// Appends the row's object, unless all its fields are blank.
    pub fn write_object(&mut self, row: &Row, json: &mut Vec<u8>) -> Result<bool> {
        let (start, mut lacking) = (json.len(), None);
        for position in 0..self.fields.len() {
            let field = &self.fields[position];
            let (cell, column_type) = (row.get(field.index), field.column.r#type);
            if cell.kind == Kind::Blank || self.blank.iter().any(|text| text.eq_ignore_ascii_case(cell.text))
            {
                lacking = lacking.or(field.column.required.then_some(position));
                continue;
            }
            json.push(if json.len() == start { b'{' } else { b',' });
            json.extend_from_slice(field.key.as_bytes());
            self.write_value(cell, column_type, json)
                .map_err(|problem| problem.in_row(row.number).in_column(&self.fields[position].label))?;
        }
        if json.len() == start {
            return Ok(false);
        }
        if let Some(position) = lacking {
            let problem = Problem::new(
                "the cell is blank, and the column is `required`.",
                "Fill it in, or delete the row.",
            );
            return Err(problem.in_row(row.number).in_column(&self.fields[position].label));
        }
        if let Some(key) = &self.row_number_key {
            write!(json, ",{key}{}", row.number)?;
        }
        json.push(b'}');
        Ok(true)
    }

    fn write_value(&mut self, cell: Cell, column_type: ColumnType, json: &mut Vec<u8>) -> Result<()> {
        use ColumnType::{Any, Boolean, Date, Number, Text};
        let Cell { kind, text } = cell;
        let is_typed = kind == Kind::Text;
        if kind == Kind::Error || is_typed && is_excel_error(text) {
            let hint = format!("Mend the formula. To leave such cells out, pass `blank: [{}]`.", shown(text));
            return Err(Problem::new(format!("{} is a formula's error.", shown(text)), hint));
        }
        if is_typed && !self.allows_scientific && is_shortened_number(text) {
            return Err(Problem::new(
                format!(
                    "{} is a long number that Excel has shortened, so its last digits are lost.",
                    shown(text)
                ),
                "Format the column as Text, enter the values again and save it. If the value is meant so, pass `scientific: true`.",
            ));
        }
        match (column_type, kind) {
            (_, Kind::Null) => json.extend_from_slice(b"null"),
            (Any | Boolean, Kind::Boolean) | (Any, Kind::JsonTree) => json.extend_from_slice(text.as_bytes()),
            (Any | Number, Kind::JsonNumber) => {
                numbers::check_precision(text)?;
                json.extend_from_slice(text.as_bytes());
            }
            // A format such as `0000` makes an id of a number.
            (Number, Kind::Number { value, .. }) | (Any, Kind::Number { value, whole_digits: ..=1, .. }) => {
                write!(json, "{value}")?;
            }
            (Any | Text, Kind::Number { value, whole_digits, decimals }) => {
                write_string(
                    json,
                    &numbers::as_shown(value, whole_digits, decimals, self.allows_scientific)?,
                )?;
            }
            (Any | Text, _) => write_string(json, text)?,
            (Number, Kind::Text | Kind::ExactText) => self.numbers.write(text, json)?,
            (Number, _) => return Err(numbers::not_a_number(text)),
            (Boolean, _) => json.extend_from_slice(boolean(cell)?.as_bytes()),
            (Date, _) => write!(json, "\"{}\"", dates::parse(cell, self.date_order)?)?,
        }
        Ok(())
    }
}

fn write_string(json: &mut Vec<u8>, text: &str) -> std::io::Result<()> {
    Ok(serde_json::to_writer(json, text)?)
}

fn boolean(cell: Cell) -> Result<&'static str> {
    let text = cell.display();
    let is_among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text.trim()));
    match (is_among(TRUE_WORDS), is_among(FALSE_WORDS)) {
        (true, _) => Ok("true"),
        (_, true) => Ok("false"),
        _ => Err(Problem::new(
            format!("{} is neither true nor false.", shown(&text)),
            format!(
                "Write TRUE, FALSE, yes, no, 1 or 0. Or read the column as \"text\", or pass `blank: [{}]`.",
                shown(&text)
            ),
        )),
    }
}
