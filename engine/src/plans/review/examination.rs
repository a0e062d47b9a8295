//! Works out a plan's headlines, findings and samples.
//!
//! The plan is read three times, so that no more than a few numbers for each write are held: `Review::new` gathers
//! the open questions, the writes are then checked against the answers, and last the few rows to show are fetched.

use std::collections::{BTreeMap, BTreeSet};

use scapi_protocol::Failure;
use scapi_spec::behaviour::Find;
use tokio_util::sync::CancellationToken;

use super::finding::{Finding, FindingCode, Level};
use super::headlines::{Headlines, RowAddress};
use super::look_ups::LookUps;
use super::near_match::{likely_spellings, nearest};
use super::open_questions::OpenQuestions;
use super::rows::{Row, blank_row, rows_of};
use super::single_write::{WriteCounter, price_refusal};
use super::store_facts::StoreFacts;
use super::subject::{List, PRODUCT, Subject, Thing};
use super::tally::{Example, Tally, list_findings, unchecked_notes};
use super::{Provenance, Review};
use crate::applies::ApplyOptions;
use crate::background::blocking;

const MAX_SAMPLES: usize = 8;

/// What the checks gave, before the rows to show are fetched.
struct Checked {
    findings: Vec<(Finding, Vec<Example>)>,
    samples: Vec<RowAddress>,
    /// The products among those rows, whose names are worth a search.
    shown_products: BTreeSet<String>,
}

impl Review {
    /// Asks the tenant what the plan leaves open, and completes the summary.
    pub(super) async fn examine(
        mut self,
        mut questions: OpenQuestions,
        provenance: Provenance,
    ) -> Result<Self, Failure> {
        // An undo puts back what was there, so only its books' currencies and sites are of interest.
        let is_checked = !provenance.is_true_undo;
        if !is_checked {
            questions = OpenQuestions { has_prices: questions.has_prices, ..OpenQuestions::default() };
        }
        if provenance.was_started {
            // Its own deletions have shortened the lists since it was approved.
            questions.losses.clear();
        }
        let look_ups = self.look_ups(provenance.stop);
        let facts = look_ups.answer(&questions).await;
        let (mut review, mut checked, mut facts) = blocking(move || {
            let checked = self.check_writes(&questions, &facts, is_checked)?;
            Ok::<_, Failure>((self, checked, facts))
        })
        .await?;
        suggest_near_matches(&look_ups, &mut checked, &mut facts).await;
        review.summary_mut().site_time_zone.clone_from(&facts.site_time_zone);
        *review.facts.write() = facts;
        review.learn_names(&look_ups, std::mem::take(&mut checked.shown_products)).await;
        blocking(move || review.fetch_shown_rows(checked).map(|()| review)).await
    }

    pub(super) fn look_ups(&self, stop: CancellationToken) -> LookUps {
        let out_of_reach =
            (!self.is_for_this_tenant).then(|| "the plan's tenant is not the configured one".to_owned());
        LookUps::new(&self.context, stop, out_of_reach)
    }

    fn check_writes(
        &mut self,
        questions: &OpenQuestions,
        facts: &StoreFacts,
        is_checked: bool,
    ) -> Result<Checked, Failure> {
        let (mut tally, mut headlines) = (Tally::default(), Headlines::default());
        let policy = self.context.target.config.policy.clone();
        let counter = WriteCounter::default();
        for write in self.store_writes(|_| true) {
            let (write, sight) = write?;
            let mut rows = rows_of(&write, facts);
            if is_checked {
                tally.check(&write, &rows, facts);
                let too_many = counter.count(&policy, write.deletes);
                if let Some(reason) = price_refusal(&policy, &write, &rows, facts).or(too_many) {
                    self.summary_mut().add_block(&reason, write.number);
                }
            }
            if self.summary.production {
                tally.note_replication(&write, &policy);
            }
            rows.iter_mut().for_each(|row| sight.restrict(row, &self.context));
            headlines.add(&write, &rows);
        }
        let (sentences, mut samples) = headlines.finish(&tally.single_out_prices(), facts);
        let sentences =
            sentences.iter().map(|sentence| self.context.target.scrubber.text(sentence)).collect();
        self.summary_mut().headlines = sentences;
        let mut findings = tally.finish();
        let others = list_findings(questions, facts).into_iter().chain(unchecked_notes(facts));
        findings.extend(others.map(|finding| (finding, Vec::new())));
        let is_example =
            |address: &RowAddress| example_addresses(&findings).any(|example| example == *address);
        samples = samples.into_iter().filter(|address| !is_example(address)).take(MAX_SAMPLES).collect();
        let shown: BTreeSet<usize> =
            example_addresses(&findings).chain(samples.iter().copied()).map(|it| it.0).collect();
        let shown_products = self.products_in(|number| shown.contains(&number))?;
        Ok(Checked { findings, samples, shown_products })
    }

    /// The ids of the products that these writes are about.
    pub(super) fn products_in(
        &self,
        is_wanted: impl Fn(usize) -> bool + Send,
    ) -> Result<BTreeSet<String>, Failure> {
        let mut products = BTreeSet::new();
        for write in self.file.writes_where(is_wanted) {
            let write = write?;
            let thing = Subject::of(&write.path, &write.query).and_then(|subject| subject.named_thing());
            products.extend(thing.filter(|thing| thing.list.kind.name == PRODUCT).map(|thing| thing.id));
        }
        Ok(products)
    }

    /// Looks up the names of those products that were not looked up yet. A name that can't be had is left out.
    pub(super) async fn learn_names(&self, look_ups: &LookUps, mut products: BTreeSet<String>) {
        let Some(list) = List::named(PRODUCT, &Vec::new()) else { return };
        products.retain(|id| !self.facts.read().was_looked_up(&list, id));
        let (ids, mut found) = (Vec::from_iter(products), StoreFacts::new());
        let is_answered = look_ups.find(&list, &ids, &mut found).await.is_ok();
        let mut names = found.lists.remove(&list).unwrap_or_default().names;
        // The checks are over, so one that is absent is only noted as having no name.
        for id in ids.into_iter().filter(|_| is_answered) {
            names.entry(id).or_default();
        }
        self.facts.write().lists.entry(list).or_default().names.extend(names);
    }

    fn fetch_shown_rows(&mut self, Checked { findings, samples, .. }: Checked) -> Result<(), Failure> {
        let shown: BTreeSet<RowAddress> =
            example_addresses(&findings).chain(samples.iter().copied()).collect();
        let numbers: BTreeSet<usize> = shown.iter().map(|(write, _)| *write).collect();
        let mut fetched = BTreeMap::new();
        for write in self.store_writes(move |number| numbers.contains(&number)) {
            let (write, sight) = write?;
            let facts = self.facts.read();
            let rows = rows_of(&write, &facts);
            for address in shown.range((write.number, 0)..(write.number + 1, 0)) {
                let row = rows.get(address.1).cloned().unwrap_or_else(|| blank_row(&write, &facts));
                fetched.insert(*address, (row, sight));
            }
        }
        let context = self.context.clone();
        let shown_row = |address: RowAddress, remark: Option<String>| {
            let (row, sight) = fetched.get(&address)?;
            let mut row = Row { remark, ..row.clone() };
            sight.restrict(&mut row, &context);
            Some(row)
        };
        self.summary_mut().samples =
            samples.into_iter().filter_map(|address| shown_row(address, None)).collect();
        for (mut finding, examples) in findings {
            let rows = examples
                .into_iter()
                .filter_map(|it| shown_row((it.write, it.problem.row), it.problem.remark));
            finding.examples = rows.map(|row| Row { findings: vec![finding.code], ..row }).collect();
            finding.text = self.context.target.scrubber.text(&finding.text);
            self.summary_mut().findings.push(finding);
        }
        self.summary_mut().findings.sort_by_key(|finding| (finding.level, finding.code));
        Ok(())
    }

    /// The checks that a write draws.
    pub(super) fn checks_on(&self, write: usize) -> impl Iterator<Item = &Finding> {
        let checks = self.summary.findings.iter().filter(|finding| finding.level == Level::Check);
        checks.filter(move |finding| finding.writes.binary_search(&write).is_ok())
    }

    /// The checks that stand in the way of an apply with these options. One whose writes are all left out doesn't.
    pub fn open_checks(&self, options: &ApplyOptions) -> Vec<FindingCode> {
        let is_open = |finding: &&Finding| {
            let is_avoided =
                !finding.writes.is_empty() && finding.writes.iter().all(|write| options.skip.contains(write));
            finding.level == Level::Check
                && !is_avoided
                && !options.accepted.iter().any(|code| code == finding.code.as_str())
        };
        let mut codes: Vec<_> =
            self.summary.findings.iter().filter(is_open).map(|finding| finding.code).collect();
        codes.dedup();
        codes
    }
}

fn example_addresses(findings: &[(Finding, Vec<Example>)]) -> impl Iterator<Item = RowAddress> {
    findings.iter().flat_map(|(_, examples)| examples).map(|example| (example.write, example.problem.row))
}

/// Only for the examples that are shown, so it takes one search at the most.
async fn suggest_near_matches(look_ups: &LookUps, checked: &mut Checked, facts: &mut StoreFacts) {
    let examples = checked.findings.iter_mut().flat_map(|(_, examples)| examples);
    let mut absences: Vec<_> =
        examples.filter_map(|it| it.problem.absent.take().zip(it.problem.remark.as_mut())).collect();
    let mut spellings = BTreeMap::<&List, Vec<String>>::new();
    for (thing, _) in absences.iter().filter(|(thing, _)| thing.list.kind.find == Some(Find::ById)) {
        let unknown =
            likely_spellings(&thing.id).into_iter().filter(|id| !facts.was_looked_up(&thing.list, id));
        spellings.entry(&thing.list).or_default().extend(unknown);
    }
    for (list, ids) in spellings {
        // Without it, the finding only lacks its suggestion.
        let _ = look_ups.find(list, &ids, facts).await;
    }
    for (thing, remark) in &mut absences {
        remark.extend(near_match(thing, facts).map(|meant| format!(". Did you mean {meant}?")));
    }
}

fn near_match(Thing { list, id }: &Thing, facts: &StoreFacts) -> Option<String> {
    let known = &facts.lists.get(list)?.names;
    if list.kind.find == Some(Find::ById) {
        let existing: Vec<_> = likely_spellings(id).into_iter().filter(|id| known.contains_key(id)).collect();
        return existing.into_iter().min_by_key(|spelling| spelling.len().abs_diff(id.len()));
    }
    nearest(id, known.keys().map(String::as_str)).map(str::to_owned)
}
