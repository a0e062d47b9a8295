//! Admin searches: `{query, sorts, limit, offset}` over a table.

mod field;
mod grammar;

use std::cmp::Ordering;
use std::convert::identity;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::call::Call;
use crate::paging::{USUAL_LIMIT, Window};
use crate::reply::{Answer, Reply};
use crate::store::{Document, Kind, Table};
use field::Field;
pub use field::compare;

#[derive(Deserialize)]
struct Search {
    query: grammar::Query,
    #[serde(default)]
    sorts: Vec<Sort>,
    limit: Option<usize>,
    offset: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Sort {
    field: String,
    #[serde(default)]
    sort_order: Order,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Order {
    #[default]
    Asc,
    Desc,
}

pub fn search(call: &mut Call, kind: &Kind, owner: &str) -> Answer {
    search_as(call, kind, owner, identity)
}

/// A search whose hits are not the stored documents as they are.
pub fn search_as(call: &mut Call, kind: &Kind, owner: &str, hit: impl Fn(Document) -> Document) -> Answer {
    let body = call.body()?;
    let invalid = |error| Reply::bad_request(&format!("The search request is invalid: {error}."));
    let search = Search::deserialize(&body).map_err(invalid)?;
    let limit = search.limit.unwrap_or(USUAL_LIMIT.min(call.options.page_cap));
    let window = Window::new(call.options, search.offset, limit)?;
    let test = search.query.compile(kind)?;
    let sorts = search.sorts.iter().map(|sort| Ok((Field::named(kind, &sort.field)?, sort.sort_order)));
    let sorts = sorts.collect::<Answer<Vec<_>>>()?;

    let echo = json!({"query": body["query"], "sorts": body["sorts"]});
    let table = call.store.table(kind, owner);
    let in_id_order =
        search.sorts.first().is_none_or(|it| it.field == kind.id_field && it.sort_order == Order::Asc);
    let (total, page): (_, Vec<_>) = if search.query.matches_all() && in_id_order {
        (table.len(), window.range(table.len()).collect())
    } else {
        let positions = table.select(echo.to_string(), |table| scan(table, &test, &sorts));
        (positions.len(), positions[window.range(positions.len())].to_vec())
    };
    window.hits(total, page.into_iter().map(|position| hit(table.at(position))).collect(), echo)
}

fn scan(table: &Table, test: &grammar::Test, sorts: &[(Field, Order)]) -> Vec<usize> {
    let keys = |document: &Value| -> Vec<Value> {
        sorts.iter().map(|(field, _)| field.values(document).into_iter().next().unwrap_or_default()).collect()
    };
    let matching = table.all().enumerate().filter(|(_, document)| test(document));
    let mut rows: Vec<_> = matching.map(|(position, document)| (position, keys(&document))).collect();
    rows.sort_by(|(_, a), (_, b)| {
        let by_key = a.iter().zip(b).zip(sorts).map(|((a, b), (_, order))| match order {
            Order::Asc => field::sort_order(a, b),
            Order::Desc => field::sort_order(b, a),
        });
        by_key.fold(Ordering::Equal, Ordering::then)
    });
    rows.into_iter().map(|(position, _)| position).collect()
}
