//! The Node tools of `tests/node`, installed on first use.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use super::system_tool;

static NODE_FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let setup = system_tool(folder().join("setup")).stdin(Stdio::null()).output().expect("setup starts");
    assert!(setup.status.success(), "tests/node/setup failed:\n{}", String::from_utf8_lossy(&setup.stderr));
    PathBuf::from(String::from_utf8_lossy(&setup.stdout).trim_end())
});

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/node")
}

/// `tests/node`, with its packages installed. Their programs are in `node_modules/.bin`.
pub fn tools_dir() -> PathBuf {
    LazyLock::force(&NODE_FOLDER);
    folder()
}

/// A Node that is new enough for every tool, with nothing in its environment but a `PATH` that finds it.
pub fn node_command() -> Command {
    let mut command = Command::new(NODE_FOLDER.join("node"));
    command.env_clear().env("PATH", format!("{}:/usr/bin:/bin", NODE_FOLDER.display()));
    command
}
