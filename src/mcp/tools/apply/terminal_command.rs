//! The command with which a person applies a plan themselves. It has no `--yes`, so it asks them.

use std::borrow::Cow;

use scapi_engine::Failure;

use crate::mcp::applies::question::Subject;
use crate::mcp::tools::call::ToolCall;

pub fn apply(call: &ToolCall, subject: &Subject) -> Result<String, Failure> {
    let (options, asked_for) = (call.engine.options(), call.arguments.selection()?);
    let mut words = vec!["scapi-run".to_owned(), "apply".to_owned(), subject.plan_id.clone()];
    let mut add_flag = |name: &str, value: &str| words.push(format!("--{name}={}", quoted(value)));
    if subject.on_conflict != "skip" {
        add_flag("on-conflict", &subject.on_conflict);
    }
    if options.simulated {
        words.push("--demo".to_owned());
        return Ok(words.join(" "));
    }
    // The terminal may be in any folder, and lacks the flags that the host started this server with.
    let resolution = call.engine.configuration(&asked_for)?.resolution;
    add_flag("project-directory", &resolution.project_directory.path);
    let is_file_named = asked_for.config_path.is_some() || options.launch.selection.config_path.is_some();
    if let Some(file) = resolution.configuration.path.as_ref().filter(|_| is_file_named) {
        add_flag("config", file);
    }
    if let Some(instance) = &resolution.configuration.instance_name {
        add_flag("instance", instance);
    }
    if let Some(file) = options.launch.dotenv_file.as_ref().and_then(|file| std::path::absolute(file).ok()) {
        add_flag("dotenv-file", &file.to_string_lossy());
    }
    Ok(words.join(" "))
}

/// One word of a POSIX shell, whatever it holds.
fn quoted(word: &str) -> Cow<'_, str> {
    let is_plain = word.chars().all(|letter| letter.is_ascii_alphanumeric() || "/._-".contains(letter));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")).into() }
}
