//! What the checks found. These structs are the format of `doctor --json`.

use std::collections::BTreeMap;

use serde::Serialize;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    pub simulated: bool,
    pub resolution: Option<ResolutionFinding>,
    pub settings: Vec<SettingFinding>,
    pub policy: Vec<SideFinding>,
    /// How many APIs come from each source.
    pub contracts: BTreeMap<String, usize>,
    pub admin_scopes: Option<ScopesFinding>,
    pub guest_scopes: Option<Vec<String>>,
    /// The configured site, if the credentials got as far as asking about it.
    pub site: Option<SiteFinding>,
    /// The folder, unless the journal is off or can't be written.
    pub journal: Option<String>,
    pub journal_off: bool,
    pub worker: Option<WorkerFinding>,
    pub warnings: Vec<String>,
    pub errors: Vec<ErrorFinding>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ResolutionFinding {
    pub project_directory: PathFinding,
    pub configuration: PathFinding,
}

/// The project's folder or its `dw.json`, and how it was chosen. Only the latter has an instance and a host.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PathFinding {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    pub source: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hostname: Option<String>,
}

#[derive(Serialize)]
pub struct SettingFinding {
    pub name: String,
    pub value: String,
    pub source: String,
}

#[derive(Serialize)]
pub struct SideFinding {
    pub name: String,
    pub level: String,
    pub confirm: bool,
    pub sources: Vec<String>,
    pub rules: Vec<String>,
}

#[derive(Serialize)]
pub struct ScopesFinding {
    pub granted: Vec<String>,
    pub refused: Vec<String>,
}

#[derive(Serialize)]
pub struct SiteFinding {
    pub id: String,
    #[serde(flatten)]
    pub status: SiteStatus,
}

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum SiteStatus {
    Found,
    Missing,
    Unchecked { reason: String },
}

#[derive(Serialize)]
pub struct WorkerFinding {
    pub v8: String,
    pub build: String,
    pub layers: Vec<LayerFinding>,
}

#[derive(Serialize)]
pub struct LayerFinding {
    pub name: String,
    pub active: bool,
    pub detail: String,
}

#[derive(Serialize)]
pub struct ErrorFinding {
    pub code: &'static str,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}
