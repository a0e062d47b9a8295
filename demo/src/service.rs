//! The gateway: routes a request, checks its token, scopes and parameters, and calls its handler.

use crate::auth::{Auth, Claims};
use crate::call::Call;
use crate::options::Options;
use crate::reply::{Answer, Reply};
use crate::request::Request;
use crate::route::{Api, Operation};
use crate::schemas::all_apis;
use crate::store::Store;
use crate::world::SITES;

pub struct Service {
    pub auth: Auth,
    store: Store,
}

impl Service {
    pub fn new(options: &Options) -> Self {
        Self { auth: Auth::new(options), store: Store::new(options) }
    }

    pub fn answer(&mut self, options: &Options, request: &Request) -> Reply {
        let answer = if request.is_oauth() {
            self.auth.answer(options, &mut self.store, request)
        } else {
            self.call(options, request)
        };
        answer.unwrap_or_else(|refusal| refusal)
    }

    fn call(&mut self, options: &Options, request: &Request) -> Answer {
        let segments: Vec<_> = request.path.split('/').skip(1).collect();
        let [family, name, version, "organizations", organization, rest @ ..] = &segments[..] else {
            let detail = "This is scapi-run's simulated tenant. Its paths have the form \
                /{family}/{name}/{version}/organizations/{organizationId}/...";
            return Err(Reply::problem(404, "resource-not-found", detail));
        };
        let claims = self.auth.tokens.verify(request)?;
        if *organization != options.organization_id() {
            return Err(Reply::forbidden(&format!(
                "The token is not for the organization '{organization}'."
            )));
        }
        let id = format!("{family}/{name}/{version}");
        let found = all_apis().find(|api| api.id == id).and_then(|api| {
            let method = if request.method == "HEAD" { "GET" } else { &request.method };
            Some((api, api.find(method, rest)?))
        });
        let Some((api, operation)) = found else {
            if *family == "custom" && !options.contracts.iter().any(|(given, _)| *given == id) {
                return Err(Reply::problem(
                    404,
                    "resource-not-found",
                    "No such custom endpoint is registered.",
                ));
            }
            return Err(Reply::not_simulated(&format!("{} {}", request.method, request.path)));
        };
        authorize(options, &claims, api, operation)?;
        let params = operation.params(rest)?;
        let query = url::form_urlencoded::parse(request.query.as_bytes()).into_owned().collect();
        let mut call = Call { options, store: &mut self.store, claims, request, params, query };
        check_query(&call, api, operation)?;
        operation.answer(&mut call)
    }
}

fn authorize(options: &Options, claims: &Claims, api: &Api, operation: &Operation) -> Answer<()> {
    if claims.shopper.is_some() != api.is_for_shoppers(operation) {
        let needed = if api.is_for_shoppers(operation) { "a SLAS" } else { "an Account Manager" };
        return Err(Reply::problem(401, "unauthorized", &format!("{} needs {needed} token.", api.id)));
    }
    if claims.shopper.is_none() && !claims.has(&options.tenant_scope()) {
        return Err(Reply::forbidden(&format!(
            "The token lacks the tenant scope {}.",
            options.tenant_scope()
        )));
    }
    let scopes = api.scopes_of(operation);
    if !scopes.iter().any(|scope| claims.has(scope)) {
        return Err(Reply::forbidden(&format!("The token has none of the scopes {}.", scopes.join(", "))));
    }
    Ok(())
}

fn check_query(call: &Call, api: &Api, operation: &Operation) -> Answer<()> {
    for (name, _) in &call.query {
        let passed_through = name.starts_with("c_") && !api.is_custom();
        if !passed_through && !operation.query_parameters().any(|(declared, _)| declared == name) {
            return Err(Reply::bad_parameter(name, &format!("is not declared by {}", operation.id)));
        }
        if name != "refine" && call.query_values(name).count() > 1 {
            return Err(Reply::bad_parameter(name, "is repeated; join a list with commas"));
        }
    }
    let missing =
        operation.query_parameters().find(|(name, required)| *required && call.query(name).is_none());
    if let Some((name, _)) = missing {
        return Err(Reply::bad_parameter(name, "is required"));
    }
    match (call.query("siteId"), &call.claims.shopper) {
        (Some(site), _) if !SITES.contains(&site) => {
            let detail =
                format!("There is no site with the id '{site}'. The sites are {}.", SITES.join(" and "));
            Err(Reply::problem_with(404, "site-not-found", &detail, &[("siteId", site)]))
        }
        (Some(site), Some(shopper)) if shopper.site != site => {
            Err(Reply::forbidden(&format!("The token is for the site '{}'.", shopper.site)))
        }
        _ => Ok(()),
    }
}
