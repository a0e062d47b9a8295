//! Gives a reviewed plan's rows a few at a time, so that a plan of any size can be listed.

use std::collections::BTreeSet;

use scapi_protocol::Failure;
use tokio_util::sync::CancellationToken;

use super::Review;
use super::rows::{Row, rows_of};
use super::sight::Sight;
use super::store_write::StoreWrite;
use super::subject::PRODUCT;
use crate::background::blocking;

/// As many as one search gives names for.
const WRITES_PER_BATCH: usize = 200;

type Writes = Box<dyn Iterator<Item = Result<(StoreWrite, Sight), Failure>> + Send>;

/// Whether rows are worth a search for their products' names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Names {
    /// One search for each 200 products that the review has not met yet.
    LookedUp,
    /// Only those that the review has already.
    Known,
}

/// See [`Review::rows`].
pub struct RowReader {
    review: Review,
    names: Names,
    writes: Option<Writes>,
}

impl Review {
    /// The rows of the writes from the `offset`th on, in the plan's order.
    pub fn rows(&self, offset: usize, names: Names) -> RowReader {
        RowReader {
            review: self.clone(),
            names,
            writes: Some(Box::new(self.store_writes(move |number| number > offset))),
        }
    }

    /// Looks up the name of every product in the plan, for its sheet.
    pub async fn look_up_names(&self) -> Result<(), Failure> {
        let review = self.clone();
        let products = blocking(move || review.products_in(|_| true)).await?;
        self.learn_names(&self.look_ups(CancellationToken::new()), products).await;
        Ok(())
    }

    pub(super) fn shown_rows(&self, write: &StoreWrite, sight: Sight) -> Vec<Row> {
        let mut rows = rows_of(write, &self.facts.read());
        let mut codes: Vec<_> = self.checks_on(write.number).map(|finding| finding.code).collect();
        codes.dedup();
        for row in &mut rows {
            row.findings.clone_from(&codes);
            sight.restrict(row, &self.context);
        }
        rows
    }
}

impl RowReader {
    /// The rows of the next 200 writes, or `None` after the last. Writes that change nothing have none.
    pub async fn next_batch(&mut self) -> Result<Option<Vec<Row>>, Failure> {
        let Some(mut writes) = self.writes.take() else { return Ok(None) };
        let (batch, writes) = blocking(move || {
            let batch: Result<Vec<_>, Failure> = writes.by_ref().take(WRITES_PER_BATCH).collect();
            (batch, writes)
        })
        .await;
        let batch = batch?;
        if batch.is_empty() {
            return Ok(None);
        }
        self.writes = Some(writes);
        if self.names == Names::LookedUp {
            let things = batch.iter().filter_map(|(write, _)| write.subject.as_ref()?.named_thing());
            let products: BTreeSet<_> =
                things.filter(|it| it.list.kind.name == PRODUCT).map(|it| it.id).collect();
            self.review.learn_names(&self.review.look_ups(CancellationToken::new()), products).await;
        }
        Ok(Some(batch.iter().flat_map(|(write, sight)| self.review.shown_rows(write, *sight)).collect()))
    }
}
