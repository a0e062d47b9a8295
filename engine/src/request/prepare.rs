//! Checks a request against its contract, and fixes every byte that will be sent.

use std::sync::Arc;

use bytes::Bytes;
use reqwest::Method;
use scapi_protocol::{Code, Failure};
use scapi_spec::{Catalog, Flow, Operation, Origin, ParameterLocation, Unsupported};
use serde_json::{Map, Value};
use url::{Url, form_urlencoded};

use super::arguments::Arguments;
use super::routes::not_found;
use super::{invalid, path, query};
use crate::config::Config;
use crate::options::Limits;
use crate::policy::{self, Policy, Verdict};
use crate::secrets::named as redact;
use crate::secrets::{REDACTED, Scrubber};

/// A body as the worker handed it over.
#[derive(Clone, Copy, Default)]
pub(crate) struct Body<'a> {
    /// Empty when there is none, or when it was too large to hand over.
    pub json: &'a [u8],
    pub size: usize,
}

pub(super) enum Credential {
    Admin { scopes: Vec<String> },
    Guest { scopes: Vec<String>, site: String },
}

pub(super) struct Prepared {
    pub operation: Arc<Operation>,
    pub method: Method,
    pub url: Url,
    /// As the program gave it.
    pub query: Map<String, Value>,
    pub body: Option<Bytes>,
    pub credential: Credential,
    /// Whether it can change the tenant. Searches are POSTs that can't.
    pub write: bool,
}

/// The path of `arguments` has its `params` filled in already.
pub(super) fn prepare(
    arguments: &Arguments,
    body: Body<'_>,
    config: &Config,
    limits: &Limits,
    catalog: &Catalog,
) -> Result<Prepared, Failure> {
    let (tenant, origin) = config.target()?;
    let organization_id = tenant.organization_id().to_string();
    let path = path::finish(&arguments.path, &organization_id)?;
    let route = catalog.route(arguments.method.as_str(), &path).map_err(not_found)?;
    if route.path_parameters.iter().any(|(name, value)| name == "organizationId" && *value != organization_id)
    {
        return Err(path::foreign_organization(&organization_id));
    }
    let operation = route.operation;
    let flow = operation.flow.as_ref().map_err(|reason| unsupported(&operation, reason))?;
    if let Some(problem) = &operation.transfer_problem {
        let message = format!("{} can't be called: {}.", operation.call_id(), problem.trim_end_matches('.'));
        return Err(Failure::new(Code::TransferUnsupported, message)
            .with_hint("Only JSON and text cross the bridge."));
    }

    let mut query = arguments.query.clone();
    query.retain(|_, value| !value.is_null());
    if let (Some(site), Some(_)) = (&config.site_id, query::declared(&operation.parameters, "siteId")) {
        query.entry("siteId").or_insert_with(|| site.as_str().into());
    }
    check_required(&operation, &query)?;
    let encoded = query::encode_query(&query, &operation.parameters)?;
    let body = check_body(&operation, body, limits)?;
    let credential = match flow {
        Flow::Admin { scopes } => Credential::Admin { scopes: scopes.clone() },
        Flow::Guest { scopes } => {
            let site = query.get("siteId").and_then(Value::as_str).or(config.site_id.as_deref());
            let site = site.ok_or_else(|| missing_site(&operation))?.to_owned();
            Credential::Guest { scopes: scopes.clone(), site }
        }
    };

    let mut url = origin.clone();
    url.set_path(&path);
    url.set_query(Some(encoded.as_str()).filter(|encoded| !encoded.is_empty()));
    if url.path() != path {
        return Err(invalid("The path would change on its way.")
            .with_hint("Pass ids in `params`, which encodes them."));
    }
    let method = arguments.method.clone();
    let write = policy::is_write(&for_policy(&method, &url, &operation));
    Ok(Prepared { operation, method, url, query, body, credential, write })
}

impl Prepared {
    pub fn judge(&self, policy: &Policy, catalog: &Catalog) -> Verdict {
        let verdict = policy.judge(&for_policy(&self.method, &self.url, &self.operation));
        if !policy.has_rules() || catalog.origin_of(&self.operation.api) == Some(Origin::Builtin) {
            return verdict;
        }
        // A project's own contract could rename an operation to slip past a rule that names it.
        let known = Catalog::builtin().route(self.method.as_str(), self.url.path()).ok();
        let renamed = known.map(|route| policy.judge(&for_policy(&self.method, &self.url, &route.operation)));
        renamed.filter(|other| other.action > verdict.action).unwrap_or(verdict)
    }

    /// The path and query for people, and the secrets that were taken out.
    pub fn shown_target(&self, scrubber: &Scrubber) -> (String, Vec<String>) {
        let mut hidden = Vec::new();
        let mut shown = self.url.path().to_owned();
        for (index, pair) in self.url.query().into_iter().flat_map(|query| query.split('&')).enumerate() {
            shown.push(if index == 0 { '?' } else { '&' });
            match pair.split_once('=').filter(|(name, _)| redact::is_sensitive(name)) {
                Some((name, _)) => {
                    hidden
                        .extend(form_urlencoded::parse(pair.as_bytes()).map(|(_, value)| value.into_owned()));
                    shown.extend([name, "=", REDACTED]);
                }
                None => shown.push_str(pair),
            }
        }
        (redact::text(&shown, scrubber), hidden)
    }

    /// The body for people, and the secrets that were taken out.
    pub fn shown_body(&self, scrubber: &Scrubber) -> (Option<Value>, Vec<String>) {
        let mut body = self.body.as_ref().and_then(|body| serde_json::from_slice(body).ok());
        let hidden = body.as_mut().map(|body| redact::json(body, scrubber));
        (body, hidden.unwrap_or_default())
    }
}

fn for_policy<'a>(method: &'a Method, url: &'a Url, operation: &'a Operation) -> policy::Request<'a> {
    policy::Request {
        method: method.as_str(),
        path: url.path(),
        api: &operation.api,
        operation_id: operation.operation_id.as_deref(),
    }
}

fn check_required(operation: &Operation, query: &Map<String, Value>) -> Result<(), Failure> {
    let given = |name: &str| {
        query.get(name).is_some_and(|value| value.as_array().is_none_or(|items| !items.is_empty()))
    };
    let mut missing: Vec<&str> = Vec::new();
    for parameter in operation.parameters.iter().filter(|parameter| parameter.required) {
        let name = parameter.name.as_str();
        match parameter.location {
            ParameterLocation::Query if !given(name) && !missing.contains(&name) => missing.push(name),
            ParameterLocation::Query | ParameterLocation::Path => {}
            ParameterLocation::Header | ParameterLocation::Cookie => {
                let operation = operation.call_id();
                return Err(invalid(format!(
                    "{operation} needs the header or cookie `{name}`, which a program can't set."
                )));
            }
        }
    }
    match missing.as_slice() {
        [] => Ok(()),
        ["siteId"] => Err(missing_site(operation)),
        names => Err(invalid(format!(
            "{} needs the query parameter `{}`.",
            operation.call_id(),
            names.join("` and `")
        ))
        .with_hint(format!("Pass query: {{{}: ...}}.", names.join(": ..., ")))),
    }
}

fn missing_site(operation: &Operation) -> Failure {
    invalid(format!("{} needs the query parameter `siteId`.", operation.call_id()))
        .with_hint("Pass query: {siteId: \"...\"}, or configure a default with SFCC_SITE_ID.")
}

fn check_body(operation: &Operation, body: Body<'_>, limits: &Limits) -> Result<Option<Bytes>, Failure> {
    let too_large = |size: usize| {
        let message = format!("The body has {size} bytes; the limit is {}.", limits.max_request_bytes);
        Failure::new(Code::RequestTooLarge, message).with_hint("Send it in several smaller requests.")
    };
    if body.size > limits.max_request_bytes {
        return Err(too_large(body.size));
    }
    let id = operation.call_id();
    let value = match body.json {
        [] => Value::Null,
        json => serde_json::from_slice(json)
            .map_err(|error| invalid(format!("The body can't be sent: {error}.")))?,
    };
    match (&operation.body, value) {
        (Some(declared), Value::Null) if declared.required => Err(invalid(format!("{id} needs a `body`."))
            .with_hint("Its schema is the operation's `requestBody` in `spec`.")),
        (_, Value::Null) => Ok(None),
        (Some(declared), Value::String(text))
            if declared.json && text.trim_start().starts_with(['{', '[']) =>
        {
            Err(invalid("The body is JSON text, which would be sent as one string.")
                .with_hint("Pass the object itself, without JSON.stringify."))
        }
        // Written anew, so that the server reads what the journal and a person were shown.
        (Some(declared), value) if declared.json => match value.to_string() {
            json if json.len() > limits.max_request_bytes => Err(too_large(json.len())),
            json => Ok(Some(json.into())),
        },
        _ => Err(invalid(format!("{id} takes no JSON body."))
            .with_hint("Leave `body` out; parameters go in `query`.")),
    }
}

fn unsupported(operation: &Operation, reason: &Unsupported) -> Failure {
    let (code, needs) = match reason {
        Unsupported::RegisteredShopper => {
            (Code::RegisteredShopperUnsupported, "a registered shopper's token")
        }
        Unsupported::ShopperAuth => (Code::ShopperAuthUnsupported, "a trusted system's or agent's token"),
        Unsupported::Auth => (Code::AuthUnsupported, "a kind of authentication that is not managed here"),
    };
    Failure::new(code, format!("{} needs {needs}.", operation.call_id()))
        .with_hint("Requests run as the Admin client or as a guest. Choose an operation whose `auth.executable` is true.")
}
