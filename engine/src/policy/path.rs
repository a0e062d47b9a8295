//! The ways in which a server might read a path.

use std::cell::OnceCell;

use percent_encoding::percent_decode_str;
use scapi_spec::behaviour::is_canonical_path;

/// SCAPI decodes an id twice, since `,` and `%` travel encoded twice.
const DECODING_PASSES: usize = 2;

/// A path's segments. An absolute path starts with an empty one.
pub(super) type Segments = Vec<String>;

/// One path, read strictly for what permits and generously for what restricts.
pub(super) struct Spellings<'a> {
    path: &'a str,
    readings: OnceCell<Vec<Segments>>,
}

impl<'a> Spellings<'a> {
    pub fn of(path: &'a str) -> Self {
        Self { path, readings: OnceCell::new() }
    }

    /// The segments as sent, if the path can be read in only one way.
    pub fn canonical(&self) -> Option<Vec<&'a str>> {
        is_canonical_path(self.path).then(|| self.path.split('/').collect())
    }

    /// Every reading, in lower case. A server may drop parameters, split again or tidy up after any
    /// pass of decoding, so all combinations count: a few dozen at most, and one for a plain path.
    pub fn readings(&self) -> &[Segments] {
        self.readings.get_or_init(|| {
            let mut readings = vec![self.path.split('/').map(fold).collect()];
            for pass in 0..=DECODING_PASSES {
                if pass > 0 {
                    widen(&mut readings, |path| path.iter().map(|segment| fold(&decode(segment))).collect());
                }
                widen(&mut readings, without_parameters);
                widen(&mut readings, split_again);
            }
            widen(&mut readings, without_parameters);
            widen(&mut readings, tidy);
            readings
        })
    }
}

/// Adds what `step` makes of each reading so far.
fn widen(readings: &mut Vec<Segments>, step: impl Fn(&Segments) -> Segments) {
    for index in 0..readings.len() {
        let reading = step(&readings[index]);
        if !readings.contains(&reading) {
            readings.push(reading);
        }
    }
}

/// `a;v=1` becomes `a`.
fn without_parameters(path: &Segments) -> Segments {
    path.iter().filter_map(|segment| segment.split(';').next()).map(str::to_owned).collect()
}

/// A decoded `a/b` or `a\b` becomes two segments.
fn split_again(path: &Segments) -> Segments {
    path.iter().flat_map(|segment| segment.split(['/', '\\'])).map(str::to_owned).collect()
}

/// `/a//b/../c` becomes `/a/c`.
fn tidy(path: &Segments) -> Segments {
    let mut kept = vec![String::new()];
    for segment in path {
        match segment.as_str() {
            "" | "." => {}
            ".." => kept.truncate((kept.len() - 1).max(1)),
            _ => kept.push(segment.clone()),
        }
    }
    kept
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The id that a segment stands for.
pub(super) fn decode_fully(text: &str) -> String {
    (0..DECODING_PASSES).fold(text.to_owned(), |text, _| decode(&text))
}

/// Lower case by character, so that a letter's neighbours don't matter.
pub(super) fn fold(text: &str) -> String {
    text.chars().flat_map(char::to_lowercase).collect()
}
