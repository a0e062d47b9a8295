//! Words one row's change for a person.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;

use super::finding::FindingCode;
use super::prices::{decimals_of, has_more_decimals};
use super::rows::{Row, WHOLE_REQUEST};
use super::store_write::RowAction;

/// A longer value is shown around its first difference. The sheet has it whole.
pub(super) const MAX_VALUE_CHARS: usize = 60;
const CONTEXT_CHARS: usize = 15;
const MAX_NAME_CHARS: usize = 32;

/// A row's change for a table, with each value whole. Nothing is escaped.
#[derive(Debug)]
pub struct RowColumns {
    /// The field, or what happens to the thing.
    pub label: String,
    /// With its currency or unit.
    pub before: Option<String>,
    /// With its currency or unit.
    pub after: Option<String>,
    /// When a dated price holds.
    pub dates: Option<String>,
}

impl Row {
    /// The same words as [`Self::change_text`], in columns.
    pub fn columns(&self, zone: &TimeZone) -> RowColumns {
        let unit = self.unit_suffix();
        let whole = |value: &Value| match value {
            Value::String(text) if text.parse::<Timestamp>().is_err() => text.clone(),
            other => format!("{}{unit}", self.value_text(other, zone)),
        };
        let in_force = self.compared_with.map(|amount| format!("{} in force", whole(&amount.into())));
        let columns = RowColumns {
            label: self.label.clone(),
            before: self.before.as_ref().map(whole).or(in_force),
            after: self.after.as_ref().map(whole),
            dates: self.dates_text(zone),
        };
        let in_place_of_values = |label: String| RowColumns {
            label,
            before: None,
            after: Some(self.change_text(zone)),
            dates: None,
        };
        match self.action {
            RowAction::Add | RowAction::Remove => in_place_of_values("Membership".to_owned()),
            _ if self.hidden => in_place_of_values(columns.label),
            RowAction::Delete if self.currency.is_none() => {
                RowColumns { after: Some("is deleted".to_owned()), ..columns }
            }
            _ if self.field == WHOLE_REQUEST => RowColumns { label: "Whole request".to_owned(), ..columns },
            _ => columns,
        }
    }

    /// Such as `36.74 -> 0.37 USD`, or `Brand: "Acme" -> "Apex"`. It is not escaped.
    pub fn change_text(&self, zone: &TimeZone) -> String {
        let place = self.place.as_deref().unwrap_or("its list");
        match self.action {
            RowAction::Add => format!("is added to {place}"),
            RowAction::Remove => format!("is removed from {place}"),
            RowAction::Delete if self.currency.is_none() => "is deleted".to_owned(),
            _ if self.hidden => format!("{}: not shown, since policy does not allow reading it", self.label),
            _ if self.field == WHOLE_REQUEST => match &self.after {
                Some(body) => format!("is sent {}", shortened(&body.to_string(), 0, MAX_VALUE_CHARS)),
                None => "is sent with no values".to_owned(),
            },
            _ => self.values_text(zone),
        }
    }

    /// Its id, its name, its change, a percentage and the author's note, each perhaps empty. They are not escaped.
    pub(super) fn cells(&self, zone: &TimeZone) -> [String; 5] {
        let is_about_price =
            matches!(self.findings[..], [FindingCode::PriceHidden | FindingCode::PriceCurrency]);
        let (change, percent) = match &self.remark {
            Some(remark) if is_about_price => {
                (format!("{}, but {remark}", self.change_text(zone)), self.percent)
            }
            Some(remark) => (shortened(remark, 0, 3 * MAX_VALUE_CHARS), None),
            None => (self.change_text(zone), self.percent),
        };
        [
            shortened(&self.id, 0, MAX_VALUE_CHARS),
            shortened(self.name.as_deref().unwrap_or_default(), 0, MAX_NAME_CHARS),
            change,
            percent.filter(|percent| *percent != 0.0).map(percent_text).unwrap_or_default(),
            self.note.as_deref().map(|note| authors_words(note, MAX_NAME_CHARS)).unwrap_or_default(),
        ]
    }

    /// Its cells as one text.
    pub(super) fn line(&self, zone: &TimeZone) -> String {
        self.cells(zone).into_iter().filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join("   ")
    }

    fn values_text(&self, zone: &TimeZone) -> String {
        let [before, after] = self.sides(zone);
        let unit = self.unit_suffix();
        let mut text = match (before, after, self.compared_with) {
            (Some(before), Some(after), _) => format!("{before} -> {after}{unit}"),
            (None, Some(after), _) if !self.is_before_known => format!("(unknown) -> {after}{unit}"),
            (None, Some(after), Some(in_force)) => {
                format!("{} in force -> {after}{unit}", money(in_force, self.currency.as_deref()))
            }
            (None, Some(after), None) => format!("(none) -> {after}{unit}"),
            (Some(before), None, _) => format!("{before}{unit} -> (none)"),
            (None, None, _) => "(none)".to_owned(),
        };
        if self.label != "Price" {
            text = format!("{}: {text}", self.label);
        }
        text.extend(self.dates_text(zone).map(|dates| format!(" {dates}")));
        text
    }

    /// Its currency or unit after a space, or nothing.
    fn unit_suffix(&self) -> String {
        self.currency.as_deref().or(self.unit).map(|unit| format!(" {unit}")).unwrap_or_default()
    }

    /// When a dated price holds.
    fn dates_text(&self, zone: &TimeZone) -> Option<String> {
        let from = self.valid_from.map(|from| format!("from {}", time_text(from, zone)));
        let until = self.valid_to.map(|to| format!("until {}", time_text(to, zone)));
        let dates: Vec<_> = from.into_iter().chain(until).collect();
        (!dates.is_empty()).then(|| dates.join(" "))
    }

    fn sides(&self, zone: &TimeZone) -> [Option<String>; 2] {
        let texts =
            [&self.before, &self.after].map(|value| value.as_ref().map(|value| self.value_text(value, zone)));
        // Two long values that were cut at their start could look the same.
        let skipped = match &texts {
            [Some(before), Some(after)] if before.len().max(after.len()) > MAX_VALUE_CHARS => {
                let common = before.chars().zip(after.chars()).take_while(|(old, new)| old == new).count();
                common.saturating_sub(CONTEXT_CHARS)
            }
            _ => 0,
        };
        texts.map(|text| text.map(|text| shortened(&text, skipped, MAX_VALUE_CHARS)))
    }

    fn value_text(&self, value: &Value, zone: &TimeZone) -> String {
        match value {
            Value::Bool(true) => "yes".to_owned(),
            Value::Bool(false) => "no".to_owned(),
            Value::Number(number) if self.currency.is_some() => {
                money(number.as_f64().unwrap_or_default(), self.currency.as_deref())
            }
            Value::String(text) => match text.parse() {
                Ok(time) => time_text(time, zone),
                Err(_) => format!("\"{text}\""),
            },
            other => other.to_string(),
        }
    }
}

/// With its currency's decimals, or with all that it has if those are more.
pub(super) fn money(amount: f64, currency: Option<&str>) -> String {
    match currency.and_then(decimals_of) {
        Some(decimals) if !has_more_decimals(amount, decimals) => format!("{amount:.decimals$}"),
        _ => amount.to_string(),
    }
}

/// `-8%`, `+0.4%`. A cut that leaves something never reads -100%.
pub(super) fn percent_text(percent: f64) -> String {
    if percent.abs() < 1.0 || (-100.0 < percent && percent < -99.4) {
        format!("{:+.1}%", percent.max(-99.9))
    } else {
        format!("{percent:+.0}%")
    }
}

pub(super) fn time_text(time: Timestamp, zone: &TimeZone) -> String {
    time.to_zoned(zone.clone()).strftime("%Y-%m-%d %H:%M %Z").to_string()
}

/// At most `most` characters from the `skipped`th on, with a mark at each end that is cut.
pub(super) fn shortened(text: &str, skipped: usize, most: usize) -> String {
    let mut rest = text.chars().skip(skipped);
    let kept: String = rest.by_ref().take(most).collect();
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    format!("{}{kept}{}", mark(skipped > 0), mark(rest.next().is_some()))
}

/// In the quotes that mark what the author wrote, which the text itself can't close.
pub(super) fn authors_words(text: &str, most: usize) -> String {
    format!("“{}”", shortened(&text.replace(['“', '”'], "\""), 0, most))
}

/// `a`, `a and b`, `a, b and c`, or `a, b, c and 4 more`.
pub(super) fn joined(words: &[String], most: usize) -> String {
    match words {
        [] => String::new(),
        [only] => only.clone(),
        _ if words.len() > most => format!("{} and {} more", words[..most].join(", "), words.len() - most),
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}
