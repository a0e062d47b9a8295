//! The gateway: routes a request, checks its token, scopes and parameters, and calls its handler.

use crate::auth::{Auth, Claims};
use crate::call::Call;
use crate::reply::{Answer, Reply};
use crate::route::{Api, Operation};
use crate::store::Store;
use crate::{Options, Request, apis};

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
            return Err(forbidden(&format!("The token is not for the organization '{organization}'.")));
        }
        let id = format!("{family}/{name}/{version}");
        let found = apis::ALL.iter().find(|api| api.id == id).and_then(|api| {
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
        let mut call = Call::new(options, &mut self.store, request, claims, params);
        call.check_query(api, operation)?;
        (operation.handler)(&mut call)
    }
}

fn authorize(options: &Options, claims: &Claims, api: &Api, operation: &Operation) -> Answer<()> {
    if claims.shopper.is_some() != operation.is_for_shoppers() {
        let needed = if operation.is_for_shoppers() { "a SLAS" } else { "an Account Manager" };
        return Err(Reply::problem(401, "unauthorized", &format!("{} needs {needed} token.", api.id)));
    }
    if claims.shopper.is_none() && !claims.has(&options.tenant_scope()) {
        return Err(forbidden(&format!("The token lacks the tenant scope {}.", options.tenant_scope())));
    }
    if !operation.scopes.iter().any(|scope| claims.has(scope)) {
        return Err(forbidden(&format!("The token has none of the scopes {}.", operation.scopes.join(", "))));
    }
    Ok(())
}

fn forbidden(detail: &str) -> Reply {
    Reply::problem(403, "forbidden", detail)
}
