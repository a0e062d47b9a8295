//! Pages of lists and searches.

use std::ops::Range;

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::call::Call;
use crate::options::Options;
use crate::reply::{Answer, Reply};
use crate::store::Document;

pub const USUAL_LIMIT: usize = 25;

/// The part of a result that was asked for.
pub struct Window {
    pub offset: usize,
    pub limit: usize,
    omit_empty: bool,
}

#[derive(Serialize)]
struct Page {
    #[serde(flatten)]
    fields: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Vec<Document>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hits: Option<Vec<Document>>,
}

impl Window {
    pub fn new(options: &Options, offset: Option<usize>, limit: usize) -> Answer<Self> {
        if limit == 0 || (options.refuse_large_limits && limit > options.page_cap) {
            return Err(Reply::bad_request(&format!("'limit' must be from 1 to {}.", options.page_cap)));
        }
        let limit = limit.min(options.page_cap);
        Ok(Self { offset: offset.unwrap_or(0), limit, omit_empty: options.omit_empty_pages })
    }

    pub fn of_query(call: &Call, default_limit: usize) -> Answer<Self> {
        let limit = call.parsed("limit")?.unwrap_or(default_limit.min(call.options.page_cap));
        Self::new(call.options, call.parsed("offset")?, limit)
    }

    pub fn range(&self, total: usize) -> Range<usize> {
        self.offset.min(total)..self.offset.saturating_add(self.limit).min(total)
    }

    /// `{limit, offset, total, data}`, or just `{data}` without a total.
    pub fn list(&self, total: Option<usize>, items: Vec<Document>) -> Answer {
        let fields = total.map(|total| self.counts(total)).unwrap_or_default();
        Reply::ok(&Page { fields, data: self.shown(items), hits: None })
    }

    /// `{limit, offset, total, ...more, hits}`.
    pub fn hits(&self, total: usize, items: Vec<Document>, more: Value) -> Answer {
        let mut fields = self.counts(total);
        if let Value::Object(more) = more {
            fields.extend(more.into_iter().filter(|(_, value)| !value.is_null()));
        }
        Reply::ok(&Page { fields, data: None, hits: self.shown(items) })
    }

    /// This window's part of a whole list.
    pub fn part_of(&self, all: &[Document]) -> Vec<Document> {
        all[self.range(all.len())].to_vec()
    }

    fn counts(&self, total: usize) -> Map<String, Value> {
        let counts = [("limit", self.limit), ("offset", self.offset), ("total", total)];
        counts.into_iter().map(|(name, count)| (name.into(), count.into())).collect()
    }

    fn shown(&self, items: Vec<Document>) -> Option<Vec<Document>> {
        (!(self.omit_empty && items.is_empty())).then_some(items)
    }
}

/// A list that takes no `limit` or `offset`.
pub fn unpaged(all: &[impl Serialize]) -> Answer {
    Reply::ok(&json!({"limit": all.len(), "total": all.len(), "data": all}))
}
