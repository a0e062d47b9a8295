//! Ranks operations against a task in plain words.

use serde::Serialize;

use crate::View;
use crate::image::{Section, words};

/// One result of a search.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    /// The API's id.
    pub api: String,
    /// In lower case, as in `spec.paths`.
    pub method: String,
    /// The key in `spec.paths`.
    pub path: String,
    /// The contract's `operationId`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation_id: Option<String>,
    /// On one line, in at most 200 characters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// Higher is better. Scores compare only within one search.
    pub score: f64,
    /// Why its request or response can't be transferred.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsupported: Option<String>,
    /// The ids of the API's earlier versions that have the same operation.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_versions: Vec<String>,
}

impl View {
    /// The operations that best fit `query`, best first. `limit` is clamped to 1-50.
    pub fn search(&self, query: &str, limit: usize) -> Vec<Hit> {
        let terms: Vec<_> = words::split(query).iter().map(|word| words::stem(word)).collect();
        let mut hits = Vec::new();
        for (api, number) in self.places() {
            let found = terms.iter().filter_map(|term| api.table(Section::Terms).find(term));
            let own = (number as u32).to_le_bytes();
            let score = found
                .filter(|&term| api.table(Section::Postings).bytes(term).as_chunks().0.contains(&own))
                .count();
            if let Some(operation) = self.catalog.decode(api, number).filter(|_| score > 0) {
                hits.push(Hit {
                    api: operation.api,
                    method: operation.method.to_lowercase(),
                    path: operation.path,
                    operation_id: operation.operation_id,
                    summary: operation.summary,
                    score: score as f64,
                    unsupported: operation.transfer_problem,
                    other_versions: Vec::new(),
                });
            }
        }
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        hits.truncate(limit.clamp(1, 50));
        hits
    }
}
