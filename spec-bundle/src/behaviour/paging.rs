//! How a list is read page by page.

use serde::Serialize;
use serde_json::Value;

use super::facts::{Facts, Verb};
use super::table;
use crate::catalog::Catalog;
use crate::image::document::{json_content, members, parts};
use crate::image::operation::{Operation, ParameterLocation};
use crate::schemas::Schemas;

/// How one operation's list is paged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Paging {
    /// Where the limit, the offset and the cursor go.
    pub place: Place,
    /// The name of the page's size, if the operation takes one.
    pub limit: Option<&'static str>,
    /// The name of the first item's index, if the operation takes one.
    pub offset: Option<&'static str>,
    /// The largest limit, if one is declared.
    pub max_page_size: Option<u64>,
    /// The answer's member that holds the items, if it is known. An empty list may be left out.
    pub list: Option<&'static str>,
    /// How the next page is named, where that is not by an offset.
    pub cursor: Option<Cursor>,
    /// The most that offset and limit may add up to.
    pub offset_cap: Option<u64>,
    /// The ways to split a list that passes the cap. The first is in the default order.
    pub windows: Vec<DateWindow>,
    /// The members that together tell an item from all others, each as the names that lead to it. Empty if they
    /// aren't known.
    pub key: Vec<Vec<&'static str>>,
}

/// A part of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Place {
    /// The query string.
    Query,
    /// The JSON body.
    Body,
}

/// A token that each page gives for the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Cursor {
    /// Its name in a request.
    pub parameter: &'static str,
    /// Its name in an answer. The list ends when it is absent.
    pub next: &'static str,
    /// A member of the answer that also ends the list, by being false.
    pub more: Option<&'static str>,
}

/// A date by which a list can be sorted and narrowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DateWindow {
    /// The value of the parameter `sortBy`.
    pub sort_by: &'static str,
    /// The date's name in an item.
    pub field: &'static str,
    /// The parameter of the earliest date, which is included.
    pub from: &'static str,
    /// The parameter of the latest date, which is not.
    pub to: &'static str,
}

impl Catalog {
    /// How the operation's list is paged, or `None` if it isn't known to give one. The contract tells of
    /// `limit`, `offset`, `data` and `hits`, and the table of everything else.
    pub fn paging(&self, operation: &Operation) -> Option<Paging> {
        let row = table::find_template(&operation.method, &operation.path);
        if row.is_some_and(|row| row.verb != Verb::Reads) {
            return None;
        }
        let unlisted = Facts::default();
        let facts = row.map_or(&unlisted, |row| &row.facts);
        let (schemas, number) = self.schemas_of(operation)?;
        let body = field_names(&schemas, schemas.request_body(number));
        let answer = field_names(&schemas, &schemas.member(number, "responses")["200"]);
        let in_query = |name: &str| {
            operation.parameters.iter().any(|it| it.location == ParameterLocation::Query && it.name == name)
        };
        let in_body = |name: &str| body.iter().any(|(field, _)| field == name);
        let is_in_body = operation.body.is_some() && (in_body("offset") || !in_query("offset"));
        let taken = |name| if is_in_body { in_body(name) } else { in_query(name) }.then_some(name);
        let is_list = |name: &&str| answer.iter().any(|(field, is_array)| field == name && *is_array);
        let list = facts.list.or_else(|| ["data", "hits"].into_iter().find(is_list));
        let paging = Paging {
            place: if is_in_body { Place::Body } else { Place::Query },
            limit: taken("limit"),
            offset: taken("offset"),
            max_page_size: operation.max_page_size,
            list,
            cursor: match facts.cursor[..] {
                [parameter, next, ref more @ ..] => {
                    Some(Cursor { parameter, next, more: more.first().copied() })
                }
                _ => None,
            },
            offset_cap: facts.offset_cap,
            windows: (facts.windows.iter())
                .map(|&[sort_by, field, from, to]| DateWindow { sort_by, field, from, to })
                .collect(),
            key: facts.key.iter().map(|dotted| dotted.split('.').collect()).collect(),
        };
        (paging.list.is_some() || paging.offset.is_some()).then_some(paging)
    }
}

/// The top-level fields of a body or a response, and whether each is an array.
fn field_names(schemas: &Schemas, holder: &Value) -> Vec<(String, bool)> {
    let Some(media) = json_content(schemas.follow(holder)) else { return Vec::new() };
    let is_array =
        |schema| parts([schema], |at| schemas.target(at)).iter().any(|part| part["type"] == "array");
    let fields = parts([&media["schema"]], |at| schemas.target(at));
    let fields = fields.into_iter().flat_map(|part| members(&part["properties"]));
    fields.map(|(name, schema)| (name.to_owned(), is_array(schema))).collect()
}
