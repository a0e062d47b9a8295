//! What the process was started with.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use super::settings::{B2C_CONFIG_DIR, HOME, XDG_CACHE_HOME, XDG_CONFIG_HOME, XDG_DATA_HOME};

/// The flags and environment of the process. They are the user's own, unlike a project's files.
#[derive(Clone, Default)]
pub struct Launch {
    /// A snapshot of the process environment.
    pub environment: BTreeMap<String, String>,
    /// What paths in flags are relative to.
    pub working_directory: PathBuf,
    /// `--project-directory`, `--config` and `--instance`. The last two pin the target.
    pub selection: Selection,
    /// Replaces the project's `.env`.
    pub dotenv_file: Option<PathBuf>,
    /// `--scapi-schemas`.
    pub scapi_schemas: Vec<String>,
    /// `--read-only`.
    pub read_only: bool,
    /// Reads no file at all, and uses only `environment`.
    pub isolated: bool,
}

/// A choice of project and instance, by flags or by a tool call's arguments.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Selection {
    /// The folder that holds `.env` and `dw.json`.
    pub project_directory: Option<PathBuf>,
    /// A file in the format of `dw.json`.
    pub config_path: Option<PathBuf>,
    /// The name of one of its entries.
    pub instance_name: Option<String>,
}

impl Launch {
    /// This process's environment and working directory, with no flag set.
    pub fn from_process() -> Self {
        let text = |text: OsString| text.to_string_lossy().into_owned();
        Self {
            environment: std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect(),
            working_directory: std::env::current_dir().unwrap_or_default(),
            ..Self::default()
        }
    }

    /// A variable's value. An empty one counts as unset.
    pub(super) fn variable(&self, name: &str) -> Option<&str> {
        self.environment.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    /// `path` from `base`, with `~` for the home folder: no shell expands it in a file.
    pub(crate) fn locate(&self, base: &Path, path: impl AsRef<Path>) -> PathBuf {
        let path = match (path.as_ref().strip_prefix("~"), self.variable(HOME)) {
            (Ok(rest), Some(home)) => base.join(home).join(rest),
            _ => base.join(path),
        };
        std::path::absolute(&path).unwrap_or(path)
    }

    /// The folder of `settings.json` and `safety.json`.
    pub(super) fn config_folder(&self) -> Option<PathBuf> {
        let named = self.variable(B2C_CONFIG_DIR).map(|path| self.locate(&self.working_directory, path));
        Some(named.or_else(|| self.base_folder(XDG_CONFIG_HOME, ".config"))?.join("b2c"))
    }

    /// The XDG specification has relative paths ignored, which also keeps them out of a project.
    fn base_folder(&self, variable: &str, under_home: &str) -> Option<PathBuf> {
        let absolute = |name| self.variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
        absolute(variable).or_else(|| Some(absolute(HOME)?.join(under_home)))
    }
}

impl fmt::Debug for Launch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Launch")
            .field("environment", &self.environment.keys())
            .field("working_directory", &self.working_directory)
            .field("selection", &self.selection)
            .field("dotenv_file", &self.dotenv_file)
            .field("read_only", &self.read_only)
            .field("isolated", &self.isolated)
            .finish_non_exhaustive()
    }
}

/// Where things are stored. Each is `None` when the environment names no home.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Folders {
    /// For what must be kept.
    pub data: Option<PathBuf>,
    /// For what can be made again.
    pub cache: Option<PathBuf>,
    /// Saved snippets, shared with Salesforce's tools.
    pub snippets: Option<PathBuf>,
}

impl Folders {
    /// From the process environment alone, so that no project can move them.
    pub fn of(launch: &Launch) -> Self {
        let data = launch.base_folder(XDG_DATA_HOME, ".local/share");
        Self {
            data: data.as_ref().map(|base| base.join("scapi-run")),
            cache: launch.base_folder(XDG_CACHE_HOME, ".cache").map(|base| base.join("scapi-run")),
            snippets: data.map(|base| base.join("b2c/scapi/snippets")),
        }
    }
}
