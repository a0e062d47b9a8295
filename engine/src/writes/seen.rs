//! Keeps the answers that a program was given, so that its writes can be compared with what it saw.
//!
//! Answers are only set aside, in memory and then in a spool. Nothing is parsed until the program writes.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use scapi_protocol::Failure;
use scapi_spec::behaviour::{Effect, EffectKind, ListedItems, Reading, resource_name};
use serde_json::Value;

use super::sightings::{Sighting, View};
use crate::applies::key_of;
use crate::plans::plan_file::site_in;
use crate::request::{Identity, Intent, Response};
use crate::spool::{Place, Spool};

/// A short run that only reads makes no temporary file.
const MAX_BYTES_IN_MEMORY: usize = 4 * 1024 * 1024;
/// Each may show another part of the resource. A program that polls would otherwise add one for ever.
const SIGHTINGS_PER_RESOURCE: usize = 4;
/// The parameters that choose what an answer shows of each item.
const CHOOSING_PARAMETERS: [&str; 2] = ["select", "locale"];

const SELECTS_ALL_IN_BODY: &str = r#""select":"(**)""#;

#[derive(Default)]
pub(crate) struct Seen {
    answers: AtomicUsize,
    inbox: Mutex<Inbox>,
    index: Mutex<Index>,
    spool: Spool,
}

#[derive(Default)]
struct Inbox {
    answers: Vec<Answer>,
    /// Of all their bodies. The first are in memory.
    bytes: usize,
}

struct Answer {
    number: usize,
    path: String,
    query: String,
    items: Option<ListedItems>,
    is_search: bool,
    is_chosen: bool,
    listing: Option<u64>,
    body: Body,
}

enum Body {
    Absent,
    InMemory(String),
    /// If the disk failed, only a write will mind.
    Spooled(Result<Place, Failure>),
}

#[derive(Default)]
struct Index {
    resources: HashMap<u64, Vec<Entry>>,
    lists: HashMap<u64, ListProgress>,
    /// The resources that the program deleted, each with the number of answers up to then.
    deleted: HashMap<u64, usize>,
    failure: Option<Failure>,
}

/// Where one sighting lies.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    /// The answer's place among all that the program was given.
    pub number: usize,
    place: Option<Place>,
    site: u64,
    view: View,
    /// For a GET of the resource itself: its parameters other than the site.
    options: Option<u64>,
    /// The call of `scapi.paginate` that it came from.
    listing: Option<u64>,
    is_search: bool,
    is_own_write: bool,
}

/// How far a program has got through a list.
#[derive(Default)]
struct ListProgress {
    first_answer: usize,
    /// Where the pages beyond a gap start and end. A program may ask for several at once, and get them in any order.
    beyond_gap: BTreeMap<u64, u64>,
    /// How many items it has seen, from the first on, with no filter and no gap.
    covered: u64,
    /// The answer that completed it.
    completed_by: Option<usize>,
}

impl Seen {
    /// Sets aside the answer to a program's read.
    pub fn keep(&self, read: &Intent, response: &Response, listing: Option<u64>) {
        let (path, query) = (read.url.path(), read.url.query().unwrap_or_default());
        let items = ListedItems::of(read.method.as_str(), path);
        let is_resource = items.is_none() && read.method == "GET" && read.operation.max_page_size.is_none();
        let is_absent = is_resource && response.says_absent();
        let has_content = response.status == 200 && (is_resource || items.is_some());
        if !matches!(read.identity, Identity::Admin { .. }) || !(is_absent || has_content) {
            return;
        }
        let chooses = |name: &&str| {
            parameter_names(query).any(|it| it == *name)
                || read.body.as_ref().is_some_and(|body| {
                    body.replace(SELECTS_ALL_IN_BODY, "").contains(&format!("\"{name}\":"))
                })
        };
        let mut inbox = self.inbox.lock();
        inbox.bytes += response.body.len();
        let body = if is_absent {
            Body::Absent
        } else if inbox.bytes <= MAX_BYTES_IN_MEMORY {
            Body::InMemory(response.body.clone())
        } else {
            Body::Spooled(self.spool.push_bytes(response.body.as_bytes()))
        };
        inbox.answers.push(Answer {
            number: self.answers.fetch_add(1, Ordering::Relaxed) + 1,
            path: path.to_owned(),
            query: query.to_owned(),
            items,
            is_search: read.method != "GET",
            is_chosen: CHOOSING_PARAMETERS.iter().any(chooses),
            listing,
            body,
        });
    }

    /// How many answers were kept so far. A write can be based only on those before it.
    pub fn position(&self) -> usize {
        self.answers.load(Ordering::Relaxed)
    }

    /// How much [`Seen::entries`] would have to parse now.
    pub fn unparsed_bytes(&self) -> usize {
        self.inbox.lock().bytes
    }

    /// Where the program saw the write's resource in its first `position` answers, oldest first. It blocks.
    pub fn entries(&self, effect: &Effect, position: usize) -> Result<Vec<Entry>, Failure> {
        let is_resource = |reading: &&Reading| !reading.is_paged && effect.kind() != EffectKind::EditsList;
        let Some(reading) = effect.reading().filter(is_resource).filter(|_| position > 0) else {
            return Ok(Vec::new());
        };
        let mut index = self.index.lock();
        for answer in std::mem::take(&mut *self.inbox.lock()).answers {
            if let Err(failure) = self.take_in(&mut index, answer) {
                index.failure = Some(failure);
            }
        }
        if let Some(failure) = &index.failure {
            return Err(failure.clone());
        }
        let (name, query) = (resource_name(&reading.request.path), &reading.request.query);
        let mut entries = index.resources.get(&key_of(&name)).cloned().unwrap_or_default();
        entries.retain(|entry| entry.number <= position || entry.is_own_write);
        entries.retain(|entry| site_in(query).is_none() || entry.site == key_of(&site_in(query)));
        if effect.kind() == EffectKind::Replaces {
            entries.extend(index.absence_from_list(&name, entries.last(), position));
        }
        let deleted_above =
            (1..name.len()).filter_map(|length| index.deleted.get(&key_of(&&name[..length]))).max();
        entries.retain(|entry| deleted_above.is_none_or(|deleted| entry.number > *deleted));
        for entry in &mut entries {
            if entry.options.is_some_and(|options| options != options_in(query)) {
                entry.view = View::Chosen;
            }
        }
        Ok(entries)
    }

    /// It blocks.
    pub fn sightings(&self, entries: &[Entry]) -> Result<Vec<Sighting>, Failure> {
        let sighting = |entry: &Entry| {
            let document = entry.place.map(|place| self.spool.get(place)).transpose()?;
            Ok(Sighting { document, view: entry.view, is_search: entry.is_search })
        };
        entries.iter().map(sighting).collect()
    }

    /// Replaces what the program saw of a resource by what it believes after its own write. It blocks.
    pub fn replace(&self, reading: &Reading, document: Option<&Value>, view: View) -> Result<(), Failure> {
        let place = document.map(|document| self.spool.push(document)).transpose()?;
        let (number, site) = (self.position(), key_of(&site_in(&reading.request.query)));
        let mut index = self.index.lock();
        let entries = index.resources.entry(key_of(&resource_name(&reading.request.path))).or_default();
        entries.retain(|entry| site_in(&reading.request.query).is_some() && entry.site != site);
        entries.push(Entry {
            number,
            place,
            site,
            view,
            options: None,
            listing: None,
            is_search: false,
            is_own_write: true,
        });
        Ok(())
    }

    /// What the program saw below a resource went with it.
    pub fn note_deletion(&self, path: &str) {
        if self.position() > 0 {
            self.index.lock().deleted.insert(key_of(&resource_name(path)), self.position());
        }
    }

    fn take_in(&self, index: &mut Index, answer: Answer) -> Result<(), Failure> {
        let Answer { number, path, query, items, is_search, is_chosen, listing, body } = answer;
        let json = match body {
            Body::Absent => None,
            Body::InMemory(json) => Some(json.into_bytes()),
            Body::Spooled(place) => Some(self.spool.bytes_at(place?)?),
        };
        let mut content = match json.map(|json| serde_json::from_slice::<Value>(&json)).transpose() {
            Ok(content) => content,
            Err(_) => return Ok(()),
        };
        let site = key_of(&site_in(&query));
        let entry = |document: Option<&Value>, view, options| {
            let place = document.map(|document| self.spool.push(document)).transpose()?;
            Ok::<_, Failure>(Entry {
                number,
                place,
                site,
                view,
                options,
                listing,
                is_search,
                is_own_write: false,
            })
        };
        let (Some(items), Some(page)) = (items, &mut content) else {
            index.add(
                key_of(&resource_name(&path)),
                entry(content.as_ref(), View::Whole, Some(options_in(&query)))?,
            );
            return Ok(());
        };
        let view = match (is_chosen, items.are_whole) {
            (true, _) => View::Chosen,
            (false, true) => View::Whole,
            (false, false) => View::Usual,
        };
        let listed =
            ["data", "hits"].iter().find_map(|name| page.get_mut(name)?.as_array_mut().map(std::mem::take));
        let (listed, list_key) = (listed.unwrap_or_default(), key_of(&resource_name(&path)));
        let offset = page["offset"].as_u64().unwrap_or(0);
        if items.are_whole && parameter_names(&query).all(|name| matches!(name, "limit" | "offset")) {
            index.lists.entry(list_key).or_default().advance(
                number,
                offset,
                listed.len() as u64,
                page["total"].as_u64(),
            );
        }
        for document in listed.into_iter().filter_map(|item| items.document_in(item)) {
            let key = items.resource_of(&document).map(|name| key_of(&name));
            if let Some(key) = key.filter(|key| !index.has_listed(*key, listing)) {
                index.add(key, entry(Some(&document), view, None)?);
            }
        }
        Ok(())
    }
}

impl Entry {
    /// Whether it shows all of the resource, and can't have trailed the data as a search can.
    pub fn is_whole(&self) -> bool {
        self.view == View::Whole && !self.is_search
    }
}

impl Index {
    /// The pages of `scapi.paginate` overlap, and it gives the program only an item's first version.
    fn has_listed(&self, resource: u64, listing: Option<u64>) -> bool {
        listing.is_some()
            && self.resources.get(&resource).into_iter().flatten().any(|entry| entry.listing == listing)
    }

    fn add(&mut self, resource: u64, entry: Entry) {
        let entries = self.resources.entry(resource).or_insert_with(|| Vec::with_capacity(1));
        if entries.len() == SIGHTINGS_PER_RESOURCE {
            entries.remove(0);
        }
        entries.push(entry);
    }

    /// A program that has read all of a list, and not met the resource in it, has seen that it is absent.
    fn absence_from_list(&self, name: &[String], last: Option<&Entry>, position: usize) -> Option<Entry> {
        let list = self.lists.get(&key_of(&name.split_last()?.1))?;
        let number = list.completed_by.filter(|number| *number <= position)?;
        let absent = Entry {
            number,
            place: None,
            site: 0,
            view: View::Whole,
            options: None,
            listing: None,
            is_search: false,
            is_own_write: false,
        };
        last.is_none_or(|last| last.number < list.first_answer).then_some(absent)
    }
}

impl ListProgress {
    fn advance(&mut self, answer: usize, offset: u64, count: u64, total: Option<u64>) {
        let starts_again = offset == 0 && (self.covered > 0 || self.completed_by.is_some());
        if starts_again || self.first_answer == 0 {
            *self = Self { first_answer: answer, ..Self::default() };
        }
        self.beyond_gap.insert(offset, offset.saturating_add(count));
        while let Some(page) = self.beyond_gap.first_entry().filter(|page| *page.key() <= self.covered) {
            self.covered = self.covered.max(page.remove());
        }
        if total.is_some_and(|total| self.covered >= total) {
            self.completed_by.get_or_insert(answer);
        }
    }
}

/// A query's `name=value` pairs, less a `select` that asks for everything.
fn parameters(query: &str) -> impl Iterator<Item = &str> {
    query
        .split('&')
        .filter(|pair| !pair.is_empty() && percent_decode_str(pair).decode_utf8_lossy() != "select=(**)")
}

fn parameter_names(query: &str) -> impl Iterator<Item = &str> {
    parameters(query).filter_map(|pair| pair.split('=').next())
}

fn options_in(query: &str) -> u64 {
    key_of(&parameters(query).filter(|pair| !pair.starts_with("siteId=")).collect::<Vec<_>>())
}
