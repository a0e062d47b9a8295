//! One execution, from its configuration to its outcome.

use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use scapi_protocol::{Class, Code, Failure, Report, ToWorker};
use scapi_spec::Filter;
use serde_json::value::RawValue;
use tokio::sync::mpsc;

use crate::bridge::{self, Stop};
use crate::calls::Calls;
use crate::clock::Clock;
use crate::config::{self, Config};
use crate::console::Console;
use crate::contracts::{Contracts, Shown};
use crate::gate::Gate;
use crate::journal::RunJournal;
use crate::options::Limits;
use crate::outcome::{Outcome, SchemaFailure};
use crate::request::{Pipeline, Plan, Setting};
use crate::run::{Event, Execution, Monitor, Search};
use crate::schemas_api;
use crate::services::Services;
use crate::workers::Worker;

const HELD_BACK_HINT: &str = "The dry run may be the cause: a write's response is only its own body, with no id that the server would assign.";

pub(crate) struct Task {
    services: Arc<Services>,
    execution: Execution,
    monitor: Monitor,
    events: mpsc::Sender<Event>,
    supplied_worker: Option<UnixStream>,
    // The rest is filled in as the run goes, so that a cancelled one can still report it.
    config: Option<Config>,
    contracts: Option<Arc<Contracts>>,
    worker: Option<Worker>,
    journal: RunJournal,
    console: Console,
    plan: Option<Plan>,
    warnings: Vec<String>,
    schema_source: Option<&'static str>,
    schema_failures: Vec<SchemaFailure>,
}

impl Task {
    pub fn new(
        services: Arc<Services>,
        execution: Execution,
        monitor: Monitor,
        events: mpsc::Sender<Event>,
        supplied_worker: Option<UnixStream>,
    ) -> Self {
        let options = &services.options;
        let dry_run = (options.dry_run || execution.dry_run) && execution.search.is_none();
        Self {
            console: Console::new(
                options.limits.max_console_bytes,
                execution.stream_logs.then(|| events.clone()),
            ),
            plan: dry_run.then(Plan::default),
            services,
            execution,
            monitor,
            events,
            supplied_worker,
            config: None,
            contracts: None,
            worker: None,
            journal: RunJournal::off(),
            warnings: Vec::new(),
            schema_source: None,
            schema_failures: Vec::new(),
        }
    }

    pub async fn run(mut self) -> Outcome {
        let cancel = self.monitor.cancel.clone();
        let ending = tokio::select! {
            biased;
            () = cancel.cancelled() => Err(Failure::new(Code::ExecutionCancelled, "The run was cancelled.").into()),
            ending = self.attempt() => ending,
        };
        self.conclude(ending).await
    }

    async fn attempt(&mut self) -> Result<Box<RawValue>, Stop> {
        let services = self.services.clone();
        let limits = &services.options.limits;
        if services.options.simulated && self.execution.search.is_none() {
            self.warnings.push("The tenant is simulated: its data is invented.".to_owned());
        }
        check_size(&self.execution, limits)?;
        self.configure()?;
        let slot = services.slots.admit().await?;
        let contracts = self.load_contracts().await?;
        let frame = self.first_frame(&contracts)?;

        let is_search = self.execution.search.is_some();
        let timeout = if is_search { limits.search_timeout } else { limits.timeout };
        let clock = Clock::start(timeout);
        let running = async {
            let first = (frame.as_slice(), contracts.sealed_image());
            let accept = |report: &Report| check_confinement(report, services.options.require_sandbox);
            let (worker, report) = match self.supplied_worker.take() {
                Some(socket) => Worker::adopt(socket, first, accept).await?,
                None => services.pool.start(Some(first), accept).await?,
            };
            let worker = self.worker.insert(worker);
            // The program is running by now, so what follows costs it nothing.
            self.warnings.extend(missing_layers(&report));
            let config = self.config.as_ref().filter(|_| !is_search);
            if let Some(config) = config.filter(|_| services.options.journal) {
                let start = crate::journal::Start::new(
                    self.monitor.id,
                    crate::secrets::named::program(&self.execution.code, &services.scrubber(config)),
                    config,
                    self.plan.is_some(),
                    services.options.simulated,
                );
                self.journal = services.journal.open(start);
            }
            let (events, freezer) = (self.events.clone(), worker.process.freezer());
            let gate =
                Gate::new(events, freezer, services.slots.clone(), slot, services.options.approval_timeout);
            let pipeline = config.map(|config| {
                let setting = Setting {
                    id: self.monitor.id,
                    config,
                    limits,
                    http: &services.http,
                    tokens: &services.tokens,
                    scrubber: services.scrubber(config),
                    ledger: &self.monitor.ledger,
                    journal: &self.journal,
                    clock: &clock,
                    approver: Some(&gate),
                    plan: self.plan.as_ref(),
                    reads_only: self.execution.reads_only,
                    caller: &self.execution.caller,
                };
                Pipeline::new(setting, contracts.catalog().clone())
            });
            let calls = Calls::new(&services.options, pipeline, &services.snippets);
            bridge::serve(worker, &calls, &mut self.console, limits).await
        };
        tokio::select! {
            biased;
            ending = running => ending,
            () = clock.expired() => Err(timed_out(timeout).into()),
        }
    }

    fn configure(&mut self) -> Result<(), Failure> {
        match config::resolve(&self.services.options.launch, &self.execution.selection) {
            Ok(config) => {
                self.warnings.extend(config.warnings.iter().cloned());
                self.config = Some(config);
            }
            // Discovery sends nothing, so it can go on with the built-in contracts.
            Err(failure) if self.execution.search.is_some() => self.warnings.push(failure.to_string()),
            Err(failure) => return Err(failure),
        }
        Ok(())
    }

    async fn load_contracts(&mut self) -> Result<Arc<Contracts>, Failure> {
        let search = self.execution.search.clone().unwrap_or_default();
        let shown = if search.live { self.fetch_live(&search).await? } else { Shown::All };
        let contracts = self.services.library.load(self.config.as_ref(), shown).await?;
        if search.api.is_some() || search.auth_type.is_some() {
            let filter = Filter { api: search.api, auth_type: search.auth_type, outline: search.outline };
            let checked = contracts.catalog().view(filter);
            checked.map_err(|error| Failure::new(Code::SearchArgumentInvalid, error.to_string()))?;
        }
        self.warnings.extend(contracts.warnings().iter().cloned());
        Ok(self.contracts.insert(contracts).clone())
    }

    async fn fetch_live(&mut self, search: &Search) -> Result<Shown, Failure> {
        let fetched = match &self.config {
            Some(config) => {
                schemas_api::refresh(&self.services, config, search.api.as_deref(), search.refresh).await
            }
            None => Err(Failure::new(Code::LiveSchemasUnavailable, "The configuration can't be read.")),
        };
        let family = search.api.as_deref().and_then(|api| api.split('/').next());
        match fetched {
            Ok(failures) => {
                (self.schema_source, self.schema_failures) = (Some("live"), failures);
                Ok(Shown::Live)
            }
            // No Custom API is built in, so there is nothing to fall back on.
            Err(failure) if family.is_some_and(|family| family.eq_ignore_ascii_case("custom")) => {
                Err(failure)
            }
            Err(failure) => {
                self.schema_source = Some("bundled");
                self.warnings.push(format!("{failure} The bundled contracts are shown instead."));
                Ok(Shown::All)
            }
        }
    }

    fn first_frame(&self, contracts: &Contracts) -> Result<Vec<u8>, Failure> {
        let Execution { code, input, search, .. } = &self.execution;
        let options = &self.services.options;
        let config = self.config.as_ref().filter(|_| search.is_none());
        let search = search.clone().unwrap_or_default();
        let run = scapi_protocol::Run {
            source_bytes: code.len(),
            organization_id: config
                .and_then(|config| Some(config.tenant.as_ref()?.organization_id().to_string())),
            site_id: config.and_then(|config| config.site_id.clone()),
            has_auth: config.is_some_and(|config| config.slas.is_some() || options.allow_token_export),
            has_catalog: contracts.sealed_image().is_some(),
            api: search.api,
            auth_type: search.auth_type,
            outline: search.outline,
            max_result_bytes: options.limits.max_result_bytes,
            max_request_bytes: options.limits.max_request_bytes,
            max_searches: options.limits.max_searches,
        };
        let input = input.as_deref().map_or("", RawValue::get);
        scapi_protocol::encode(&ToWorker::Run(run), &[code.as_bytes(), input.as_bytes()]).map_err(|error| {
            Failure::new(Code::ProgramTooLarge, format!("The program can't be sent: {error}."))
        })
    }

    async fn conclude(mut self, ending: Result<Box<RawValue>, Stop>) -> Outcome {
        // After a success the worker is reaped off the reply's path; after a failure it may still be busy.
        match (self.worker.take(), &ending) {
            (Some(worker), Ok(_)) => self.services.pool.retire(worker),
            (Some(mut worker), Err(_)) => _ = worker.process.ending().await,
            (None, _) => {}
        }
        let (result, preview) = match ending {
            Ok(result) => (Ok(result), None),
            Err(Stop { failure, preview }) => (Err(self.explain(*failure)), preview),
        };
        let operations = self.monitor.ledger.close();
        if let (Some(config), Some(contracts), false) = (&self.config, &self.contracts, operations.is_empty())
        {
            self.warnings.extend(contracts.rule_warnings(&config.policy));
        }
        let cancelled = result.as_ref().is_err_and(|failure| {
            failure.code.class() == Class::Interrupted
                || (failure.code.class() == Class::Refused && failure.code != Code::SafetyBlocked)
        });
        let outcome = Outcome {
            id: self.monitor.id,
            result,
            preview,
            cancelled,
            resolution: self.config.map(|config| config.resolution),
            operations,
            logs: self.console.into_lines(),
            plan: self.plan.map(Plan::into_writes),
            warnings: self.warnings,
            schema_source: self.schema_source,
            schema_failures: self.schema_failures,
        };
        self.journal.close(outcome.status(), outcome.result.as_ref().err().map(|failure| failure.code));
        outcome
    }

    /// What the run's writes have to do with its failure.
    fn note_on_writes(&self, code: Code) -> Option<String> {
        let held_back = self.plan.as_ref().is_some_and(Plan::has_writes);
        if held_back && matches!(code, Code::ProgramError | Code::ArgumentInvalid) {
            return Some(HELD_BACK_HINT.to_owned());
        }
        // A failed run invites a second try, which is only harmless if it changed nothing.
        let writes = match self.monitor.ledger.writes_sent() {
            0 => return None,
            1 => "1 write".to_owned(),
            many => format!("{many} writes"),
        };
        Some(format!("This run sent {writes}: do not repeat it. Check `operations`, and read the data back."))
    }

    fn explain(&self, mut failure: Failure) -> Failure {
        if let Some(warning) = self.note_on_writes(failure.code) {
            failure.hint =
                Some(failure.hint.map_or_else(|| warning.clone(), |hint| format!("{hint} {warning}")));
        }
        match &self.config {
            Some(config) => self.services.scrubber(config).failure(failure),
            None => failure,
        }
    }
}

fn check_size(execution: &Execution, limits: &Limits) -> Result<(), Failure> {
    let too_large = |what: &str, size: usize, limit: usize, hint: &str| {
        let message = format!("{what} has {size} bytes; the limit is {limit}.");
        if size > limit { Err(Failure::new(Code::ProgramTooLarge, message).with_hint(hint)) } else { Ok(()) }
    };
    too_large(
        "The program",
        execution.code.len(),
        limits.max_program_bytes,
        "Pass data as `input`, not as code.",
    )?;
    let input = execution.input.as_ref().map_or(0, |input| input.get().len());
    too_large("The input", input, Limits::MAX_INPUT_BYTES, "Split it over several runs.")?;
    if execution.code.trim().is_empty() {
        return Err(Failure::new(Code::SyntaxError, "The program is empty.")
            .with_hint("Try: async () => spec.apis.length"));
    }
    Ok(())
}

fn missing_layers(report: &Report) -> impl Iterator<Item = String> {
    let missing = report.layers.iter().filter(|layer| !layer.active);
    missing.map(|layer| format!("The sandbox lacks {}: {}", layer.name, layer.detail))
}

fn check_confinement(report: &Report, required: bool) -> Result<(), Failure> {
    match missing_layers(report).next().filter(|_| required) {
        Some(missing) => Err(Failure::new(Code::WorkerUnrestricted, missing).with_hint(
            "Nothing ran. `scapi-run doctor` lists the layers; without --require-sandbox this is a warning.",
        )),
        None => Ok(()),
    }
}

fn timed_out(limit: Duration) -> Failure {
    Failure::new(Code::ExecutionTimeout, format!("The program was stopped after {limit:?}."))
        .with_hint("Look for an endless loop, or do less in one run. The user can raise --timeout.")
}
