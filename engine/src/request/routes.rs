//! The contracts that one run routes by, which grow when it reads one from the tenant.

use std::sync::Mutex;

use reqwest::Method;
use scapi_protocol::{Code, Failure};
use scapi_spec::{Catalog, Contract, NotFound, NotFoundKind, Origin};

use super::prepare::Prepared;
use super::response::Response;
use crate::lock;

pub(super) struct Routes {
    catalog: Mutex<Catalog>,
    learns: bool,
}

impl Routes {
    pub fn new(catalog: Catalog, learns: bool) -> Self {
        Self { catalog: Mutex::new(catalog), learns }
    }

    pub fn catalog(&self) -> Catalog {
        lock(&self.catalog).clone()
    }

    /// Registers the contract in a successful read of the Schemas API, under the id that was asked for.
    pub fn learn_from(&self, request: &Prepared, response: &Response) -> Result<(), Failure> {
        if !self.learns || request.method != Method::GET || response.status != 200 {
            return Ok(());
        }
        let Some(rest) = request.url.path().strip_prefix("/dx/scapi-schemas/v1/organizations/") else {
            return Ok(());
        };
        let [_, "schemas", family, name, version] = rest.split('/').collect::<Vec<_>>()[..] else {
            return Ok(());
        };
        let id = format!("{family}/{name}/{version}");
        let document = serde_json::from_slice(&response.body).map_err(|error| error.to_string());
        match document.and_then(|document| {
            Contract::new(&id, document, Origin::Live, None).map_err(|error| error.to_string())
        }) {
            Ok(contract) => {
                let mut catalog = lock(&self.catalog);
                *catalog = Catalog::merge(&[&catalog, &Catalog::compile(vec![contract])]);
                Ok(())
            }
            Err(error) if family == "custom" => Err(Failure::new(
                Code::SchemaInvalid,
                format!("The tenant's contract for {id} can't be used: {error}"),
            )),
            Err(_) => Ok(()),
        }
    }
}

pub(super) fn not_found(error: NotFound) -> Failure {
    let code = match error.kind {
        NotFoundKind::CustomApiNotLoaded => Code::CustomSchemaRequired,
        _ => Code::OperationNotFound,
    };
    Failure { hint: error.hint, ..Failure::new(code, error.message) }
}
