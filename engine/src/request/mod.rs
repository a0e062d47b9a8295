//! The one way by which a request leaves: count, route, check, policy, approval, journal, token,
//! send, bound, scrub.

mod arguments;
mod dry_run;
mod entry;
mod export;
mod path;
mod plan;
mod prepare;
mod query;
mod response;
mod routes;
mod send;

use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::future::BoxFuture;
use scapi_protocol::{Code, Failure};
use scapi_spec::Catalog;
use serde_json::value::RawValue;
use tokio::sync::{Mutex, Semaphore, SemaphorePermit};
use uuid::Uuid;

use self::arguments::Arguments;
use self::entry::Entry;
pub(crate) use self::export::Export;
pub use self::path::encode_path;
pub(crate) use self::plan::Plan;
pub use self::plan::{Change, PlannedWrite};
pub(crate) use self::prepare::Body;
use self::prepare::{Prepared, prepare};
pub use self::query::encode_query;
use self::routes::Routes;
use crate::approval::Prompt;
use crate::auth::Tokens;
use crate::clock::Clock;
use crate::config::Config;
use crate::http::Http;
use crate::journal::Decision;
use crate::journal::RunJournal;
use crate::journal::{CallKind, CallStatus};
use crate::ledger::Ledger;
use crate::options::Limits;
use crate::policy::{Action, Verdict};
use crate::secrets::Scrubber;
use crate::slots::semaphore;

/// Puts a request to a person.
pub(crate) trait Approver: Sync {
    fn ask<'a>(&'a self, prompt: Prompt, clock: &'a Clock) -> BoxFuture<'a, Result<Decision, Failure>>;
}

/// What the requests of one run have in common.
pub(crate) struct Setting<'a> {
    pub id: Uuid,
    pub config: &'a Config,
    pub limits: &'a Limits,
    pub http: &'a Http,
    pub tokens: &'a Tokens,
    pub scrubber: Scrubber,
    pub ledger: &'a Ledger,
    pub journal: &'a RunJournal,
    pub clock: &'a Clock,
    pub approver: Option<&'a dyn Approver>,
    /// Makes it a dry run.
    pub plan: Option<&'a Plan>,
    pub reads_only: bool,
    pub caller: &'a str,
}

pub(crate) struct Pipeline<'a> {
    run: Setting<'a>,
    routes: Routes,
    calls: AtomicUsize,
    response_bytes: AtomicUsize,
    /// Held during an approval. It is fair, so later requests stay behind the paused one.
    order: Mutex<()>,
    concurrency: Semaphore,
}

/// A request that passed every check that needs no waiting.
pub(crate) struct Admitted<'a> {
    request: Prepared,
    verdict: Verdict,
    entry: Entry<'a>,
}

/// What the worker gets for a call.
pub(crate) struct Reply<'a> {
    /// For a request: the response without its body.
    pub response: Option<Box<RawValue>>,
    pub payload: Vec<u8>,
    /// Kept until the reply is delivered, which bounds what a worker can leave unread.
    pub turn: Option<SemaphorePermit<'a>>,
}

/// How far a failure reaches.
pub(crate) enum Refusal {
    /// The program may catch it.
    Call(Box<Failure>),
    /// It ends the run.
    Run(Box<Failure>),
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self::Call(Box::new(failure))
    }
}

impl<'a> Pipeline<'a> {
    /// For a program, which may register contracts by reading them.
    pub fn new(run: Setting<'a>, catalog: Catalog) -> Self {
        Self::with_routes(run, Routes::new(catalog, true))
    }

    pub fn with_fixed_routes(run: Setting<'a>, catalog: Catalog) -> Self {
        Self::with_routes(run, Routes::new(catalog, false))
    }

    fn with_routes(run: Setting<'a>, routes: Routes) -> Self {
        Self {
            routes,
            calls: AtomicUsize::new(0),
            response_bytes: AtomicUsize::new(0),
            order: Mutex::new(()),
            concurrency: semaphore(run.limits.max_concurrency),
            run,
        }
    }

    /// Counts, routes, checks and judges a request. `arguments` is its JSON, without the body.
    pub fn admit(&self, arguments: &str, body: Body<'_>, reads_only: bool) -> Result<Admitted<'_>, Failure> {
        self.count()?;
        let mut entry = Entry::open(&self.run, CallKind::Request);
        match self.check(arguments, body, reads_only || self.run.reads_only, &mut entry) {
            Ok((request, verdict)) => Ok(Admitted { request, verdict, entry }),
            Err(failure) => {
                entry.hide_secrets_in(arguments.as_bytes());
                entry.hide_secrets_in(body.json);
                Err(entry.fail(failure))
            }
        }
    }

    /// Gets an admitted request approved, recorded and sent.
    pub async fn perform(&self, admitted: Admitted<'_>) -> Result<Reply<'_>, Refusal> {
        let Admitted { request, verdict, mut entry } = admitted;
        let plan = self.run.plan.filter(|_| request.write);
        {
            let _order = self.order.lock().await;
            if verdict.action == Action::Confirm && plan.is_none() {
                let approved = self.approve(&request, &verdict, &mut entry).await;
                approved.map_err(|failure| Refusal::Run(Box::new(entry.fail(failure))))?;
            }
        }
        let turn = self.concurrency.acquire().await.ok();
        // Boxed, so that a request that only waits its turn takes little memory.
        let response = match plan {
            Some(plan) => Ok(Box::pin(self.rehearse(&request, verdict, entry.place(), plan)).await),
            None => Box::pin(self.send(&request, &mut entry)).await,
        };
        let response = response.and_then(|response| {
            self.routes.learn_from(&request, &response)?;
            Ok(response)
        });
        let (response, payload) = response.map_err(|failure| entry.fail(failure))?.into_parts();
        Ok(Reply { response, payload, turn })
    }

    fn count(&self) -> Result<(), Failure> {
        let limit = self.run.limits.max_calls;
        if self.calls.fetch_add(1, Ordering::Relaxed) < limit {
            return Ok(());
        }
        Err(Failure::new(
            Code::CallLimit,
            format!("A program may make {limit} calls; this one was not sent."),
        )
        .with_hint(
            "Ask for larger pages or several ids at once, or return an offset and go on in another run. \
             The user can raise --max-calls.",
        ))
    }

    fn check(
        &self,
        arguments: &str,
        body: Body<'_>,
        reads_only: bool,
        entry: &mut Entry<'_>,
    ) -> Result<(Prepared, Verdict), Failure> {
        let catalog = self.routes.catalog();
        let mut arguments = Arguments::parse(arguments, &catalog)?;
        entry.name(&arguments.method, &arguments.path);
        arguments.path = path::fill(&arguments.path, &arguments.params)?;
        entry.name(&arguments.method, &arguments.path);
        let request = prepare(&arguments, body, self.run.config, self.run.limits, &catalog)?;
        let mut verdict = request.judge(&self.run.config.policy, &catalog);
        let breaks_promise = reads_only && request.write;
        if breaks_promise {
            verdict = Verdict {
                action: Action::Block,
                reason: "blocked because the snippet's effect is `read`".to_owned(),
                hint: Some("Save it again with the effect `write` or `destructive`.".to_owned()),
            };
        }
        entry.describe(&request, &verdict);
        let dry_run = self.run.plan.is_some();
        match verdict.action {
            _ if dry_run && request.write && !breaks_promise => Ok((request, verdict)),
            Action::Block => Err(refuse(&request, verdict)),
            Action::Confirm if dry_run => {
                let hint = Some("A dry run asks for no approval, so this read was not sent.".to_owned());
                Err(refuse(&request, Verdict { hint, ..verdict }))
            }
            Action::Allow | Action::Confirm => Ok((request, verdict)),
        }
    }

    async fn approve(
        &self,
        request: &Prepared,
        verdict: &Verdict,
        entry: &mut Entry<'_>,
    ) -> Result<(), Failure> {
        let (tenant, _) = self.run.config.target()?;
        let prompt = Prompt {
            execution_id: self.run.id,
            operation: request.operation.call_id().to_string(),
            organization_id: tenant.organization_id().to_string(),
            production: tenant.is_production(),
            method: request.method.to_string(),
            target: request.shown_target(&self.run.scrubber).0,
            body: request.shown_body(&self.run.scrubber).0,
            reason: verdict.reason.clone(),
            earlier_writes: self.run.ledger.writes_sent(),
        };
        entry.set(CallStatus::AwaitingConfirmation);
        let decision = match self.run.approver {
            Some(approver) => approver.ask(prompt, self.run.clock).await?,
            None => Decision::Unsupported,
        };
        entry.decided(decision);
        let what = format!("{} {}, which is {},", request.method, request.url.path(), verdict.reason);
        decision.refusal(&what).map_or(Ok(()), Err)
    }
}

fn refuse(request: &Prepared, verdict: Verdict) -> Failure {
    let message = format!("{} {} is {}.", request.method, request.url.path(), verdict.reason);
    Failure { hint: verdict.hint, ..Failure::new(Code::SafetyBlocked, message) }
}

fn invalid(message: impl Into<String>) -> Failure {
    Failure::new(Code::ArgumentInvalid, message)
}
