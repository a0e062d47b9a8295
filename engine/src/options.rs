//! What is fixed when an engine starts. No execution can loosen any of it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::config::{Config, Launch};
use crate::storage::Backend;

const MIB: usize = 1024 * 1024;

/// How to start an engine.
#[derive(Clone)]
pub struct Options {
    /// Where configuration and policy come from.
    pub launch: Launch,
    /// What one execution may use.
    pub limits: Limits,
    /// Records every execution's writes instead of sending them.
    pub dry_run: bool,
    /// Keeps the plan of each dry run, so that it can be applied.
    pub saves_plans: bool,
    /// Reads and keeps the earlier values of each write, so that it can be undone. It needs the journal.
    pub records_undo: bool,
    /// Answers yes wherever policy asks for approval. It lifts no block.
    pub approves_all: bool,
    /// Whether a write that destroys what no undo restores, or whose price looks wrong, needs approval
    /// on every tenant, as an assistant's does.
    pub asks_before_loss: bool,
    /// Lets programs call `auth.accountManager()`, whose token no policy binds.
    pub allow_token_export: bool,
    /// Lets `scapi.shopper({login, trusted: true})` act as any customer, without a password.
    pub allow_trusted_shopper: bool,
    /// The entries of `dw.json` that `scapi.instance(name)` may read.
    pub other_instances: Vec<String>,
    /// The table files, and folders of them, that `files.read` may open.
    pub read_paths: Vec<PathBuf>,
    /// Those that `files.write` may create or replace.
    pub write_paths: Vec<PathBuf>,
    /// Lets `files.write` put a plain name, such as `orders.xlsx`, into the caller's private exports.
    pub allow_exports: bool,
    /// A shared database for the journal, plans and snippets. Without one they are in the user's data folder.
    pub database: Option<Arc<dyn Backend>>,
    /// Lets a small plan be applied where nobody can be asked, as an assistant's program could have written it.
    pub applies_unasked: bool,
    /// Keeps a journal of each execution.
    pub journal: bool,
    /// Marks outcomes and journals as those of a simulated tenant.
    pub simulated: bool,
    /// Says, for a method and a path template, whether the simulated tenant has that operation.
    pub simulates_operation: Option<fn(&str, &str) -> bool>,
    /// Refuses to run when a confinement layer is missing.
    pub require_sandbox: bool,
    /// Runs programs even where the kernel denies a worker neither files nor sockets.
    pub allow_unconfined: bool,
    /// Runs V8 with executable memory denied.
    pub jitless: bool,
    /// The `scapi-run` executable to start workers from. The running one when `None`.
    pub executable: Option<PathBuf>,
    /// How many booted workers are kept waiting.
    pub spare_workers: usize,
    /// How many programs run at once. Others queue.
    pub max_running: usize,
    /// How many programs of one caller may queue. Others are refused at once.
    pub max_queued: usize,
    /// How many programs of one caller may wait for an approval. They don't count as running.
    pub max_paused: usize,
    /// How long an approval stays open.
    pub approval_timeout: Duration,
}

impl Options {
    /// The defaults, for a host that runs many programs. They grant programs nothing.
    pub fn new(launch: Launch, limits: Limits) -> Self {
        Self {
            launch,
            limits,
            dry_run: false,
            saves_plans: false,
            records_undo: true,
            approves_all: false,
            asks_before_loss: false,
            allow_token_export: false,
            allow_trusted_shopper: false,
            other_instances: Vec::new(),
            read_paths: Vec::new(),
            write_paths: Vec::new(),
            allow_exports: false,
            database: None,
            applies_unasked: false,
            journal: true,
            simulated: false,
            simulates_operation: None,
            require_sandbox: false,
            allow_unconfined: false,
            jitless: false,
            executable: None,
            spare_workers: 2,
            max_running: 8,
            max_queued: 64,
            max_paused: 16,
            approval_timeout: Duration::from_secs(600),
        }
    }
}

/// What one execution may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// Wall time, without waits for approval.
    pub timeout: Duration,
    /// How much longer a program that has sent no write may go on, while it gets answers or plans writes at least
    /// once in every `timeout`.
    pub max_overtime: Duration,
    /// Wall time of a discovery program.
    pub search_timeout: Duration,
    /// Requests and token exports, refused ones included. Retries and token grants are not counted.
    pub max_calls: usize,
    /// Requests that only read. With `None` they count toward `max_calls`.
    pub max_reads: Option<usize>,
    /// Writes that a dry run holds back. They don't count as calls.
    pub max_plan_writes: usize,
    /// How long after one of our writes a read may still show the state before it.
    pub read_lag: Duration,
    /// The most requests in flight. A run has fewer while the tenant is slow or loaded, and the others queue.
    pub max_concurrency: usize,
    /// The same on a production tenant, whose capacity shoppers share.
    pub max_concurrency_on_production: usize,
    /// One request's body.
    pub max_request_bytes: usize,
    /// One response's body, decompressed.
    pub max_response_bytes: usize,
    /// All response bodies together.
    pub max_total_response_bytes: Option<usize>,
    /// The result, as compact JSON.
    pub max_result_bytes: usize,
    /// All console output.
    pub max_console_bytes: Option<usize>,
    /// The program's text.
    pub max_program_bytes: usize,
    /// The heap and array buffers.
    pub max_memory_mib: usize,
    /// Calls of `spec.search`.
    pub max_searches: usize,
    /// Calls of `codemode`.
    pub max_snippet_calls: usize,
}

impl Limits {
    /// For an assistant's tool calls, whose results go into a model's context.
    pub const ASSISTANT: Self = Self {
        timeout: Duration::from_secs(30),
        max_overtime: Duration::from_secs(15 * 60),
        search_timeout: Duration::from_secs(10),
        max_calls: 20,
        max_reads: Some(5000),
        max_plan_writes: 100_000,
        read_lag: Duration::from_secs(3),
        max_concurrency: 64,
        max_concurrency_on_production: 16,
        max_request_bytes: MIB,
        max_response_bytes: MIB,
        max_total_response_bytes: Some(1024 * MIB),
        max_result_bytes: 24_000,
        max_console_bytes: Some(65_536),
        max_program_bytes: 32_768,
        max_memory_mib: 128,
        max_searches: 50,
        max_snippet_calls: 100,
    };

    /// For bulk scripts.
    pub const SCRIPT: Self = Self {
        timeout: Duration::from_secs(600),
        max_overtime: Duration::ZERO,
        search_timeout: Duration::from_secs(600),
        max_calls: 10_000,
        max_reads: None,
        max_plan_writes: 1_000_000,
        read_lag: Self::ASSISTANT.read_lag,
        max_concurrency: Self::ASSISTANT.max_concurrency,
        max_concurrency_on_production: Self::ASSISTANT.max_concurrency_on_production,
        max_request_bytes: MIB,
        max_response_bytes: 10 * MIB,
        max_total_response_bytes: None,
        max_result_bytes: 64 * MIB,
        max_console_bytes: None,
        max_program_bytes: MIB,
        max_memory_mib: 512,
        max_searches: 10_000,
        max_snippet_calls: 10_000,
    };

    /// The most that a program's `input` may take, as JSON.
    pub const MAX_INPUT_BYTES: usize = 64 * MIB;

    pub(crate) fn max_concurrency_on(&self, config: &Config) -> usize {
        if config.is_production() { self.max_concurrency_on_production } else { self.max_concurrency }
    }
}
