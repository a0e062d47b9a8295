//! Values that can't reach a program as the tenant holds them, and must not be written back as they arrived.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use scapi_protocol::{Code, Failure};

use crate::json_text::{is_whole_64_bits, replace_scalars, visit_inexact_numbers};
use crate::secrets::{REDACTED, Scrubber};
use crate::text::cut;

/// What stands in a text for a scrubbed secret, and for a byte that is not in the declared encoding.
const MARKS: [&str; 2] = [REDACTED, "\u{fffd}"];
const MAX_REMEMBERED_NUMBERS: usize = 100_000;
const LISTED_FIELDS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cause {
    Scrubbed,
    Undecodable,
    /// JavaScript rounds it, though the parent can hold it.
    RoundedInProgram,
    Rounded,
}

/// The altered fields of one response, such as `data.c_trackingNumber`.
#[derive(Default)]
pub(crate) struct AlteredFields {
    fields: BTreeSet<(Cause, String)>,
    /// Each rounded number's field name, and the bits of what JavaScript makes of it.
    rounded: Vec<(String, u64)>,
}

impl AlteredFields {
    /// Scrubs a response's text, and finds all that was or will be altered in it.
    pub fn scrub(text: String, is_json: bool, had_bad_bytes: bool, scrubber: &Scrubber) -> (String, Self) {
        let mut altered = Self::default();
        if !is_json {
            let clean = scrubber.text(&text);
            let causes = [(Cause::Scrubbed, clean != text), (Cause::Undecodable, had_bad_bytes)];
            altered.fields.extend(
                causes.into_iter().filter(|(_, applies)| *applies).map(|(cause, _)| (cause, "data".into())),
            );
            return (clean, altered);
        }
        let (json, scrubbed) = scrubber.json(text);
        altered.fields.extend(scrubbed.into_iter().map(|field| (Cause::Scrubbed, field)));
        if had_bad_bytes {
            replace_scalars(&json, |field, scalar| {
                scalar
                    .contains(MARKS[1])
                    .then(|| altered.fields.insert((Cause::Undecodable, field.to_string())));
                None
            });
        }
        visit_inexact_numbers(&json, |field, number| {
            let cause = if is_whole_64_bits(number) { Cause::RoundedInProgram } else { Cause::Rounded };
            altered.fields.insert((cause, field.to_string()));
            altered
                .rounded
                .extend(number.parse().map(|float: f64| (field.name().to_owned(), float.to_bits())));
        });
        (json, altered)
    }

    /// The fields whose true value not even the parent has.
    pub fn lost(&self) -> impl Iterator<Item = &str> {
        self.fields
            .iter()
            .filter(|(cause, _)| *cause != Cause::RoundedInProgram)
            .map(|(_, field)| field.as_str())
    }

    /// A sentence for each cause.
    pub fn warnings(&self, operation: &str) -> impl Iterator<Item = String> {
        let explanations: [(&[Cause], &str); 3] = [
            (&[Cause::Scrubbed], "one of our credentials, which the program sees as [redacted]"),
            (
                &[Cause::Undecodable],
                "bytes that are not in the response's encoding, which the program sees as U+FFFD",
            ),
            (
                &[Cause::RoundedInProgram, Cause::Rounded],
                "a number with more digits than JavaScript keeps, which the program sees rounded",
            ),
        ];
        explanations.into_iter().filter_map(move |(causes, what)| {
            let fields = self.fields.iter().filter(|(cause, _)| causes.contains(cause));
            let fields: Vec<_> = fields.take(LISTED_FIELDS).map(|(_, field)| cut(field, 100)).collect();
            let fields = Some(fields.join("`, `")).filter(|_| !fields.is_empty())?;
            Some(format!(
                "In an answer of {operation}, `{fields}` holds {what}. That value can't be written back."
            ))
        })
    }
}

/// What one run's program was given in altered form.
pub(super) struct Alterations {
    rounded: Mutex<HashSet<(String, u64)>>,
    /// Shared by the runs of a process, since an assistant may read in one call and write in the next.
    gave_altered_text: Arc<AtomicBool>,
}

impl Alterations {
    pub fn new(gave_altered_text: Arc<AtomicBool>) -> Self {
        Self { rounded: Mutex::default(), gave_altered_text }
    }

    pub fn remember(&self, altered: &AlteredFields) {
        if altered.fields.iter().any(|(cause, _)| matches!(cause, Cause::Scrubbed | Cause::Undecodable)) {
            self.gave_altered_text.store(true, Ordering::Relaxed);
        }
        let mut rounded = self.rounded.lock();
        let room = MAX_REMEMBERED_NUMBERS.saturating_sub(rounded.len());
        rounded.extend(altered.rounded.iter().take(room).cloned());
    }

    /// Refuses a write's body that carries an altered value. A mark that may be the program's own text, as when
    /// it anonymises a customer, only draws the warning that is returned.
    pub fn check(&self, body: &str) -> Result<Option<String>, Failure> {
        let rounded = self.rounded.lock();
        if rounded.is_empty() && !MARKS.iter().any(|mark| body.contains(mark)) {
            return Ok(None);
        }
        let (mut marked, mut carried) = (None, None);
        replace_scalars(body, |field, scalar| {
            if MARKS.iter().any(|mark| scalar.contains(mark)) {
                marked.get_or_insert_with(|| field.to_string());
            } else if let Ok(float) = scalar.parse::<f64>()
                && rounded.contains(&(field.name().to_owned(), float.to_bits()))
            {
                // All its digits, given as a BigInt, are no rounded value.
                let mut is_exact = false;
                visit_inexact_numbers(scalar, |_, _| is_exact = true);
                carried = carried.take().or((!is_exact).then(|| field.to_string()));
            }
            None
        });
        let was_altered = self.gave_altered_text.load(Ordering::Relaxed);
        match (carried.or(marked.clone().filter(|_| was_altered)), marked) {
            (Some(field), _) => Err(Failure::new(
                Code::ValueAltered,
                format!("`{}` holds a value that was scrubbed or rounded when it was read, so the write was not sent.", cut(&field, 100)),
            )
            .with_hint("Leave that field out, and PATCH only the fields that you change. The run's warnings name what was altered.")),
            (None, marked) => Ok(marked.map(|field| {
                format!("A write gives `{}` a text with [redacted] or U+FFFD in it, which is what we put in place of a value that we can't pass on.", cut(&field, 100))
            })),
        }
    }
}
