//! Where each kind of call that a program makes goes.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::FutureExt;
use scapi_protocol::{Call, Code, Failure, Level, Method};
use serde_json::{Value, json};
use tokio::sync::{Semaphore, mpsc};

use super::handle::Event;
use super::job::Job;
use super::logins::{self, Login};
use super::requests::ProgramRequests;
use super::services::Services;
use crate::background::{blocking, parsing};
use crate::request::check::Body;
use crate::sandbox::session::{Host, PendingReply, Reply};
use crate::sandbox::{Console, Worker};
use crate::snippets::Snippets;

pub(super) struct Dispatcher<'job> {
    services: &'job Services,
    /// A discovery program has none.
    requests: Option<Arc<ProgramRequests>>,
    console: &'job mut Console,
    /// Where console lines go as they come, if the host wants that.
    log_stream: Option<&'job mpsc::Sender<Event>>,
    snippet_calls: usize,
    /// One answer at a time, so that a worker that doesn't read can't pile them up.
    snippet_turn: Arc<Semaphore>,
}

impl<'job> Dispatcher<'job> {
    /// The job keeps the worker, so that it can end it however the run ends.
    pub fn new(
        job: &'job mut Job,
        worker: Worker,
        requests: Option<Arc<ProgramRequests>>,
    ) -> (&'job mut Worker, Self) {
        let dispatcher = Self {
            services: &job.services,
            requests,
            console: &mut job.console,
            log_stream: job.execution.stream_logs.then_some(&job.events),
            snippet_calls: 0,
            snippet_turn: Arc::new(Semaphore::new(1)),
        };
        (job.worker.insert(worker), dispatcher)
    }

    async fn admit(&mut self, call: Call, payload: Bytes) -> Result<PendingReply, Failure> {
        let size = call.oversized.unwrap_or_default().max(payload.len());
        let log_in = |global, login| {
            logins::admit(self.requests(global)?, login, call.arguments.get(), call.reads_only)
        };
        match call.method {
            Method::Request => {
                let (requests, checker) = (self.requests("scapi")?, self.requests("scapi")?);
                let admit = move || {
                    checker.admit(call.arguments.get(), Body { json: &payload, size }, call.reads_only)
                };
                Ok(requests.perform(parsing(size, admit).await?).boxed())
            }
            Method::ShopperLogin => log_in("scapi", Login::Shopper),
            Method::AuthSlas => log_in("auth", Login::ExportSlas),
            Method::AuthAccountManager => log_in("auth", Login::ExportAccountManager),
            Method::SnippetSearch | Method::SnippetDescribe | Method::SnippetLoad => {
                self.count_snippet_call(size)?;
                if call.method == Method::SnippetLoad {
                    self.requests("codemode.run")?;
                }
                let (snippets, turn) = (self.services.snippets.clone(), self.snippet_turn.clone());
                Ok(Box::pin(async move {
                    let turn = turn.acquire_owned().await.ok();
                    let answer = blocking(move || look_up_snippet(&snippets, &call, &payload)).await?;
                    Ok(Reply { response: None, payload: answer.to_string().into_bytes(), turn })
                }))
            }
        }
    }

    fn requests(&self, global: &str) -> Result<Arc<ProgramRequests>, Failure> {
        self.requests.clone().ok_or_else(|| {
            Failure::new(
                Code::RuntimeRestricted,
                format!("`{global}` can't be used in a search, which only reads `spec`."),
            )
            .with_hint("Run this program with scapi_execute.")
        })
    }

    fn count_snippet_call(&mut self, input_bytes: usize) -> Result<(), Failure> {
        let limits = &self.services.options.limits;
        self.snippet_calls += 1;
        if self.snippet_calls > limits.max_snippet_calls {
            return Err(Failure::new(
                Code::SnippetLimit,
                format!("A program may call `codemode` {} times.", limits.max_snippet_calls),
            ));
        }
        if input_bytes > limits.max_request_bytes {
            let message =
                format!("The input has {input_bytes} bytes; the limit is {}.", limits.max_request_bytes);
            return Err(Failure::new(Code::SnippetInput, message));
        }
        Ok(())
    }
}

impl Host for Dispatcher<'_> {
    fn max_open_calls(&self) -> usize {
        let (limits, is_dry_run) =
            (&self.services.options.limits, self.requests.as_ref().is_some_and(|it| it.dry_run().is_some()));
        let held_back = if is_dry_run { self.services.change_options.max_plan_writes } else { 0 };
        limits.max_calls.saturating_add(limits.max_snippet_calls).saturating_add(held_back)
    }

    async fn accept(&mut self, call: Call, payload: Bytes) -> PendingReply {
        self.admit(call, payload)
            .await
            .unwrap_or_else(|failure| std::future::ready(Err(failure.into())).boxed())
    }

    async fn log(&mut self, level: Level, line: String) -> Result<(), Failure> {
        self.console.write(&line)?;
        if let Some(stream) = self.log_stream {
            // A host that no longer listens has cancelled the run.
            let _ = stream.send(Event::Log(level, line)).await;
        }
        Ok(())
    }
}

/// It blocks on the store.
fn look_up_snippet(snippets: &Snippets, call: &Call, input: &[u8]) -> Result<Value, Failure> {
    let text = serde_json::from_str::<Option<String>>(call.arguments.get())
        .map_err(|_| {
            Failure::new(
                Code::ArgumentInvalid,
                "`codemode` takes a snippet's name, or search words, as a string.",
            )
        })?
        .unwrap_or_default();
    match call.method {
        Method::SnippetSearch => Ok(snippets.list().search(&text)),
        Method::SnippetDescribe => Ok(json!(snippets.get(&text)?)),
        _ => {
            let snippet = snippets.get(&text)?;
            let input = (!input.is_empty()).then(|| serde_json::from_slice::<Value>(input)).transpose();
            let input = input.map_err(|error| {
                Failure::new(Code::SnippetInput, format!("The input is unreadable: {error}."))
            })?;
            snippet.check_input(input.as_ref())?;
            Ok(json!({ "code": snippet.code, "effect": snippet.effect }))
        }
    }
}
