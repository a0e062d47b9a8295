//! The journal's format. A reader ignores members that it doesn't know.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use uuid::Uuid;

use super::status::Decision;
use super::status::{CallKind, CallStatus};
use crate::config::Config;
use crate::policy::Action;

/// The format that this release writes, and the newest that it reads.
pub const VERSION: u32 = 1;

/// One line.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Record {
    Start(Start),
    /// A later record of the same call replaces an earlier one, except for its body.
    Call(Call),
    End(End),
}

/// The first line.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Start {
    /// The file's format.
    pub version: u32,
    /// The execution's id, which its requests carry as their `correlation-id`.
    pub execution_id: Uuid,
    /// When the program started.
    pub started_at: Timestamp,
    /// The tenant, if one was configured.
    pub organization_id: Option<String>,
    /// Where requests went.
    pub origin: Option<String>,
    /// The default site.
    pub site_id: Option<String>,
    /// The entry of `dw.json`.
    pub instance_name: Option<String>,
    /// Where the configuration was read.
    pub project_directory: String,
    /// Whether writes were held back.
    pub dry_run: bool,
    /// Whether the tenant was the simulated one.
    pub simulated: bool,
    /// The program's text, with secrets redacted. It must stay the last member, where masking finds it.
    pub program: String,
}

/// One request or token export.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    /// Its place in the run, from 1.
    pub number: usize,
    /// When the program made it.
    pub at: Timestamp,
    /// A request or a token export.
    pub kind: CallKind,
    /// In upper case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    /// The path and query.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The operation's id, once the request was routed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// Whether it can change the tenant.
    pub write: bool,
    /// Whether it is a dry run's own read, for the values before a write.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub for_plan: bool,
    /// What policy said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Action>,
    /// The level or rule behind the verdict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What a person said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Decision>,
    /// How far it got.
    pub status: CallStatus,
    /// The server's last answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http_status: Option<u16>,
    /// How often it was sent.
    pub attempts: u32,
    /// From the first attempt to the end of the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    /// The server's id for it, which Salesforce's support asks for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub correlation_id: Option<String>,
    /// The error that the program got instead of a response.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// A write's body, with secrets redacted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Box<RawValue>>,
}

/// The last line of a run that ended in good order.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct End {
    /// When.
    pub ended_at: Timestamp,
    /// `completed`, `failed` or `cancelled`.
    pub status: String,
    /// The failure's code. Its message isn't kept, since it may quote a response.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// How many reads are missing because the disk couldn't keep up.
    pub unrecorded_reads: usize,
}

impl Start {
    pub(crate) fn new(
        execution_id: Uuid,
        program: String,
        config: &Config,
        dry_run: bool,
        simulated: bool,
    ) -> Self {
        Self {
            version: VERSION,
            execution_id,
            started_at: Timestamp::now(),
            organization_id: config.tenant.as_ref().map(|tenant| tenant.organization_id().to_string()),
            origin: config.scapi_origin.as_ref().map(|origin| origin.origin().ascii_serialization()),
            site_id: config.site_id.clone(),
            instance_name: config.resolution.configuration.instance_name.clone(),
            project_directory: config.resolution.project_directory.path.clone(),
            dry_run,
            simulated,
            program,
        }
    }
}

impl Call {
    pub(crate) fn new(number: usize, kind: CallKind) -> Self {
        Self {
            number,
            at: Timestamp::now(),
            kind,
            method: None,
            path: None,
            operation: None,
            write: false,
            for_plan: false,
            verdict: None,
            reason: None,
            approval: None,
            status: CallStatus::NotSent,
            http_status: None,
            attempts: 0,
            duration_ms: None,
            correlation_id: None,
            code: None,
            body: None,
        }
    }
}
