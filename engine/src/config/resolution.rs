//! What users are told of where their configuration came from.

use serde::Serialize;

/// One value in force.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Setting {
    /// Its key in `dw.json`.
    pub name: String,
    /// Masked if it is a secret.
    pub value: String,
    /// The flag, variable or line that set it.
    pub source: String,
}

/// Which project and instance a call used.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resolution {
    /// The project.
    pub project_directory: ProjectDirectory,
    /// The file and its entry.
    pub configuration: Configuration,
}

/// The folder whose files were read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ProjectDirectory {
    /// Absolute.
    pub path: String,
    /// `argument`, `config` or `cwd`.
    pub source: &'static str,
}

/// The `dw.json` that was used.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Configuration {
    /// Absolute.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// `argument`, `server`, `projectEnvironment`, `projectDirectory`, `globalDefault` or `none`.
    pub source: &'static str,
    /// The entry's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance_name: Option<String>,
    /// The instance's host, to which nothing is sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hostname: Option<String>,
}
