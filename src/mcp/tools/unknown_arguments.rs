//! What to do with an argument that a tool doesn't have.
//!
//! Hosts add arguments for their own use, which a model can't leave out, so refusing them would make the tool
//! useless. But to ignore `dry_run` or `instance` would send writes that nobody meant, or to the wrong store.

use rmcp::model::JsonObject;
use serde_json::Value;

/// Arguments that hosts are known to add, in lower case and without separators.
const HOST_ARGUMENTS: [&str; 5] =
    ["taskprogress", "toolcallid", "waitforprevious", "requestheartbeat", "meta"];

/// A name that starts or ends with one of these may say whether to write, or where.
const SAFETY_WORDS: [&str; 22] = [
    "dry",
    "dryrun",
    "preview",
    "simulate",
    "readonly",
    "plan",
    "mode",
    "test",
    "instance",
    "instancename",
    "tenant",
    "org",
    "env",
    "environment",
    "sandbox",
    "target",
    "host",
    "site",
    "store",
    "project",
    "config",
    "cwd",
];

pub enum UnknownArgument {
    /// Ignored.
    FromHost,
    /// Text under a name that resembles none of ours, such as `explanation`. Ignored with a warning.
    Remark,
    /// Refused.
    MayMatter,
}

pub fn classify(name: &str, value: &Value, properties: &JsonObject) -> UnknownArgument {
    let name = simplified(name);
    if HOST_ARGUMENTS.contains(&name.as_str()) {
        return UnknownArgument::FromHost;
    }
    // One slip in every four letters is a typo: `dryRn`, `instnaceNme`.
    let resembles =
        |ours: String| name.starts_with(&ours) || strsim::osa_distance(&name, &ours) <= ours.len() / 4;
    let is_near_miss = properties.keys().map(|ours| simplified(ours)).any(resembles)
        || SAFETY_WORDS.iter().any(|word| name.starts_with(word) || name.ends_with(word));
    // A switch such as `commit: false`, or data such as `args: {…}`, matters under any name, in a string too.
    let is_prose =
        |text: &str| serde_json::from_str::<serde::de::IgnoredAny>(&text.to_ascii_lowercase()).is_err();
    if !is_near_miss && value.as_str().is_some_and(is_prose) {
        UnknownArgument::Remark
    } else {
        UnknownArgument::MayMatter
    }
}

/// `dry_run`, `Dry-Run` and `dryRun` are all `dryrun`. Cut short, as comparing takes time for each letter.
fn simplified(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).take(64).collect::<String>().to_lowercase()
}
