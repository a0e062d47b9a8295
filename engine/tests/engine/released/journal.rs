//! What the first release exported from `scapi_engine::journal`.

use scapi_engine::config::Folders;
use scapi_engine::journal::*;
use scapi_engine::policy::Action;
use scapi_engine::{CallKind, CallStatus, Decision};

use super::*;

implements!(History: Debug);
signature!(History::new(folders: &Folders) -> History);
signature!(History::check_writable(this: &History) -> Result<PathBuf, Failure>);
signature!(
    History::runs(this: &History, writes_only: bool)
        -> Result<impl Iterator<Item = Result<Transcript, Failure>>, Failure>
);
signature!(History::find(this: &History, prefix: &str) -> Result<Transcript, Failure>);

implements!(Transcript: Debug, Serialize);
public_struct!(Transcript {
    start: Start, status: String, end: Option<End>, calls: Vec<Call>, damaged_lines: usize,
});
signature!(Transcript::writes(this: &Transcript) -> impl Iterator<Item = &Call>);

implements!(Start: Debug, Clone, Serialize, DeserializeOwned);
public_struct!(Start {
    version: u32, execution_id: Uuid, started_at: Timestamp, organization_id: Option<String>,
    origin: Option<String>, site_id: Option<String>, instance_name: Option<String>,
    project_directory: String, dry_run: bool, simulated: bool, program: String,
});

implements!(Call: Debug, Clone, Serialize, DeserializeOwned);
public_struct!(Call {
    number: usize, at: Timestamp, kind: CallKind, method: Option<String>, path: Option<String>,
    operation: Option<String>, write: bool, for_plan: bool, verdict: Option<Action>,
    reason: Option<String>, approval: Option<Decision>, status: CallStatus, http_status: Option<u16>,
    attempts: u32, duration_ms: Option<u64>, correlation_id: Option<String>, code: Option<String>,
    body: Option<Box<RawValue>>,
});

implements!(End: Debug, Clone, Serialize, DeserializeOwned);
public_struct!(End { ended_at: Timestamp, status: String, code: Option<String>, unrecorded_reads: usize });

const _: u32 = VERSION;
