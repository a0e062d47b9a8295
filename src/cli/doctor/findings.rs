//! The checks, and what they found.

use std::collections::BTreeMap;
use std::path::PathBuf;

use scapi_engine::config::{Config, Resolution, Setting};
use scapi_engine::journal::History;
use scapi_engine::policy::Side;
use scapi_engine::{Code, Engine, Failure, Report, Scopes};
use scapi_spec::{Catalog, Flow};
use serde::Serialize;

use crate::cli::context::Context;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    pub simulated: bool,
    pub resolution: Option<Resolution>,
    pub settings: Vec<Setting>,
    pub policy: Vec<Side>,
    /// How many APIs come from each source.
    pub contracts: BTreeMap<String, usize>,
    pub admin_scopes: Option<Scopes>,
    pub guest_scopes: Option<Vec<String>>,
    /// The folder, unless the journal is off or can't be written.
    pub journal: Option<PathBuf>,
    pub journal_off: bool,
    pub worker: Option<Report>,
    pub warnings: Vec<String>,
    pub errors: Vec<Failure>,
}

impl Findings {
    pub async fn gather(context: &Context) -> Self {
        let engine = &context.engine;
        engine.warm_up();
        let mut findings = Self { simulated: engine.options().simulated, ..Self::default() };
        if let Some(config) = findings.note(context.configuration()) {
            findings.check_project(engine, config).await;
        }
        findings.check_journal(engine);
        findings.check_worker(engine).await;
        findings
    }

    fn note<T>(&mut self, result: Result<T, Failure>) -> Option<T> {
        result.map_err(|failure| self.errors.push(failure)).ok()
    }

    async fn check_project(&mut self, engine: &Engine, config: Config) {
        self.policy = config.policy.describe();
        self.warnings.extend(config.warnings.iter().cloned().chain(config.policy.notes()));
        let mut catalog = Catalog::builtin();
        if let Some(contracts) = self.note(engine.contracts(Some(&config)).await) {
            self.warnings
                .extend(contracts.warnings().iter().cloned().chain(contracts.rule_warnings(&config.policy)));
            catalog = contracts.catalog().clone();
            for origin in catalog.api_ids().iter().filter_map(|id| catalog.origin_of(id)) {
                *self.contracts.entry(crate::cli::spec::source_name(origin).to_owned()).or_default() += 1;
            }
        }
        if self.note(config.target()).is_some() {
            self.check_credentials(engine, &config, &catalog).await;
        }
        (self.resolution, self.settings) = (Some(config.resolution), config.settings);
    }

    async fn check_credentials(&mut self, engine: &Engine, config: &Config, catalog: &Catalog) {
        // A project may well use only Shopper operations, but it needs one kind of client.
        if config.admin.is_some() || config.slas.is_none() {
            let operations = catalog.operations();
            let wanted = operations.iter().flat_map(|operation| match &operation.flow {
                Ok(Flow::Admin { scopes }) => scopes.clone(),
                _ => Vec::new(),
            });
            self.admin_scopes = self.note(engine.admin_scopes(config, &wanted.collect::<Vec<_>>()).await);
        }
        if self.admin_scopes.as_ref().is_some_and(|scopes| scopes.granted.len() < 2) {
            self.errors.push(
                Failure::new(Code::ScopeMissing, "The Admin client's credentials work, but it gets no API scope on this tenant.")
                    .with_hint("In Account Manager, give it the role Salesforce Commerce API for the tenant, and Allowed Scopes."),
            );
        }
        match (&config.slas, &config.site_id) {
            (Some(_), Some(site)) => self.guest_scopes = self.note(engine.guest_scopes(config, site).await),
            (Some(_), None) => self
                .warnings
                .push("The SLAS client was not tried, since no site is set (SFCC_SITE_ID).".into()),
            (None, _) => {}
        }
    }

    fn check_journal(&mut self, engine: &Engine) {
        self.journal_off = !engine.options().journal;
        if !self.journal_off {
            self.journal = self.note(History::new(engine.folders()).check_writable());
        }
    }

    async fn check_worker(&mut self, engine: &Engine) {
        self.worker = self.note(engine.worker_report().await);
        for layer in self.worker.iter().flat_map(|report| &report.layers).filter(|layer| !layer.active) {
            let missing = format!("The sandbox lacks {}: {}", layer.name, layer.detail);
            if engine.options().require_sandbox {
                self.errors.push(Failure::new(Code::WorkerUnrestricted, missing));
            } else {
                self.warnings.push(missing);
            }
        }
    }
}
