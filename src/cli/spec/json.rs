//! What the `spec` commands print with `--json`. Scripts read these names. `simulated` is there only under `--demo`.

use std::path::Path;

use scapi_spec::{Hit, Operation};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::loaded::LoadedContracts;

/// An element of `spec.apis`, with its number of operations.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ApiJson {
    pub id: String,
    api_family: String,
    api_name: String,
    api_version: String,
    schema_version: String,
    status: String,
    file: String,
    source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    auth_types: Vec<String>,
    #[serde(default)]
    pub operations: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OperationJson<'a> {
    id: String,
    api: &'a str,
    method: String,
    path: &'a str,
    operation_id: Option<&'a str>,
    summary: Option<&'a str>,
    executable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    simulated: Option<bool>,
}

impl<'a> OperationJson<'a> {
    pub fn new(operation: &'a Operation, contracts: &LoadedContracts) -> Self {
        Self {
            id: operation.call_id(),
            api: &operation.api,
            method: operation.method.to_lowercase(),
            path: &operation.path,
            operation_id: operation.operation_id.as_deref(),
            summary: operation.summary.as_deref(),
            executable: contracts.catalog.is_callable(operation),
            simulated: contracts.simulated(&operation.method, &operation.path),
        }
    }
}

/// A hit of `spec.search`.
#[derive(Serialize)]
pub struct HitJson {
    #[serde(flatten)]
    hit: Hit,
    #[serde(skip_serializing_if = "Option::is_none")]
    simulated: Option<bool>,
}

impl HitJson {
    pub fn new(hit: Hit, contracts: &LoadedContracts) -> Self {
        Self { simulated: contracts.simulated(&hit.method, &hit.path), hit }
    }
}

/// An operation of `spec.paths`, with its place there.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ShownJson<'a> {
    pub method: String,
    pub path: &'a str,
    #[serde(flatten)]
    pub contract: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub simulated: Option<bool>,
}

#[derive(Serialize)]
pub struct SyncedJson<'a> {
    pub path: &'a Path,
    pub apis: &'a [String],
    pub failures: Vec<SyncFailureJson<'a>>,
}

#[derive(Serialize)]
pub struct SyncFailureJson<'a> {
    pub api: &'a str,
    pub error: &'a str,
}
