//! Counts a plan's writes into a few sentences, such as "Moves 300 products from tents to sale."

use std::collections::{BTreeMap, BTreeSet, HashMap};

use scapi_spec::behaviour::{Kind, Membership};

use super::outliers::Move;
use super::row_text::{joined, percent_text};
use super::rows::Row;
use super::store_facts::{PriceBook, StoreFacts};
use super::store_write::{RowAction, StoreWrite};
use super::subject::PRICE;
use crate::applies::key_of;

/// Past this many places or fields, further ones are counted without their names.
const MAX_NAMED: usize = 200;
/// A kind that is changed in more places than this gets one sentence for all of them.
const MAX_SEPARATE_PLACES: usize = 3;
const MAX_LISTED: usize = 4;

/// A write's number, and a row's place among its rows.
pub(super) type RowAddress = (usize, usize);

/// What the writes of one sentence have in common.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Heading {
    action: RowAction,
    /// A kind's name, or else an operation's id.
    what: String,
    place: Option<String>,
}

#[derive(Default)]
struct Group {
    count: usize,
    first: RowAddress,
    /// How many rows have each label, and the first of them.
    fields: BTreeMap<String, (usize, RowAddress)>,
    moves: Vec<Move>,
    /// For a membership: who is added or removed, to tell a move from both.
    members: Vec<u64>,
    dated_prices: usize,
    /// Prices that go from an entry that stays: with another in their place, such as a sale on other days, or none.
    replaced_prices: Removals,
    dropped_prices: Removals,
}

#[derive(Default)]
struct Removals {
    count: usize,
    first: Option<RowAddress>,
}

#[derive(Default)]
pub(super) struct Headlines {
    groups: BTreeMap<Heading, Group>,
}

impl Headlines {
    pub fn add(&mut self, write: &StoreWrite, rows: &[Row]) {
        let Some(first_row) = rows.first() else { return };
        let what = write.kind().map_or_else(|| write.operation.clone(), |kind| kind.name.to_owned());
        let mut heading = Heading { action: write.action, what, place: first_row.place.clone() };
        if self.groups.len() >= MAX_NAMED && !self.groups.contains_key(&heading) {
            heading.place = None;
        }
        let group = self
            .groups
            .entry(heading)
            .or_insert_with(|| Group { first: (write.number, 0), ..Group::default() });
        group.count += write.members.len().max(1);
        if write.kind().is_some_and(|kind| kind.membership == Some(Membership::Path)) {
            group.members.push(key_of(&first_row.id));
        }
        group.dated_prices += usize::from(rows.iter().any(|row| row.after.is_some() && row.is_dated()));
        if write.action == RowAction::Change && write.kind().is_some_and(|kind| kind.prices.is_some()) {
            group.count_removed_prices(write.number, rows);
        }
        for (index, row) in rows.iter().enumerate() {
            group.moves.extend(row.percent.map(|percent| Move { write: write.number, row: index, percent }));
            let has_room = group.fields.len() < MAX_NAMED || group.fields.contains_key(&row.label);
            if write.action == RowAction::Change && !row.label.is_empty() && has_room {
                group.fields.entry(row.label.clone()).or_insert((0, (write.number, index))).0 += 1;
            }
        }
    }

    /// The sentences, and the rows that stand for them. Prices that a finding singles out are left out of both.
    pub fn finish(
        mut self,
        singled_out: &BTreeSet<RowAddress>,
        facts: &StoreFacts,
    ) -> (Vec<String>, Vec<RowAddress>) {
        for group in self.groups.values_mut() {
            group.moves.retain(|it| it.percent != 0.0 && !singled_out.contains(&(it.write, it.row)));
            group.moves.sort_by(|first, second| first.percent.total_cmp(&second.percent));
        }
        let samples = self.samples();
        let mut sentences = self.take_moves_between_lists();
        let mut by_kind = BTreeMap::<_, Vec<_>>::new();
        for (heading, group) in self.groups.into_iter().filter(|(_, group)| group.count > 0) {
            by_kind.entry((heading.action, heading.what)).or_default().push((heading.place, group));
        }
        let mut named_books = BTreeSet::new();
        for ((action, what), places) in by_kind {
            if places.len() <= MAX_SEPARATE_PLACES {
                for (place, group) in &places {
                    // A book's sites are named once.
                    let book = place
                        .as_deref()
                        .filter(|place| what == PRICE && named_books.insert((*place).to_owned()));
                    sentences.push(sentence(
                        action,
                        &what,
                        place.as_deref(),
                        group,
                        book.and_then(|id| facts.book(id)),
                    ));
                }
            } else {
                let names: Vec<_> =
                    places.iter().map(|(place, _)| place.clone().unwrap_or("others".to_owned())).collect();
                sentences.push(sentence(
                    action,
                    &what,
                    Some(&joined(&names, MAX_LISTED)),
                    &merged(places),
                    None,
                ));
            }
        }
        (sentences, samples)
    }

    /// Each group gives one before any gives a second. A group's extremes come first, and then its rarest fields.
    fn samples(&self) -> Vec<RowAddress> {
        let mut ranked = Vec::new();
        for group in self.groups.values() {
            let extremes = group.moves.first().into_iter().chain(group.moves.last());
            let mut fields: Vec<_> = group.fields.values().copied().collect();
            fields.sort_unstable();
            fields.truncate(if group.moves.is_empty() {
                fields.len()
            } else {
                fields.len().saturating_sub(1)
            });
            let mut own: Vec<_> =
                extremes.map(|it| (it.write, it.row)).chain(fields.iter().map(|field| field.1)).collect();
            own.extend(own.is_empty().then_some(group.first));
            own.extend(group.replaced_prices.first.into_iter().chain(group.dropped_prices.first));
            ranked.extend(own.into_iter().enumerate());
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        let mut seen = BTreeSet::new();
        ranked.into_iter().map(|(_, address)| address).filter(|address| seen.insert(*address)).collect()
    }

    /// What is removed from one list and added to another of its kind is moved, and counted only as that.
    fn take_moves_between_lists(&mut self) -> Vec<String> {
        let mut removed_from = HashMap::new();
        for (heading, group) in self.groups.iter().filter(|(heading, _)| heading.action == RowAction::Remove)
        {
            removed_from
                .extend(group.members.iter().map(|member| ((heading.what.as_str(), *member), heading)));
        }
        let mut moved = BTreeMap::<(&Heading, &Heading), usize>::new();
        for (to, group) in self.groups.iter().filter(|(heading, _)| heading.action == RowAction::Add) {
            for from in
                group.members.iter().filter_map(|member| removed_from.remove(&(to.what.as_str(), *member)))
            {
                *moved.entry((from, to)).or_default() += 1;
            }
        }
        let moved: Vec<_> =
            moved.into_iter().map(|((from, to), count)| (from.clone(), to.clone(), count)).collect();
        let mut sentences = Vec::new();
        for (from, to, count) in moved {
            let (Some(kind), Some(source), Some(target)) = (Kind::named(&from.what), &from.place, &to.place)
            else {
                continue;
            };
            sentences.push(format!("Moves {} from {source} to {target}.", kind.counted(count)));
            for heading in [from, to] {
                self.groups.entry(heading).and_modify(|group| group.count -= count);
            }
        }
        sentences
    }
}

impl Group {
    fn count_removed_prices(&mut self, write: usize, rows: &[Row]) {
        let prices = || rows.iter().enumerate().filter(|(_, row)| row.is_price());
        // A sale does not take the place of a standing price, since it ends.
        let added = || prices().filter(|(_, row)| row.before.is_none() && row.after.is_some());
        let mut new_dated = added().filter(|(_, row)| row.is_dated()).count();
        let mut new_standing = added().count() - new_dated;
        for (index, row) in prices().filter(|(_, row)| row.before.is_some() && row.after.is_none()) {
            let new = if row.is_dated() { &mut new_dated } else { &mut new_standing };
            let removals = if *new > 0 { &mut self.replaced_prices } else { &mut self.dropped_prices };
            *new = new.saturating_sub(1);
            removals.count += 1;
            removals.first.get_or_insert((write, index));
        }
    }
}

fn merged(places: Vec<(Option<String>, Group)>) -> Group {
    let mut all = Group::default();
    for (_, group) in places {
        all.count += group.count;
        all.dated_prices += group.dated_prices;
        all.replaced_prices.count += group.replaced_prices.count;
        all.dropped_prices.count += group.dropped_prices.count;
        all.moves.extend(group.moves);
        for (label, (count, first)) in group.fields {
            all.fields.entry(label).or_insert((0, first)).0 += count;
        }
    }
    all.moves.sort_by(|first, second| first.percent.total_cmp(&second.percent));
    all
}

fn sentence(
    action: RowAction,
    what: &str,
    place: Option<&str>,
    group: &Group,
    book: Option<&PriceBook>,
) -> String {
    let (verb, preposition) = match action {
        RowAction::Delete => ("Deletes", "from"),
        RowAction::Remove => ("Removes", "from"),
        RowAction::Run => ("Starts", "in"),
        RowAction::Change => ("Changes", "in"),
        RowAction::Create => ("Creates", "in"),
        RowAction::Add => ("Adds", "to"),
    };
    let kind = Kind::named(what);
    let plural = if group.count == 1 { "" } else { "s" };
    let mut text = match kind {
        Some(kind) => format!("{verb} {}", kind.counted(group.count)),
        None if action == RowAction::Run => format!("Sends {} request{plural} to {what}", group.count),
        None => format!("{verb} {} item{plural} with {what}", group.count),
    };
    text.extend(place.map(|place| format!(" {preposition} {place}")));
    let is_price = kind.is_some_and(|kind| kind.prices.is_some());
    if let Some(book) = book {
        let sites =
            if book.sites.is_empty() { "no site".to_owned() } else { joined(&book.sites, MAX_LISTED) };
        text.push_str(&format!(", which serves {sites}"));
    }
    let mut fields: Vec<_> = group.fields.iter().map(|(label, (count, _))| (label, *count)).collect();
    fields.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let named = |(label, count): &(&String, usize)| match *count == group.count {
        true => (*label).clone(),
        false => format!("{label} of {count}"),
    };
    let says_more = fields.iter().any(|(label, _)| !is_price || *label != "Price");
    text.extend(
        says_more.then(|| format!(": {}", joined(&fields.iter().map(named).collect::<Vec<_>>(), MAX_LISTED))),
    );
    text.push('.');
    text.extend(range_sentence(&group.moves));
    for (count, of_one, of_many) in [
        (group.dated_prices, "is dated", "are dated"),
        (group.replaced_prices.count, "gets other dates or quantities", "get other dates or quantities"),
        (group.dropped_prices.count, "is removed", "are removed"),
    ] {
        match count {
            0 => {}
            1 => text.push_str(&format!(" 1 {of_one}.")),
            _ => text.push_str(&format!(" {count} {of_many}.")),
        }
    }
    text
}

fn range_sentence(moves: &[Move]) -> Option<String> {
    let (lowest, highest) = (percent_text(moves.first()?.percent), percent_text(moves.last()?.percent));
    let count = moves.len();
    Some(match count {
        1 => format!(" 1 moves by {lowest}."),
        _ if lowest == highest => format!(" {count} move by {lowest}."),
        _ => format!(" {count} move between {lowest} and {highest}."),
    })
}
