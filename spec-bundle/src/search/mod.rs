//! Ranks operations against a task in plain words.

mod intent;
mod query;
mod rank;

use std::collections::HashMap;

use serde::Serialize;

use crate::image::Api;
use crate::image::document::split_version;
use crate::view::View;
use query::Query;

const MAX_HITS: usize = 50;
const MAX_SUMMARY_CHARS: usize = 200;
const SIBLING_FACTOR: f32 = 0.92;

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
    /// The operations that best fit `query`, best first, or none if nothing fits. `limit` is clamped to 1-50. An operation that
    /// several versions of an API have appears once, in the latest.
    pub fn search(&self, query: &str, limit: usize) -> Vec<Hit> {
        let mut scores = rank::scores(self, Query::parse(query));
        // Whoever types an operation's id wants that operation.
        let (top, id) =
            (scores.iter().copied().fold(1.0, f32::max), query.trim().rsplit('/').next().unwrap_or_default());
        if !id.is_empty() && !id.contains(' ') {
            let named = self
                .places()
                .zip(&mut scores)
                .filter(|((api, number), _)| api.row(*number).operation_id().eq_ignore_ascii_case(id));
            named.for_each(|(_, score)| *score += top);
        }
        let mut ranked: Vec<_> = self.places().zip(scores).filter(|(_, score)| *score > 0.0).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        // The best hit on a resource leads to its siblings, so they make room for other guesses.
        let mut factors = HashMap::new();
        for ((api, number), score) in &mut ranked {
            let factor = factors.entry(resource(api.row(*number).path())).or_insert(1.0);
            *score *= *factor;
            *factor *= SIBLING_FACTOR;
        }
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));

        let mut hits: Vec<Hit> = Vec::new();
        for hit in ranked.into_iter().filter_map(|((api, number), score)| self.hit(api, number, score)) {
            if !hits.iter().any(|other| other.path == hit.path && other.method == hit.method) {
                hits.push(hit);
            }
            if hits.len() == limit.clamp(1, MAX_HITS) {
                break;
            }
        }
        hits
    }

    fn hit(&self, api: Api, number: usize, score: f32) -> Option<Hit> {
        let mut versions = self.versions_of(api, number);
        let (latest, number) = versions.pop()?;
        let operation = self.catalog.decode(latest, number)?;
        Some(Hit {
            api: operation.api,
            method: operation.method.to_lowercase(),
            path: operation.path,
            operation_id: operation.operation_id,
            summary: operation.summary.as_deref().map(one_line),
            score: (f64::from(score) * 100.0).round() / 100.0,
            unsupported: operation.transfer_problem,
            other_versions: versions.iter().rev().map(|(api, _)| api.id().to_owned()).collect(),
        })
    }

    /// The same method and template in each version of the API that the view has, earliest first.
    fn versions_of<'a>(&'a self, api: Api<'a>, number: usize) -> Vec<(Api<'a>, usize)> {
        let key = |api: Api<'a>, number| {
            (api.row(number).method(), api.row(number).path().get(api.id().len() + 1..))
        };
        let wanted = key(api, number);
        let others =
            self.catalog.versions(api).filter(|other| other.position != api.position).filter_map(|other| {
                let number = (0..other.rows().count()).find(|&number| key(other, number) == wanted)?;
                self.places.binary_search(&(other.position, number)).is_ok().then_some((other, number))
            });
        let mut versions: Vec<_> = others.chain([(api, number)]).collect();
        versions.sort_by_key(|(api, _)| split_version(api.id()).1);
        versions
    }
}

/// A collection and its items are one resource.
fn resource(path: &str) -> &str {
    path.rsplit_once('/').filter(|(_, last)| last.starts_with('{')).map_or(path, |(collection, _)| collection)
}

fn one_line(summary: &str) -> String {
    let line = summary.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.chars().nth(MAX_SUMMARY_CHARS) {
        Some(_) => line.chars().take(MAX_SUMMARY_CHARS - 1).chain(['…']).collect(),
        None => line,
    }
}
