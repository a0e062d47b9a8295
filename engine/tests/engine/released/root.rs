//! What the first release exported from `scapi_engine`.

use scapi_engine::config::{Config, Folders, Launch, Resolution, Selection};
use scapi_engine::policy::{Action, Policy};
use scapi_engine::snippets::Snippets;
use scapi_engine::*;

use super::*;

implements!(Class: Debug, Clone, Copy, PartialEq, Eq);
variants!(Class: Failed, Config, Refused, Limit, Interrupted);

implements!(Failure: Debug, Clone, PartialEq, Eq, Serialize, DeserializeOwned, Error);
public_struct!(Failure { code: Code, message: String, hint: Option<String>, location: Option<Location> });
signature!(Failure::new(code: Code, message: impl Into<String>) -> Failure);
signature!(Failure::with_hint(this: Failure, hint: impl Into<String>) -> Failure);

implements!(Location: Debug, Clone, PartialEq, Eq, Serialize, DeserializeOwned);
public_struct!(Location { line: u32, column: u32, source: String });
const _: usize = Location::MAX_SOURCE_CHARS;
const _: usize = Location::LEAD_CHARS;
signature!(Location::new(line: u32, column: u32, text: &str) -> Location);
signature!(Location::offset_in_source(this: &Location) -> usize);

implements!(Level: Debug, Clone, Copy, PartialEq, Eq, Serialize, DeserializeOwned);
variants!(Level: Log, Warn, Error);

implements!(Report: Debug, Clone, Default, Serialize, DeserializeOwned);
public_struct!(Report { v8: String, build: String, layers: Vec<Layer> });

implements!(Layer: Debug, Clone, Serialize, DeserializeOwned);
public_struct!(Layer { name: String, active: bool, detail: String });

implements!(Approval: Debug);
fields!(Approval { prompt: Prompt });
signature!(Approval::answer(this: Approval, decision: Decision));
signature!(async Approval::withdrawn(this: &mut Approval));

implements!(Prompt: Debug, Clone);
public_struct!(Prompt {
    execution_id: Uuid, operation: String, organization_id: String, production: bool, method: String,
    target: String, body: Option<Value>, reason: String, earlier_writes: usize,
});
signature!(Prompt::text(this: &Prompt) -> String);

implements!(Decision: Debug, Clone, Copy, PartialEq, Eq, Serialize, DeserializeOwned);
variants!(Decision: Approve, ApproveOperation, Decline, Dismiss, Unsupported);

implements!(Scopes: Debug, Default, Serialize);
public_struct!(Scopes { granted: Vec<String>, refused: Vec<String> });

signature!(Contracts::catalog(this: &Contracts) -> &Catalog);
signature!(Contracts::warnings(this: &Contracts) -> &[String]);
signature!(Contracts::rule_warnings(this: &Contracts, policy: &Policy) -> Vec<String>);

implements!(Engine: Clone);
signature!(Engine::new(options: Options) -> Engine);
signature!(Engine::warm_up(this: &Engine));
signature!(Engine::rouse(this: &Engine));
signature!(Engine::start(this: &Engine, execution: Execution) -> Run);
signature!(async Engine::execute(this: &Engine, execution: Execution) -> Outcome);
signature!(Engine::start_on(this: &Engine, worker: UnixStream, execution: Execution) -> Run);
signature!(async Engine::shutdown(this: &Engine));
signature!(Engine::options(this: &Engine) -> &Options);
signature!(Engine::folders(this: &Engine) -> &Folders);
signature!(Engine::snippets(this: &Engine) -> &Snippets);
signature!(Engine::configuration(this: &Engine, selection: &Selection) -> Result<Config, Failure>);
signature!(
    async Engine::contracts(this: &Engine, config: Option<&Config>) -> Result<Arc<Contracts>, Failure>
);
signature!(
    async Engine::sync(this: &Engine, config: &Config, progress: impl Fn(usize, usize) + Sync)
        -> Result<Synced, Failure>
);
signature!(
    async Engine::admin_scopes(this: &Engine, config: &Config, wanted: &[String]) -> Result<Scopes, Failure>
);
signature!(
    async Engine::guest_scopes(this: &Engine, config: &Config, site: &str) -> Result<Vec<String>, Failure>
);
signature!(async Engine::worker_report(this: &Engine) -> Result<Report, Failure>);
signature!(Engine::refuse_secrets(this: &Engine, source: &str, selection: &Selection) -> Result<(), Failure>);

implements!(Operation: Debug, Clone, Serialize);
public_struct!(Operation {
    kind: CallKind, method: Option<String>, path: Option<String>, status: CallStatus,
    http_status: Option<u16>, write: bool,
});

implements!(CallKind: Debug, Clone, Copy, PartialEq, Eq, Serialize, DeserializeOwned);
variants!(CallKind: Request, Auth);

implements!(CallStatus: Debug, Clone, Copy, PartialEq, Eq, Serialize, DeserializeOwned);
variants!(CallStatus: NotSent, AwaitingConfirmation, InFlight, Completed, Unknown, Failed);

implements!(Progress: Debug, Clone, Copy, PartialEq, Eq);
public_struct!(Progress { done: usize, in_flight: usize, elapsed: std::time::Duration });

implements!(Options: Debug, Clone);
public_struct!(Options {
    launch: Launch, limits: Limits, dry_run: bool, allow_token_export: bool, journal: bool,
    simulated: bool, require_sandbox: bool, jitless: bool, executable: Option<PathBuf>,
    spare_workers: usize, max_running: usize, max_queued: usize, max_paused: usize,
    approval_timeout: Duration,
});
signature!(Options::new(launch: Launch, limits: Limits) -> Options);

implements!(Limits: Debug, Clone, Copy, PartialEq, Eq);
public_struct!(Limits {
    timeout: Duration, search_timeout: Duration, max_calls: usize, max_concurrency: usize,
    max_request_bytes: usize, max_response_bytes: usize, max_total_response_bytes: Option<usize>,
    max_result_bytes: usize, max_console_bytes: Option<usize>, max_program_bytes: usize,
    max_memory_mib: usize, max_searches: usize, max_snippet_calls: usize,
});
const _: Limits = Limits::ASSISTANT;
const _: Limits = Limits::SCRIPT;
const _: usize = Limits::MAX_INPUT_BYTES;

implements!(Outcome: Debug);
public_struct!(Outcome {
    id: Uuid, result: Result<Box<RawValue>, Failure>, preview: Option<Box<RawValue>>, cancelled: bool,
    resolution: Option<Resolution>, operations: Vec<Operation>, logs: Vec<String>,
    plan: Option<Vec<PlannedWrite>>, warnings: Vec<String>, schema_source: Option<&'static str>,
    schema_failures: Vec<SchemaFailure>,
});
signature!(Outcome::new(id: Uuid, result: Result<Box<RawValue>, Failure>) -> Outcome);
signature!(Outcome::status(this: &Outcome) -> &'static str);

implements!(SchemaFailure: Debug, Clone, Serialize);
public_struct!(SchemaFailure { api: String, error: String });

implements!(PlannedWrite: Debug, Clone, Serialize);
public_struct!(PlannedWrite {
    operation: String, method: String, path: String, body: Option<Value>, verdict: Action, reason: String,
    exists: Option<bool>, changes: Option<Vec<Change>>, warnings: Vec<String>,
});

implements!(Change: Debug, Clone, Serialize);
public_struct!(Change { field: String, before: Option<Value>, after: Option<Value> });

implements!(Execution: Debug, Clone, Default);
public_struct!(Execution {
    code: String, input: Option<Box<RawValue>>, selection: Selection, search: Option<Search>,
    dry_run: bool, reads_only: bool, caller: String, stream_logs: bool,
});

implements!(Search: Debug, Clone, Default);
public_struct!(Search {
    api: Option<String>, auth_type: Option<String>, outline: bool, live: bool, refresh: bool,
});

implements!(Event: Debug);

implements!(Run: Debug);
signature!(Run::monitor(this: &Run) -> Monitor);
signature!(async Run::next(this: &mut Run) -> Event);
signature!(async Run::finish(this: Run) -> Outcome);

implements!(Monitor: Debug, Clone);
signature!(Monitor::id(this: &Monitor) -> Uuid);
signature!(Monitor::cancel(this: &Monitor));
signature!(Monitor::progress(this: &Monitor) -> Progress);
signature!(Monitor::operations(this: &Monitor) -> Vec<Operation>);

implements!(Synced: Debug, Serialize);
public_struct!(Synced { path: PathBuf, apis: Vec<String>, failures: Vec<SchemaFailure> });

implements!(Code: Debug, Display, Clone, Copy, PartialEq, Eq, Hash, Serialize, DeserializeOwned);
const _: &[Code] = Code::ALL;
const _: fn(Level, String) -> Event = Event::Log;
const _: fn(Approval) -> Event = Event::Approval;
const _: fn(Box<Outcome>) -> Event = Event::Finished;
implements!(Engine: Send, Sync);
implements!(Run: Send);
signature!(preview(json: &str, max_bytes: usize) -> String);
signature!(
    encode_path(path: &str, params: &Map<String, Value>, organization_id: &str) -> Result<String, Failure>
);
signature!(encode_query(query: &Map<String, Value>, parameters: &[Parameter]) -> Result<String, Failure>);
signature!(text::printable(text: &str) -> Cow<'_, str>);
signature!(text::cut(text: &str, max_chars: usize) -> Cow<'_, str>);
