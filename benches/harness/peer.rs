//! The peers. Each is a module of `benches/peers`, timed inside the Node process that hosts it.

use std::process::Command;
use std::time::Duration;

use serde_json::{Map, Value, json};

use crate::Result;
use crate::contender::{Contender, Entry};
use crate::dialogue::Dialogue;
use crate::figures::Figures;
use crate::stage::Stage;

#[derive(Clone, Copy)]
pub enum Peer {
    NodeChild,
    NodeChildWithContracts,
    IsolatedVm,
    QuickJs,
    Workerd,
    NodeFetch,
}

impl Peer {
    pub const SANDBOXES: [Self; 4] = [Self::QuickJs, Self::IsolatedVm, Self::Workerd, Self::NodeChild];

    pub const fn name(self) -> &'static str {
        match self {
            Self::NodeChild => "Node child",
            Self::NodeChildWithContracts => "Node child with contracts",
            Self::IsolatedVm => "isolated-vm",
            Self::QuickJs => "QuickJS",
            Self::Workerd => "workerd",
            Self::NodeFetch => "Node fetch, no sandbox",
        }
    }

    fn module(self) -> &'static str {
        match self {
            Self::NodeChild | Self::NodeChildWithContracts => "node-child",
            Self::IsolatedVm => "isolated-vm",
            Self::QuickJs => "quickjs",
            Self::Workerd => "workerd",
            Self::NodeFetch => "node-fetch",
        }
    }

    /// Starts the peer or, if it can't be started, notes that it is skipped.
    pub fn enter(self, stage: &Stage, figures: &mut Figures) -> Option<Entry<'static>> {
        match self.start(stage) {
            Ok((host, version)) => {
                figures.versions.insert(self.name(), version);
                Some((self.name(), Box::new(host)))
            }
            Err(error) => {
                figures.skip(self.name(), &format!("it can't be started: {error}"));
                None
            }
        }
    }

    fn start(self, stage: &Stage) -> Result<(Host, String)> {
        let variables = stage.tenant.environment().into_iter();
        let options = json!({
            "environment": variables.map(|(name, value)| (name, value.into())).collect::<Map<_, _>>(),
            "contracts": stage.contracts,
            "sendsContracts": matches!(self, Self::NodeChildWithContracts),
        });
        let mut node = Command::new(stage.peers.node.as_ref().map_err(String::as_str)?);
        // isolated-vm asks for this flag.
        node.args(matches!(self, Self::IsolatedVm).then_some("--no-node-snapshot"));
        node.args(["serve.js", self.module(), &options.to_string()])
            .env_clear()
            .current_dir(&stage.peers.folder);
        let mut dialogue = Dialogue::start(&mut node)?;
        let version = dialogue.receive()?["version"].as_str().ok_or("it named no version")?.to_owned();
        Ok((Host(dialogue), version))
    }
}

struct Host(Dialogue);

impl Contender for Host {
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
