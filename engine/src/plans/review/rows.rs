//! A write as rows: one for each value that it changes, in the store's words.

use jiff::Timestamp;
use scapi_spec::behaviour::Kind;
use serde::Serialize;
use serde_json::Value;

use super::finding::FindingCode;
use super::prices::PriceChange;
use super::store_facts::{StoreFacts, name_in};
use super::store_write::{RowAction, StoreWrite, member_names, rest_after};
use super::subject::{PRICE_BOOK, Subject};
use crate::secrets::{Scrubber, named};
use crate::writes::field_change::{FieldChange, redact_passwords};

/// The field of a row that stands for a write whose values can't be told apart.
pub(super) const WHOLE_REQUEST: &str = "(whole request)";
/// `/family/name/v1/organizations/ID/` begins every path, and would push the rest out of sight.
const SHARED_SEGMENTS: usize = 6;
const PERCENT: &str = "percent";

/// One changed value. Every write that does something has at least one.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Row {
    /// The number of its write.
    pub write: usize,
    /// The kind of thing, such as `price`. It is `request` where we have no word.
    pub kind: String,
    /// The thing's id as it was typed, or else the request's path.
    pub id: String,
    /// The thing's name, if it is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The price book, list, category or site that the thing is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    /// What the write does to the thing.
    pub action: RowAction,
    /// The field as the API has it, dotted.
    pub field: String,
    /// The field as a person knows it, such as `Name (de-DE)`.
    pub label: String,
    /// `None` if it had no value, or that is not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Value>,
    /// `None` if the write removes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
    /// For a new price, the one in force.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compared_with: Option<f64>,
    /// How far a price moves: -10 is a cut of a tenth.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub percent: Option<f64>,
    /// A price's currency.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub currency: Option<String>,
    /// What another number counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<&'static str>,
    /// When a dated price starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valid_from: Option<Timestamp>,
    /// When it ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valid_to: Option<Timestamp>,
    /// The author's own words on the write.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The checks that its write draws.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<FindingCode>,
    /// In a finding's example: what is wrong, as the rest of a sentence about `id`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remark: Option<String>,
    /// Whether its values are left out, because policy does not let the caller read them.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
    #[serde(skip)]
    pub(super) is_secret: bool,
    /// Whether a `before` of `None` means that there was no value.
    #[serde(skip)]
    pub(super) is_before_known: bool,
}

/// The rows of its prices, then those of its other fields, then those of its members. They still hold secrets.
pub(super) fn rows_of(write: &StoreWrite, facts: &StoreFacts) -> Vec<Row> {
    let blank = blank_row(write, facts);
    let mut rows = Vec::new();
    rows.extend(write.prices.changes().into_iter().map(|change| price_row(&blank, write, change, facts)));
    rows.extend(write.changes.iter().map(|change| field_row(&blank, write.kind(), change)));
    rows.extend(write.members.iter().map(|member| Row {
        id: member.clone(),
        field: member.clone(),
        label: "In the list".to_owned(),
        before: write.before.as_ref().and_then(|before| before.get(member)).cloned(),
        after: Some((write.action == RowAction::Add).into()),
        ..blank.clone()
    }));
    if rows.is_empty() && write.action == RowAction::Add && !write.is_unchanged && write.kind().is_some() {
        rows.push(Row { after: Some(true.into()), ..blank });
    } else if rows.is_empty() && !write.is_unchanged {
        let mut body = write.request.body.clone();
        body.iter_mut().for_each(|body| drop(redact_passwords(body, write.before.as_ref())));
        rows.push(Row { after: body, ..blank });
    }
    rows
}

/// A row that stands for the whole write.
pub(super) fn blank_row(write: &StoreWrite, facts: &StoreFacts) -> Row {
    let subject = write.subject.as_ref();
    let own_name = || {
        let kind = write.kind()?;
        let state = if write.action == RowAction::Create { &write.after } else { &write.before };
        name_in(kind, state.as_ref()?)
    };
    let known_name = subject.and_then(Subject::named_thing).and_then(|thing| facts.name_of(&thing));
    Row {
        write: write.number,
        kind: write.kind().map_or("request", |kind| kind.one).to_owned(),
        id: subject
            .and_then(|subject| subject.id.clone())
            .unwrap_or_else(|| resource_of(&write.request.path).to_owned()),
        name: known_name.or_else(own_name),
        place: subject.and_then(|subject| subject.list.place()).map(str::to_owned),
        action: write.action,
        field: WHOLE_REQUEST.to_owned(),
        label: String::new(),
        before: None,
        after: None,
        compared_with: None,
        percent: None,
        currency: None,
        unit: None,
        valid_from: None,
        valid_to: None,
        note: write.note.clone(),
        findings: Vec::new(),
        remark: None,
        hidden: false,
        is_secret: false,
        is_before_known: write.exists.is_some(),
    }
}

fn price_row(blank: &Row, write: &StoreWrite, change: PriceChange<'_>, facts: &StoreFacts) -> Row {
    let Some(tier) = change.after.or(change.before) else { return blank.clone() };
    let book = write.subject.as_ref().and_then(|subject| subject.id_of(PRICE_BOOK)).unwrap_or_default();
    let replaced =
        write.prices.replaced_amount(change, facts.now).or_else(|| facts.price_in_force(book, &blank.id));
    let amount = change.after.and_then(|tier| tier.amount());
    let percent = amount.zip(replaced.filter(|replaced| *replaced > 0.0));
    let noun = if tier.is_percentage { "Percentage" } else { "Price" };
    let currency = tier.currency.clone().or_else(|| facts.book(book).and_then(|book| book.currency.clone()));
    Row {
        field: tier.field.clone(),
        label: if tier.quantity == 1 {
            noun.to_owned()
        } else {
            format!("{noun} from {} units", tier.quantity)
        },
        before: change.before.map(|tier| tier.value.clone()),
        after: change.after.map(|tier| tier.value.clone()),
        compared_with: replaced.filter(|_| change.before.is_none()),
        // Rounded, so that half of 36.74 is -50 and not -49.99999999999999.
        percent: percent.map(|(amount, replaced)| ((amount / replaced - 1.0) * 1e6).round() / 1e4),
        currency: currency.filter(|_| !tier.is_percentage),
        unit: tier.is_percentage.then_some(PERCENT),
        valid_from: tier.from,
        valid_to: tier.to,
        ..blank.clone()
    }
}

fn field_row(blank: &Row, kind: Option<&'static Kind>, change: &FieldChange) -> Row {
    let unit = kind.and_then(|kind| kind.units.iter().find(|(field, _)| *field == change.field));
    Row {
        field: change.field.clone(),
        label: label_of(kind, &change.field),
        before: change.before.clone(),
        after: change.after.clone(),
        unit: unit.map(|(_, unit)| *unit),
        is_secret: member_names(change).any(named::is_sensitive),
        ..blank.clone()
    }
}

/// `name.de-DE` reads "Name (de-DE)", and `onlineFlag.default` "Online".
pub(super) fn label_of(kind: Option<&Kind>, field: &str) -> String {
    let mut labels = kind.into_iter().flat_map(|kind| &kind.labels);
    let listed = labels.find_map(|(start, label)| Some(((*label).to_owned(), rest_after(field, start)?)));
    let (label, rest) = listed.unwrap_or_else(|| {
        let (first, rest) = field.split_once('.').unwrap_or((field, ""));
        (in_words(first), rest)
    });
    let details: Vec<_> = rest
        .split('.')
        .map(|detail| detail.strip_prefix("default@").unwrap_or(detail))
        .filter(|detail| !matches!(*detail, "" | "default" | "source"))
        .collect();
    if details.is_empty() { label } else { format!("{label} ({})", details.join(", ")) }
}

/// `pageTitle` and `c_pageTitle` read "Page title".
fn in_words(name: &str) -> String {
    let mut words = String::new();
    let mut follows_lowercase = false;
    for letter in name.strip_prefix("c_").unwrap_or(name).chars() {
        if words.is_empty() {
            words.extend(letter.to_uppercase());
        } else if letter.is_uppercase() && follows_lowercase {
            words.push(' ');
            words.extend(letter.to_lowercase());
        } else {
            words.push(letter);
        }
        follows_lowercase = letter.is_lowercase();
    }
    words
}

/// A path without the part that all paths of its API share.
pub fn resource_of(path: &str) -> &str {
    let is_usual = path.split('/').nth(SHARED_SEGMENTS - 2) == Some("organizations");
    path.splitn(SHARED_SEGMENTS + 1, '/').nth(SHARED_SEGMENTS).filter(|_| is_usual).unwrap_or(path)
}

impl Row {
    pub(super) fn is_price(&self) -> bool {
        self.currency.is_some() || self.unit == Some(PERCENT)
    }

    pub(super) fn is_dated(&self) -> bool {
        self.valid_from.or(self.valid_to).is_some()
    }

    pub(super) fn redact(&mut self, scrubber: &Scrubber) {
        for value in self.before.iter_mut().chain(&mut self.after) {
            named::json_under(value, self.is_secret, scrubber);
        }
        let optional =
            [&mut self.name, &mut self.place, &mut self.currency, &mut self.note, &mut self.remark];
        for text in
            [&mut self.id, &mut self.field, &mut self.label].into_iter().chain(optional.into_iter().flatten())
        {
            *text = named::text(text, scrubber);
        }
    }

    pub(super) fn hide_stored_values(&mut self) {
        self.name = None;
        self.before = None;
        self.is_before_known = false;
        self.compared_with = None;
        self.percent = None;
        self.remark = None;
        self.hidden = self.after.is_none();
    }

    pub(super) fn hide_values(&mut self) {
        self.after = None;
        self.valid_from = None;
        self.valid_to = None;
        self.note = None;
        self.hide_stored_values();
    }
}
