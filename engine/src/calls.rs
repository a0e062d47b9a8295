//! What the parent does for each kind of call that a program makes.

use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use scapi_protocol::{Call, Code, Failure, Method};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::options::Options;
use crate::request::{Body, Export, Pipeline};
pub(crate) use crate::request::{Refusal, Reply};
use crate::snippets::Snippets;

type Answer<'a> = BoxFuture<'a, Result<Reply<'a>, Refusal>>;

pub(crate) struct Calls<'a> {
    options: &'a Options,
    /// A discovery program has none.
    pipeline: Option<Pipeline<'a>>,
    snippets: &'a Snippets,
    snippet_calls: AtomicUsize,
    /// One answer at a time, so that a worker that doesn't read can't pile them up.
    snippet_turn: Semaphore,
}

impl<'a> Calls<'a> {
    pub fn new(options: &'a Options, pipeline: Option<Pipeline<'a>>, snippets: &'a Snippets) -> Self {
        Self {
            options,
            pipeline,
            snippets,
            snippet_calls: AtomicUsize::new(0),
            snippet_turn: Semaphore::new(1),
        }
    }

    /// Counts and checks a call at once, in the program's order. The future does the rest.
    pub fn accept(&self, call: Call, payload: Bytes) -> Answer<'_> {
        self.admit(call, payload).unwrap_or_else(|failure| std::future::ready(Err(failure.into())).boxed())
    }

    fn admit(&self, call: Call, payload: Bytes) -> Result<Answer<'_>, Failure> {
        let arguments = call.arguments.get();
        let size = call.oversized.unwrap_or_default().max(payload.len());
        let export = |kind| {
            let pipeline = self.pipeline("auth")?;
            Ok(pipeline.export(kind, arguments, self.export_ban(kind, call.reads_only))?.boxed())
        };
        match call.method {
            Method::Request => {
                let pipeline = self.pipeline("scapi")?;
                let admitted = pipeline.admit(arguments, Body { json: &payload, size }, call.reads_only)?;
                Ok(pipeline.perform(admitted).boxed())
            }
            Method::ShopperLogin => Err(Failure::new(Code::RuntimeRestricted, "No shopper can log in.")),
            Method::AuthSlas => export(Export::Slas),
            Method::AuthAccountManager => export(Export::AccountManager),
            Method::SnippetSearch | Method::SnippetDescribe | Method::SnippetLoad => {
                self.count_snippet_call(size)?;
                Ok(Box::pin(async move {
                    let turn = self.snippet_turn.acquire().await.ok();
                    let answer = self.look_up_snippet(&call, payload).await?;
                    Ok(Reply { response: None, payload: answer.to_string().into_bytes(), turn })
                }))
            }
        }
    }

    fn pipeline(&self, global: &str) -> Result<&Pipeline<'a>, Failure> {
        self.pipeline.as_ref().ok_or_else(|| {
            Failure::new(
                Code::RuntimeRestricted,
                format!("`{global}` can't be used in a search, which only reads `spec`."),
            )
            .with_hint("Run this program with scapi_execute.")
        })
    }

    /// Why this token can't be exported, apart from what the pipeline knows of the run.
    fn export_ban(&self, kind: Export, reads_only: bool) -> Option<&'static str> {
        if self.options.launch.read_only || reads_only {
            Some("the run is held to reads")
        } else if kind == Export::AccountManager && !self.options.allow_token_export {
            Some("scapi-run was not started with --allow-token-export")
        } else {
            None
        }
    }

    fn count_snippet_call(&self, input_bytes: usize) -> Result<(), Failure> {
        let limits = &self.options.limits;
        if self.snippet_calls.fetch_add(1, Ordering::Relaxed) >= limits.max_snippet_calls {
            let message = format!("A program may call `codemode` {} times.", limits.max_snippet_calls);
            return Err(Failure::new(Code::SnippetLimit, message));
        }
        if input_bytes > limits.max_request_bytes {
            let message =
                format!("The input has {input_bytes} bytes; the limit is {}.", limits.max_request_bytes);
            return Err(Failure::new(Code::SnippetInput, message));
        }
        Ok(())
    }

    async fn look_up_snippet(&self, call: &Call, input: Bytes) -> Result<Value, Failure> {
        let text = serde_json::from_str::<Option<String>>(call.arguments.get()).map_err(|_| {
            Failure::new(
                Code::ArgumentInvalid,
                "`codemode` takes a snippet's name, or search words, as a string.",
            )
        })?;
        let text = text.unwrap_or_default();
        match call.method {
            Method::SnippetSearch => Ok(self.snippets.list().search(&text)),
            Method::SnippetDescribe => Ok(json!(self.snippets.get(&text)?)),
            _ => {
                self.pipeline("codemode.run")?;
                let snippet = self.snippets.get(&text)?;
                let input = (!input.is_empty()).then(|| serde_json::from_slice::<Value>(&input)).transpose();
                let input = input.map_err(|error| {
                    Failure::new(Code::SnippetInput, format!("The input is unreadable: {error}."))
                })?;
                let snippet = snippet.admit(input).await?;
                Ok(json!({ "code": snippet.code, "effect": snippet.effect }))
            }
        }
    }
}
