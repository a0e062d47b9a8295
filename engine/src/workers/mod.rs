//! Keeps single-use workers booted and waiting.

mod fork_server;
mod link;

use std::collections::VecDeque;
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use scapi_frames::control::Settings;
use scapi_frames::{Code, Failure, FromWorker, Report};

use self::fork_server::ForkServer;
pub(crate) use self::fork_server::{Freezer, Process};
use self::link::split;
pub(crate) use self::link::{Frame, FrameReader, FrameWriter, LinkError};
use crate::lock;
use crate::options::Options;

/// While spares remain, booting another waits this long, so that it doesn't slow a short program.
const REFILL_DELAY: Duration = Duration::from_millis(2);

/// The frame that starts a program, and the contracts' descriptor that rides on it.
type FirstFrame<'a> = (&'a [u8], Option<BorrowedFd<'a>>);

/// A worker and the parent's end of its socket. Dropping it kills the process.
pub(crate) struct Worker {
    pub reader: FrameReader,
    pub writer: FrameWriter,
    pub process: Process,
}

pub(crate) struct Pool {
    executable: Option<PathBuf>,
    settings: Settings,
    spares: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    server: Option<ForkServer>,
    waiting: VecDeque<Worker>,
    closed: bool,
}

impl Worker {
    /// Starts a worker that the host supplied, as [`Pool::start`] does one of its own.
    pub async fn adopt(
        socket: UnixStream,
        first: FirstFrame<'_>,
        accept: impl Fn(&Report) -> Result<(), Failure>,
    ) -> Result<(Self, Report), Failure> {
        let (reader, writer) = split(socket).map_err(|error| unavailable(&error))?;
        let mut worker = Self { reader, writer, process: Process::foreign() };
        let report =
            worker.begin(Some(first), &accept).await?.ok_or_else(|| unavailable(&"it never got ready"))?;
        Ok((worker, report))
    }

    /// Waits until the worker is confined and booted, and sends its first frame. `None` if it is unfit.
    async fn begin(
        &mut self,
        first: Option<FirstFrame<'_>>,
        accept: &impl Fn(&Report) -> Result<(), Failure>,
    ) -> Result<Option<Report>, Failure> {
        let Ok(Frame { header: FromWorker::Ready(report), .. }) = self.reader.next(0).await else {
            return Ok(None);
        };
        accept(&report)?;
        Ok(match first {
            Some((frame, descriptor)) => self.writer.send(frame, descriptor).await.ok().map(|()| report),
            None => Some(report),
        })
    }
}

impl Pool {
    pub fn new(options: &Options) -> Self {
        Self {
            executable: options.executable.clone(),
            settings: Settings { max_memory_mib: options.limits.max_memory_mib, jitless: options.jitless },
            spares: options.spare_workers,
            state: Mutex::default(),
        }
    }

    /// Boots the spares, and at least `least` workers.
    pub fn fill(&self, least: usize) {
        let mut state = lock(&self.state);
        while state.waiting.len() < self.spares.max(least) {
            // The run that needs a worker will meet the same error, and report it.
            let Ok(worker) = self.spawn(&mut state) else { break };
            state.waiting.push_back(worker);
        }
    }

    /// Takes a worker, has `accept` judge its report, and sends it its first frame.
    pub async fn start(
        self: &Arc<Self>,
        first: Option<FirstFrame<'_>>,
        accept: impl Fn(&Report) -> Result<(), Failure>,
    ) -> Result<(Worker, Report), Failure> {
        // A worker that died while it waited never saw the program, so another may take its place.
        let mut attempts = self.spares + 2;
        loop {
            let mut worker = self.take()?;
            if let Some(report) = worker.begin(first, &accept).await? {
                self.refill();
                return Ok((worker, report));
            }
            attempts -= 1;
            if attempts == 0 {
                return Err(unavailable(&worker.process.ending().await));
            }
        }
    }

    /// Kills every worker, and waits until they are gone.
    pub async fn close(&self) {
        let state = std::mem::replace(&mut *lock(&self.state), State { closed: true, ..State::default() });
        if let Some(server) = state.server {
            server.close().await;
        }
    }

    fn take(&self) -> Result<Worker, Failure> {
        let mut state = lock(&self.state);
        state.waiting.retain(|worker| worker.process.is_alive());
        state.waiting.pop_front().map_or_else(|| self.spawn(&mut state), Ok)
    }

    fn refill(self: &Arc<Self>) {
        if lock(&self.state).waiting.len() + 1 < self.spares {
            return self.fill(0);
        }
        let pool = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep(REFILL_DELAY).await;
            pool.fill(0);
        });
    }

    fn spawn(&self, state: &mut State) -> Result<Worker, Failure> {
        if state.closed {
            return Err(Failure::new(Code::ExecutionCancelled, "The engine is shutting down."));
        }
        let server = match state.server.take().filter(ForkServer::is_alive) {
            Some(server) => server,
            None => ForkServer::start(self.executable.as_deref(), self.settings)
                .map_err(|error| unavailable(&error))?,
        };
        let (socket, process) = state.server.insert(server).spawn().map_err(|error| unavailable(&error))?;
        let (reader, writer) = split(socket).map_err(|error| unavailable(&error))?;
        Ok(Worker { reader, writer, process })
    }
}

fn unavailable(cause: &dyn std::fmt::Display) -> Failure {
    Failure::new(Code::WorkerUnavailable, format!("No worker could be started: {cause}."))
        .with_hint("Nothing ran. SCAPI_LOG=debug shows what the worker printed.")
}
