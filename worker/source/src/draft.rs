//! Code on its way to V8, with the record of how it came from the text as sent.

use std::ops::Range;
use std::sync::Arc;

use scapi_protocol::{Code, Failure, Location};

use crate::lines;

/// Text to put in place of a range of a draft.
#[derive(Debug)]
pub struct Edit {
    range: Range<usize>,
    text: String,
    /// Whether the text's start counts as the place of the code after it.
    is_prefix: bool,
}

impl Edit {
    pub fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { range, text: text.into(), is_prefix: false }
    }

    /// Like [`Edit::replace`], for a keyword at which V8 may report an error of the code after it.
    pub fn prefix(range: Range<usize>, keyword: &str) -> Self {
        Self { is_prefix: true, ..Self::replace(range, keyword) }
    }

    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::replace(at..at, text)
    }
}

/// One entry of a source map: 0-based lines and UTF-16 columns.
#[derive(Debug)]
pub struct Mapping {
    pub printed: (u32, u32),
    pub source: (u32, u32),
}

/// A stretch of the earlier draft that an edit kept, and where it now starts.
#[derive(Debug)]
struct Kept {
    start: usize,
    source: Range<usize>,
}

#[derive(Debug)]
enum Step {
    Edited(Vec<Kept>),
    Printed(Vec<Mapping>),
}

/// One version of the program's code.
#[derive(Debug, Clone)]
pub struct Draft {
    code: Arc<str>,
    origin: Option<Arc<(Draft, Step)>>,
}

impl Draft {
    pub fn new(text: &str) -> Self {
        Self { code: text.into(), origin: None }
    }

    pub fn code(&self) -> &str {
        &self.code
    }

    /// Applies edits. Those at one offset keep their order, and one inside an earlier one is dropped.
    pub fn edited(&self, mut edits: Vec<Edit>) -> Self {
        edits.push(Edit::insert(self.code.len(), ""));
        edits.sort_by_key(|edit| edit.range.start);
        let mut code = String::with_capacity(self.code.len() + 128);
        let mut kept = Vec::with_capacity(edits.len());
        let mut done = 0;
        for Edit { range, text, is_prefix } in edits {
            let Some(stretch) = self.code.get(done..range.start) else { continue };
            kept.push(Kept { start: code.len(), source: done..range.start });
            code.push_str(stretch);
            kept.extend(is_prefix.then(|| Kept { start: code.len(), source: range.end..range.end + 1 }));
            code.push_str(&text);
            done = range.end;
        }
        self.followed_by(code, Step::Edited(kept))
    }

    /// Keeps only `range`.
    pub fn narrowed(&self, range: Range<usize>) -> Self {
        self.edited(vec![Edit::replace(0..range.start, ""), Edit::replace(range.end..self.code.len(), "")])
    }

    /// Code that was printed anew from this draft, with its source map in printed order.
    pub fn printed(&self, code: String, mappings: Vec<Mapping>) -> Self {
        self.followed_by(code, Step::Printed(mappings))
    }

    fn followed_by(&self, code: String, step: Step) -> Self {
        Self { code: code.into(), origin: Some(Arc::new((self.clone(), step))) }
    }

    /// Where an offset in this draft is in the text as sent.
    pub fn locate(&self, offset: usize) -> Option<Location> {
        let Some((earlier, step)) = self.origin.as_deref() else {
            return lines::location_of(&self.code, offset);
        };
        earlier.locate(match step {
            Step::Edited(kept) => {
                let mut before = kept.iter().filter(|kept| kept.start <= offset && !kept.source.is_empty());
                let Kept { start, source } = before.next_back()?;
                Some(source.start + offset - start).filter(|offset| *offset <= source.end)?
            }
            Step::Printed(mappings) => self.trace(offset, mappings, &earlier.code)?,
        })
    }

    /// A source map marks only some tokens. The rest of the way counts where both texts agree on it.
    fn trace(&self, offset: usize, mappings: &[Mapping], source: &str) -> Option<usize> {
        let position = lines::position_of(&self.code, offset)?;
        let mapping = mappings.iter().rfind(|mapping| mapping.printed <= position)?;
        let printed_start = lines::offset_of(&self.code, mapping.printed.0, mapping.printed.1)?;
        let source_start = lines::offset_of(source, mapping.source.0, mapping.source.1)?;
        let rest = self.code.get(printed_start..offset)?;
        Some(source_start + if source[source_start..].starts_with(rest) { rest.len() } else { 0 })
    }

    /// A failure at an offset in this draft.
    pub fn failure(&self, code: Code, message: impl Into<String>, offset: usize) -> Failure {
        Failure { location: self.locate(offset), ..Failure::new(code, message) }
    }
}
