//! The peers. Each is a module of `benches/peers`, served by the official MCP SDK or timed inside its own process.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::{Map, Value, json};

use crate::Result;
use crate::contender::{Contender, Entry};
use crate::dialogue::Dialogue;
use crate::figures::{Figures, name};
use crate::mcp::Mcp;
use crate::stage::Stage;

/// Follows the name of a peer that is timed with no transport.
pub const IN_PROCESS: &str = ", in process";

#[derive(Clone, Copy)]
pub enum Peer {
    NodeChild,
    NodeChildWithContracts,
    IsolatedVm,
    QuickJs,
    Workerd,
    Node,
    NodeWithOurV8,
}

impl Peer {
    pub const SANDBOXES: [Self; 4] = [Self::QuickJs, Self::IsolatedVm, Self::Workerd, Self::NodeChild];
    pub const WITHOUT_SANDBOX: [Self; 2] = [Self::Node, Self::NodeWithOurV8];

    pub const fn name(self) -> &'static str {
        match self {
            Self::NodeChild => "Node child",
            Self::NodeChildWithContracts => "Node child with contracts",
            Self::IsolatedVm => "isolated-vm",
            Self::QuickJs => "QuickJS",
            Self::Workerd => "workerd",
            Self::Node => "Node, no sandbox",
            Self::NodeWithOurV8 => "Node with our V8, no sandbox",
        }
    }

    fn module(self) -> &'static str {
        match self {
            Self::NodeChild | Self::NodeChildWithContracts => "node-child",
            Self::IsolatedVm => "isolated-vm",
            Self::QuickJs => "quickjs",
            Self::Workerd => "workerd",
            Self::Node | Self::NodeWithOurV8 => "no-sandbox",
        }
    }

    /// Starts the peer as an MCP server or, if it can't be started, notes that it is skipped.
    pub fn enter(self, stage: &Stage, figures: &mut Figures) -> Option<Entry<'static>> {
        let server = self.unless_skipped(self.command(stage, "mcp.js").and_then(Mcp::start_peer), figures)?;
        figures.versions.insert(self.name(), server.version.clone());
        Some((self.name(), Box::new(server)))
    }

    /// The same with no transport. No host meets a peer so, but it shows what MCP costs.
    pub fn enter_in_process(self, stage: &Stage, figures: &mut Figures) -> Option<Entry<'static>> {
        let start = || {
            let mut dialogue = Dialogue::start(&mut self.command(stage, "in-process.js")?)?;
            dialogue.receive().map(|_ready| InProcess(dialogue))
        };
        let peer = self.unless_skipped(start(), figures)?;
        Some((name(format!("{}{IN_PROCESS}", self.name())), Box::new(peer)))
    }

    fn unless_skipped<T>(self, started: Result<T>, figures: &mut Figures) -> Option<T> {
        started.inspect_err(|error| figures.skip(self.name(), &format!("it can't be started: {error}"))).ok()
    }

    fn command(self, stage: &Stage, script: &str) -> Result<Command> {
        let variables = stage.tenant.environment().into_iter();
        let options = json!({
            "environment": variables.map(|(name, value)| (name, value.into())).collect::<Map<_, _>>(),
            "contracts": stage.contracts,
            "sendsContracts": matches!(self, Self::NodeChildWithContracts),
        });
        let usual_node = stage.peers.node.as_ref().map_err(String::as_str)?;
        let mut node = match self {
            Self::NodeWithOurV8 => Command::new(node_with_our_v8()?),
            _ => Command::new(usual_node),
        };
        // isolated-vm asks for this flag.
        node.args(matches!(self, Self::IsolatedVm).then_some("--no-node-snapshot"));
        node.args([script, self.module(), &options.to_string()]).env_clear().current_dir(&stage.peers.folder);
        Ok(node)
    }
}

/// conda-forge's Node, whose library is the very V8 that this build loads.
fn node_with_our_v8() -> Result<PathBuf> {
    let library_folder = option_env!("V8_LIBRARY_FOLDER").ok_or("this build has the official V8")?;
    Ok(Path::new(library_folder).join("../bin/node"))
}

struct InProcess(Dialogue);

impl Contender for InProcess {
    fn takes_any_shape(&self) -> bool {
        false
    }

    fn run(&mut self, code: &str, times: usize) -> Result<(Duration, Vec<Value>)> {
        self.0.send(&json!({ "code": code, "times": times }))?;
        let mut reply = self.0.receive()?;
        let milliseconds = reply["milliseconds"].as_f64().ok_or("it gave no time")?;
        Ok((Duration::from_secs_f64(milliseconds / 1000.0), serde_json::from_value(reply["results"].take())?))
    }
}
