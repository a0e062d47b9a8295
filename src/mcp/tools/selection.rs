//! `--tools` and `--toolsets`, which may come from a configuration written for Salesforce's larger server.

use scapi_engine::config::settings::{SFCC_TOOLS, SFCC_TOOLSETS};
use scapi_engine::{Code, Failure};

use super::definition::ToolDefinition;

/// Each of these holds all of our tools.
const TOOLSETS: [&str; 4] = ["ALL", "SCAPI", "PWAV3", "STOREFRONTNEXT"];

/// The tools that the flags, or else their variables, name. All of them if nothing is named.
pub fn select(
    mut definitions: Vec<ToolDefinition>,
    tools: &[String],
    toolsets: &[String],
) -> Result<Vec<ToolDefinition>, Failure> {
    let (tools, toolsets) = (names(tools, SFCC_TOOLS), names(toolsets, SFCC_TOOLSETS));
    let is_toolset = |name: &String| TOOLSETS.iter().any(|ours| ours.eq_ignore_ascii_case(name));
    let ours: Vec<_> = definitions.iter().map(|tool| tool.name).collect();
    let everything = (tools.is_empty() && toolsets.is_empty()) || toolsets.iter().any(is_toolset);
    definitions.retain(|tool| everything || tools.iter().any(|name| tool.name.eq_ignore_ascii_case(name)));

    let foreign_tools = tools.iter().filter(|name| !ours.iter().any(|tool| tool.eq_ignore_ascii_case(name)));
    let foreign: Vec<_> = foreign_tools.chain(toolsets.iter().filter(|name| !is_toolset(name))).collect();
    let missing = format!("This server has no tool or toolset named {foreign:?}.");
    if definitions.is_empty() {
        let (tools, toolsets) = (ours.join(", "), TOOLSETS.join(", "));
        let hint =
            format!("--tools and SFCC_TOOLS take {tools}. --toolsets and SFCC_TOOLSETS take {toolsets}.");
        return Err(Failure::new(Code::ConfigInvalid, missing).with_hint(hint));
    }
    if !foreign.is_empty() {
        crate::output::say(format!("warning: {missing}"));
    }
    Ok(definitions)
}

fn names(flags: &[String], variable: &str) -> Vec<String> {
    let list = if flags.is_empty() { std::env::var(variable).unwrap_or_default() } else { flags.join(",") };
    list.split(',').map(str::trim).filter(|name| !name.is_empty()).map(Into::into).collect()
}
