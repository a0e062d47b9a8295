//! How a tool call ended, handed from the handler back to the HTTP request that logs and counts it.

use std::sync::{Arc, OnceLock};

use axum::http::request::Parts;
use rmcp::model::{CallToolResponse, Extensions};
use serde::Deserialize;

/// An HTTP request carries one of these in its extensions.
#[derive(Clone, Default)]
pub struct ToolOutcomeSlot(Arc<OnceLock<ToolOutcome>>);

/// The few members of a reply that hold no store data.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolOutcome {
    #[serde(skip)]
    pub tool: &'static str,
    /// `ok`, `error`, or `input_required` when a person is asked.
    #[serde(skip)]
    pub ending: &'static str,
    pub code: Option<String>,
    pub execution_id: Option<String>,
    pub plan_id: Option<String>,
}

impl ToolOutcomeSlot {
    /// `None` on standard streams.
    pub fn of(extensions: &Extensions) -> Option<Self> {
        extensions.get::<Parts>()?.extensions.get().cloned()
    }

    pub fn fill(&self, tool: &'static str, response: &CallToolResponse) {
        let outcome = match response {
            CallToolResponse::Complete(result) => {
                let text = result.content.first().and_then(|content| content.as_text());
                let read = text.and_then(|content| serde_json::from_str::<ToolOutcome>(&content.text).ok());
                let ending = if result.is_error == Some(true) { "error" } else { "ok" };
                ToolOutcome { tool, ending, ..read.unwrap_or_default() }
            }
            _ => ToolOutcome { tool, ending: "input_required", ..ToolOutcome::default() },
        };
        let _ = self.0.set(outcome);
    }

    pub fn get(&self) -> Option<&ToolOutcome> {
        self.0.get()
    }
}
