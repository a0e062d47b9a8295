//! `--tools` and `--toolsets`, which may come from a configuration written for Salesforce's larger server.

use scapi_engine::{Code, Failure};

use super::Kind;

/// Each of these holds all of our tools.
const TOOLSETS: [&str; 4] = ["ALL", "SCAPI", "PWAV3", "STOREFRONTNEXT"];

/// The tools that the flags, or else their variables, name. All of them if nothing is named.
pub fn select(tools: &[String], toolsets: &[String]) -> Result<Vec<Kind>, Failure> {
    let (tools, toolsets) = (names(tools, "SFCC_TOOLS"), names(toolsets, "SFCC_TOOLSETS"));
    let is_toolset = |name: &String| TOOLSETS.iter().any(|ours| ours.eq_ignore_ascii_case(name));
    let is_tool = |name: &String, kind: Kind| kind.name().eq_ignore_ascii_case(name);
    let everything = (tools.is_empty() && toolsets.is_empty()) || toolsets.iter().any(is_toolset);
    let selected: Vec<_> = Kind::ALL
        .into_iter()
        .filter(|kind| everything || tools.iter().any(|name| is_tool(name, *kind)))
        .collect();

    let foreign_tools = tools.iter().filter(|name| !Kind::ALL.iter().any(|kind| is_tool(name, *kind)));
    let foreign: Vec<_> = foreign_tools.chain(toolsets.iter().filter(|name| !is_toolset(name))).collect();
    let missing = format!("This server has no tool or toolset named {foreign:?}.");
    if selected.is_empty() {
        let (tools, toolsets) = (Kind::ALL.map(Kind::name).join(", "), TOOLSETS.join(", "));
        let hint =
            format!("--tools and SFCC_TOOLS take {tools}. --toolsets and SFCC_TOOLSETS take {toolsets}.");
        return Err(Failure::new(Code::ConfigInvalid, missing).with_hint(hint));
    }
    if !foreign.is_empty() {
        eprintln!("warning: {missing}");
    }
    Ok(selected)
}

fn names(flags: &[String], variable: &str) -> Vec<String> {
    let list = if flags.is_empty() { std::env::var(variable).unwrap_or_default() } else { flags.join(",") };
    list.split(',').map(str::trim).filter(|name| !name.is_empty()).map(Into::into).collect()
}
