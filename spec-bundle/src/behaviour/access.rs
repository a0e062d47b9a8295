//! Whether a request reads, writes or destroys. Only the table decides, since a project can supply a contract.

use super::facts::Verb;
use super::request::{decode, is_canonical_path};
use super::table::{self, Row, is_placeholder};

/// What a request can do to the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It changes nothing.
    Reads,
    /// It may change something.
    Writes,
    /// It is a DELETE, or deletes by another method.
    Destroys,
}

/// Classes a request by its upper-case method, and its path and query as they are sent. A POST reads only
/// in its canonical spelling, and destroys in any spelling that a server might accept.
pub fn access(method: &str, path: &str, query: &str) -> Access {
    match method {
        "GET" | "HEAD" | "OPTIONS" => return Access::Reads,
        "DELETE" => return Access::Destroys,
        _ => {}
    }
    let destroys = match table::find(method, path).filter(|_| is_canonical_path(path)) {
        Some(row) if row.verb == Verb::Reads => return Access::Reads,
        Some(row) => destroys(row, query),
        None => may_destroy(method, path, query),
    };
    if destroys { Access::Destroys } else { Access::Writes }
}

fn destroys(row: &Row, query: &str) -> bool {
    row.facts.always_destroys || row.facts.destroys_if.is_some_and(|flag| may_be_set(flag, query))
}

/// Whether the query mentions the flag in any way but `flag=false`.
pub(super) fn may_be_set(flag: &str, query: &str) -> bool {
    let (query, flag) = (decode(query).to_lowercase(), flag.to_lowercase());
    let mut pairs = query.split(['&', ';', '?']).map(|pair| pair.trim_matches([' ', '+']));
    pairs.any(|pair| pair.strip_prefix(&flag).is_some_and(|rest| rest != "=false"))
}

/// For a path that is unlisted or oddly spelled: whether it holds, in order, the literal segments of an
/// operation that destroys. That covers whatever a server makes of case, escapes, `;` and `..`.
fn may_destroy(method: &str, path: &str, query: &str) -> bool {
    let path = decode(path).to_lowercase();
    let pieces: Vec<&str> = path.split(['/', '\\', ';']).map(str::trim).collect();
    let holds_in_order = |literals: &mut dyn Iterator<Item = &'static str>| {
        let mut rest = pieces.iter();
        for literal in literals {
            if !rest.any(|piece| *piece == literal) {
                return false;
            }
        }
        true
    };
    let sections = table::sections().iter().filter(|section| holds_in_order(&mut section.api.split('/')));
    sections.flat_map(table::Section::rows).filter(|row| row.method == method && destroys(row, query)).any(
        |row| {
            holds_in_order(
                &mut row.segments.iter().copied().filter(|it| !it.is_empty() && !is_placeholder(it)),
            )
        },
    )
}
