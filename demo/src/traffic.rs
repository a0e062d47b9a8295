//! The record and the counts of requests.

use std::sync::Arc;

use crate::Request;
use crate::tenant::{Shared, lock};

#[derive(Default)]
pub struct Traffic {
    record: bool,
    pub requests: Vec<Request>,
    pub arrived: usize,
    pub in_flight: usize,
    pub peak: usize,
    pub abandoned: usize,
}

impl Traffic {
    pub fn new(record: bool) -> Self {
        Self { record, ..Self::default() }
    }
}

/// A request being answered. Dropped unfinished, it counts as abandoned by the client.
pub struct Exchange {
    shared: Arc<Shared>,
    pub number: usize,
    finished: bool,
}

impl Exchange {
    pub fn begin(shared: &Arc<Shared>, request: &Request) -> Self {
        let mut traffic = lock(&shared.traffic);
        if traffic.record {
            traffic.requests.push(request.clone());
        }
        let number = traffic.arrived;
        traffic.arrived += 1;
        traffic.in_flight += 1;
        traffic.peak = traffic.peak.max(traffic.in_flight);
        Self { shared: Arc::clone(shared), number, finished: false }
    }

    pub fn answered(&self, status: u16) {
        if let Some(request) = lock(&self.shared.traffic).requests.get_mut(self.number) {
            request.status = Some(status);
        }
    }

    pub fn finish(mut self) {
        self.finished = true;
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let mut traffic = lock(&self.shared.traffic);
        traffic.in_flight -= 1;
        traffic.abandoned += usize::from(!self.finished);
    }
}
