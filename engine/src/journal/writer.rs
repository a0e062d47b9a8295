//! The thread that writes journals, and each run's handle on it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread::{self, Thread};
use std::time::Duration;

use scapi_protocol::{Code, Failure};
use tokio::sync::oneshot;
use uuid::Uuid;

use super::file::OpenFile;
use super::folder::{self, READS, Shelf, WRITES};
use super::record::{Call, End, Record, Start};
use crate::config::Folders;

/// With this many orders waiting for a stuck disk, reads go unrecorded instead of using up memory.
const MAX_BACKLOG: usize = 50_000;
/// The most orders that are taken at once, before their writes are synced.
const BATCH: usize = 256;
/// A shelf is tidied for the first run that a process puts on it, again after this many, and
/// after any large run.
const TIDY_EVERY: usize = 50;
/// How long an ending process waits for a stuck disk. No write's intent is still waiting then.
const FLUSH_PATIENCE: Duration = Duration::from_millis(400);
/// Records that nobody waits for gather this long, so that writing them takes no core from a short run.
const GATHER: Duration = Duration::from_millis(10);

type Receipt = oneshot::Sender<Result<(), String>>;

enum Order {
    Open(Start),
    Append(Uuid, Call),
    Commit(Uuid, Call, Receipt),
    Hide(Uuid, Vec<String>),
    Close(Uuid, End),
    Flush(oneshot::Sender<()>),
}

impl Order {
    fn is_awaited(&self) -> bool {
        matches!(self, Self::Commit(..) | Self::Flush(_))
    }
}

#[derive(Clone)]
struct Queue {
    orders: mpsc::Sender<Order>,
    thread: Option<Thread>,
    backlog: Arc<AtomicUsize>,
}

impl Queue {
    fn push(&self, order: Order) {
        self.backlog.fetch_add(1, Ordering::Relaxed);
        let waiting = self.thread.as_ref().filter(|_| order.is_awaited());
        // Without the thread, a commit's receipt is dropped, and that refuses the write.
        let _ = self.orders.send(order);
        waiting.inspect(|thread| thread.unpark());
    }
}

/// Starts its thread when the first run needs it.
pub(crate) struct Journal {
    root: Option<PathBuf>,
    queue: OnceLock<Queue>,
}

impl Journal {
    pub fn new(folders: &Folders) -> Self {
        Self { root: folder::root(folders), queue: OnceLock::new() }
    }

    pub fn open(&self, start: Start) -> RunJournal {
        let queue = self.queue.get_or_init(|| {
            let (orders, incoming) = mpsc::channel();
            let backlog = Arc::<AtomicUsize>::default();
            let (desk, left) = (Desk { root: self.root.clone(), ..Desk::default() }, backlog.clone());
            let spawned =
                thread::Builder::new().name("journal".into()).spawn(move || desk.work(&incoming, &left));
            Queue { orders, thread: spawned.ok().map(|handle| handle.thread().clone()), backlog }
        });
        let open = Some((start.execution_id, queue.clone()));
        queue.push(Order::Open(start));
        RunJournal { open, ..RunJournal::off() }
    }

    pub async fn flush(&self) {
        let Some(queue) = self.queue.get() else { return };
        let (done, flushed) = oneshot::channel();
        queue.push(Order::Flush(done));
        let _ = tokio::time::timeout(FLUSH_PATIENCE, flushed).await;
    }
}

/// One run's journal.
pub(crate) struct RunJournal {
    open: Option<(Uuid, Queue)>,
    calls: AtomicUsize,
    unrecorded_reads: AtomicUsize,
}

impl RunJournal {
    /// One that records nothing and lets every write pass.
    pub fn off() -> Self {
        Self { open: None, calls: AtomicUsize::new(0), unrecorded_reads: AtomicUsize::new(0) }
    }

    pub fn is_on(&self) -> bool {
        self.open.is_some()
    }

    pub fn next_number(&self) -> usize {
        self.calls.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub fn append(&self, call: Call) {
        let Some((id, queue)) = &self.open else { return };
        if !call.write && queue.backlog.load(Ordering::Relaxed) > MAX_BACKLOG {
            self.unrecorded_reads.fetch_add(1, Ordering::Relaxed);
        } else {
            queue.push(Order::Append(*id, call));
        }
    }

    /// Returns once the record is on the disk.
    pub async fn commit(&self, call: Call) -> Result<(), Failure> {
        let Some((id, queue)) = &self.open else { return Ok(()) };
        let (receipt, committed) = oneshot::channel();
        queue.push(Order::Commit(*id, call, receipt));
        committed.await.unwrap_or_else(|_| Err("its thread is not running".into())).map_err(|cause| {
            Failure::new(
                Code::JournalFailed,
                format!("The write was not sent, since the journal can't record it: {cause}."),
            )
            .with_hint(folder::WAY_OUT)
        })
    }

    /// Takes values that turned out to be secrets out of the stored program.
    pub fn hide(&self, secrets: Vec<String>) {
        if let Some((id, queue)) = self.open.as_ref().filter(|_| !secrets.is_empty()) {
            queue.push(Order::Hide(*id, secrets));
        }
    }

    pub fn close(self, status: &str, code: Option<Code>) {
        let Some((id, queue)) = self.open else { return };
        let end = End {
            ended_at: jiff::Timestamp::now(),
            status: status.to_owned(),
            code: code.map(|code| code.to_string()),
            unrecorded_reads: self.unrecorded_reads.into_inner(),
        };
        queue.push(Order::Close(id, end));
    }
}

/// The thread's own state.
#[derive(Default)]
struct Desk {
    root: Option<PathBuf>,
    files: HashMap<Uuid, Result<OpenFile, String>>,
    /// Commits that are written and wait for one shared sync.
    unsynced: HashMap<Uuid, Vec<Receipt>>,
    opened: usize,
    closed_with_writes: usize,
}

impl Desk {
    fn work(mut self, incoming: &mpsc::Receiver<Order>, backlog: &AtomicUsize) {
        while let Ok(first) = incoming.recv() {
            let mut batch: Vec<_> = [first].into_iter().chain(incoming.try_iter().take(BATCH)).collect();
            if batch.len() < BATCH && !batch.iter().any(Order::is_awaited) {
                thread::park_timeout(GATHER);
                batch.extend(incoming.try_iter().take(BATCH));
            }
            for order in batch {
                backlog.fetch_sub(1, Ordering::Relaxed);
                self.carry_out(order);
            }
            for file in self.files.values_mut().flatten() {
                // A disk that refuses this refuses the run's next record too, and that is reported.
                let _ = file.write_masks();
            }
            for (id, receipts) in std::mem::take(&mut self.unsynced) {
                let synced = self.with_file(id, OpenFile::sync);
                receipts.into_iter().for_each(|receipt| drop(receipt.send(synced.clone())));
            }
        }
    }

    fn carry_out(&mut self, order: Order) {
        match order {
            Order::Open(start) => {
                let id = start.execution_id;
                let root = self.root.as_ref().ok_or_else(|| folder::NO_HOME.to_owned());
                let file =
                    root.and_then(|root| OpenFile::create(root, start).map_err(|error| self.explain(&error)));
                self.files.insert(id, file);
                if self.opened.is_multiple_of(TIDY_EVERY) {
                    self.tidy(&READS, false);
                }
                self.opened += 1;
            }
            Order::Append(id, call) => drop(self.with_file(id, |file| file.append(&Record::Call(call)))),
            Order::Commit(id, call, receipt) => {
                match self.with_file(id, |file| file.append(&Record::Call(call))) {
                    Ok(()) => self.unsynced.entry(id).or_default().push(receipt),
                    failed => drop(receipt.send(failed)),
                }
            }
            Order::Hide(id, secrets) => drop(self.with_file(id, |file| file.hide(secrets))),
            Order::Close(id, end) => {
                let close = |file: &mut OpenFile| file.write_masks().and(file.append(&Record::End(end)));
                if let Err(cause) = self.with_file(id, close) {
                    tracing::warn!("This run is missing from the journal, or incomplete in it: {cause}.");
                }
                if let Some(Ok(file)) = self.files.remove(&id) {
                    self.shelve(file);
                }
            }
            Order::Flush(done) => drop(done.send(())),
        }
    }

    fn with_file(
        &mut self,
        id: Uuid,
        action: impl FnOnce(&mut OpenFile) -> std::io::Result<()>,
    ) -> Result<(), String> {
        let file =
            self.files.get_mut(&id).ok_or("the run is over")?.as_mut().map_err(|cause| cause.clone())?;
        action(file).map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &std::io::Error) -> String {
        format!("{}: {error}", self.root.clone().unwrap_or_default().display())
    }

    fn shelve(&mut self, file: OpenFile) {
        let (bytes, wrote) = (file.length(), file.is_among_writes());
        drop(file);
        let shelf = if wrote { &WRITES } else { &READS };
        if shelf.is_large(bytes) || (wrote && self.closed_with_writes.is_multiple_of(TIDY_EVERY)) {
            self.tidy(shelf, true);
        }
        self.closed_with_writes += usize::from(wrote);
    }

    fn tidy(&self, shelf: &Shelf, weigh: bool) {
        if let Some(root) = &self.root {
            // A folder that can't be listed can't be written either, and that is reported.
            let _ = shelf.tidy(root, weigh);
        }
    }
}
