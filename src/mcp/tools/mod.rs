//! The tools: which are offered, how each is declared, and where a call goes.

mod arguments;
mod execute;
mod read_skill;
mod save_snippet;
mod search;
mod selection;

use rmcp::RoleServer;
use rmcp::model::{CallToolRequestParams, CallToolResponse, Tool, ToolAnnotations, object};
use rmcp::service::RequestContext;
use scapi_engine::{Code, Failure, Limits};
use serde_json::{Value, json};

use self::arguments::Checked;
pub use self::selection::select;
use super::server::Server;
use crate::envelope::SKILL_URI;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Search,
    Execute,
    SaveSnippet,
    ReadSkill,
}

/// What a tool can do. All four annotations follow from it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    ReadsLocally,
    ReadsTenant,
    AddsLocally,
    ChangesTenant,
}

struct Declaration {
    title: &'static str,
    effect: Effect,
    description: String,
    /// Flat, with one plain type each: many hosts and models mishandle anything richer.
    properties: Value,
    required: &'static [&'static str],
    /// The code for arguments that don't fit.
    misuse: Code,
}

/// A tool that this server offers.
pub struct Offer {
    pub kind: Kind,
    pub tool: Tool,
    misuse: Code,
}

impl Kind {
    const ALL: [Self; 4] = [Self::Search, Self::Execute, Self::SaveSnippet, Self::ReadSkill];

    pub fn name(self) -> &'static str {
        match self {
            Self::Search => "scapi_search",
            Self::Execute => "scapi_execute",
            Self::SaveSnippet => "scapi_snippet_save",
            Self::ReadSkill => "skills_read",
        }
    }
}

impl Effect {
    fn annotations(self) -> ToolAnnotations {
        let reads = matches!(self, Self::ReadsLocally | Self::ReadsTenant);
        ToolAnnotations::new()
            .read_only(reads)
            .destructive(self == Self::ChangesTenant)
            .idempotent(reads)
            .open_world(matches!(self, Self::ReadsTenant | Self::ChangesTenant))
    }
}

impl Offer {
    pub fn new(kind: Kind, limits: &Limits, remote: bool) -> Self {
        let Declaration { title, effect, description, properties, required, misuse } = match kind {
            Kind::Search => search::declare(limits),
            Kind::Execute => execute::declare(limits),
            Kind::SaveSnippet => save_snippet::declare(),
            Kind::ReadSkill => read_skill::declare(),
        };
        let mut properties = object(properties);
        if matches!(kind, Kind::Search | Kind::Execute) {
            properties.extend(arguments::of_programs(remote));
        }
        let schema = json!({
            "type": "object",
            "properties": properties,
            "required": required,
            "additionalProperties": false,
        });
        let tool = Tool::new(kind.name(), description, object(schema))
            .with_title(title)
            .with_annotations(effect.annotations());
        Self { kind, tool, misuse }
    }

    pub async fn call(
        &self,
        server: &Server,
        mut request: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, Failure> {
        let given = request.arguments.take().unwrap_or_default();
        let arguments = Checked::new(given, &self.tool.input_schema, self.misuse)?;
        match self.kind {
            Kind::Search => search::call(server, &arguments, context).await.map(Into::into),
            Kind::Execute => execute::call(server, &arguments, &request, context).await,
            Kind::SaveSnippet => save_snippet::call(server, &arguments).map(Into::into),
            Kind::ReadSkill => read_skill::call(&arguments).map(Into::into),
        }
    }
}

/// The server's instructions, which name only tools that it offers.
pub fn instructions(selected: &[Kind], simulated: bool) -> String {
    let offers = |kind| selected.contains(&kind);
    let skill =
        format!("Before the first call, read the MCP resource {SKILL_URI}, then pass skillRead: true.");
    let sentences = [
        (
            true,
            "Code mode for the Salesforce B2C Commerce API (SCAPI): you write a JavaScript function, and it runs \
             in a sandbox. Prefer a dedicated tool where one serves; this is the fallback for all other \
             work on products, catalogs, prices, promotions, orders, customers, baskets, jobs and sites.",
        ),
        (simulated, "The tenant here is SIMULATED: its data is invented, and nothing reaches Salesforce."),
        (true, &skill),
        (offers(Kind::ReadSkill), "If you can't read resources, call skills_read."),
        (
            offers(Kind::Search),
            "scapi_search finds operations and their schemas, with code such as \
             async () => spec.search(\"take a product offline\").",
        ),
        (
            offers(Kind::Execute),
            "scapi_execute sends requests, with code such as \
             async () => (await scapi.call(\"product/catalogs/getCatalogs\")).data. The server signs in and \
             applies the user's safety policy. Page, join and count in the program, and return only the \
             answer. Preview writes with dryRun: true.",
        ),
        (
            offers(Kind::SaveSnippet),
            "scapi_snippet_save keeps a program that worked, if the user wants that.",
        ),
        (true, "Programs have no files, shell or other network: use your other tools for local files."),
    ];
    sentences.iter().filter(|(applies, _)| *applies).map(|(_, text)| *text).collect::<Vec<_>>().join(" ")
}
