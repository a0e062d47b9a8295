//! Keeps the pages of a list that were read ahead of the program, so that they take none of the worker's memory.

use parking_lot::Mutex;
use scapi_protocol::{Code, Failure};

use crate::spool::{Place, Spool};

/// A million items of two kilobytes.
const MAX_BYTES: usize = 2 << 30;
/// The index of batches must stay small too, however little each holds.
const LEAST_BATCH_BYTES: usize = 1024;

/// Its methods block.
#[derive(Default)]
pub(super) struct Stash(Mutex<Batches>);

#[derive(Default)]
struct Batches {
    spool: Spool,
    places: Vec<Place>,
    bytes: usize,
}

impl Stash {
    /// Gives the number under which the batch is kept.
    pub fn keep(&self, batch: &[u8]) -> Result<usize, Failure> {
        let batches = &mut *self.0.lock();
        batches.bytes += batch.len().max(LEAST_BATCH_BYTES);
        if batches.bytes > MAX_BYTES {
            let message = format!("The rest of the open lists is over the limit of {MAX_BYTES} bytes.");
            return Err(Failure::new(Code::FileLimit, message).with_hint("Narrow the list, or use `select`."));
        }
        batches.places.push(batches.spool.push_bytes(batch)?);
        Ok(batches.places.len() - 1)
    }

    pub fn fetch(&self, number: usize) -> Result<Vec<u8>, Failure> {
        let batches = self.0.lock();
        match batches.places.get(number) {
            Some(place) => batches.spool.bytes_at(*place),
            None => Err(Failure::new(Code::ArgumentInvalid, "No such batch is kept.")),
        }
    }
}
