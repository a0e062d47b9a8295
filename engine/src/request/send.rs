//! Sends a request, and again only when the server says that it did not take it.

use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, HeaderValue};
use reqwest::{Method, Request, StatusCode};
use scapi_protocol::{Code, Failure};

use super::Pipeline;
use super::entry::Entry;
use super::prepare::{Credential, Prepared};
use super::response::{self, Response};
use crate::auth::{AdminNeed, Token};
use crate::http;
use crate::journal::CallStatus;

const MAX_RETRIES: u32 = 5;
/// A retry that leaves less than this would only turn an answer into a timeout.
const TIME_TO_FINISH: Duration = Duration::from_millis(250);

impl Pipeline<'_> {
    pub(super) async fn send(&self, request: &Prepared, entry: &mut Entry<'_>) -> Result<Response, Failure> {
        if request.write {
            entry.commit().await?;
        }
        let (mut renewed, mut retries) = (false, 0);
        loop {
            let token = self.token(request).await?;
            let (client, outgoing) = self.build(request, &token)?;
            let before = entry.status();
            entry.sending();
            let incoming = match client.execute(outgoing).await {
                Ok(incoming) => incoming,
                Err(error) => {
                    let never_left = error.is_connect();
                    let (status, http_status) = if never_left { before } else { (CallStatus::Unknown, None) };
                    entry.set_with(status, http_status);
                    return Err(unanswered(request, error, never_left));
                }
            };
            let status = incoming.status();
            let headers = response::allowed_headers(incoming.headers(), &self.run.scrubber);
            entry.answered(status.as_u16(), response::correlation_id(&headers));

            if status == StatusCode::UNAUTHORIZED && !renewed {
                renewed = true;
                token.retire();
                continue;
            }
            let not_taken = status == StatusCode::TOO_MANY_REQUESTS
                || (status == StatusCode::SERVICE_UNAVAILABLE && !request.write);
            if not_taken && retries < MAX_RETRIES {
                let wait = http::retry_wait(incoming.headers(), retries);
                if wait.saturating_add(TIME_TO_FINISH) < self.run.clock.left() {
                    drop(incoming);
                    retries += 1;
                    tokio::time::sleep(wait).await;
                    continue;
                }
            }
            return self.receive(request, incoming, headers, &token, entry.is_listed()).await;
        }
    }

    async fn token(&self, request: &Prepared) -> Result<Arc<Token>, Failure> {
        let (run, operation) = (&self.run, request.operation.call_id());
        match &request.credential {
            Credential::Admin { scopes } => {
                run.tokens
                    .admin(run.config, &AdminNeed { operation: &operation, scopes, write: request.write })
                    .await
            }
            Credential::Guest { scopes, site } => {
                run.tokens.guest(run.config, site, run.caller).await.map_err(|failure| {
                    let message = format!(
                        "{operation} needs a guest with the scope {}. {}",
                        scopes.join(" or "),
                        failure.message
                    );
                    Failure { message, ..failure }
                })
            }
        }
    }

    fn build(&self, request: &Prepared, token: &Token) -> Result<(reqwest::Client, Request), Failure> {
        let mut builder = (self.run.http.request(request.method.clone(), request.url.clone())?)
            .bearer_auth(token.bearer())
            .header(ACCEPT, HeaderValue::from_static("application/json, text/*"))
            .header("correlation-id", self.run.id.to_string());
        if let (Credential::Admin { .. }, Some(client)) = (&request.credential, &self.run.config.admin) {
            builder = builder.header("x-dw-client-id", &client.id);
        }
        builder = match &request.body {
            Some(body) => {
                builder.header(CONTENT_TYPE, HeaderValue::from_static("application/json")).body(body.clone())
            }
            // Some gateways answer 411 to these without a length.
            None if [Method::POST, Method::PUT, Method::PATCH].contains(&request.method) => {
                builder.header(CONTENT_LENGTH, 0)
            }
            None => builder,
        };
        let (client, outgoing) = builder.build_split();
        let outgoing = outgoing.map_err(|error| {
            Failure::new(
                Code::ArgumentInvalid,
                format!("The request can't be sent: {}.", http::describe(error)),
            )
        })?;
        Ok((client, outgoing))
    }
}

fn unanswered(request: &Prepared, error: reqwest::Error, never_left: bool) -> Failure {
    let (host, cause) = (request.url.host_str().unwrap_or_default(), http::describe(error));
    let (message, hint) = match (never_left, request.write) {
        (true, _) => (
            format!("Can't connect to {host}: {cause}."),
            "The request was not sent. Check the short code, the network, HTTPS_PROXY and SSL_CERT_FILE.",
        ),
        (false, write) => (
            format!("{} {} got no answer: {cause}.", request.method, request.url.path()),
            if write {
                "It may have taken effect: read the data back before you repeat it."
            } else {
                "It is safe to try again."
            },
        ),
    };
    Failure::new(Code::NetworkError, message).with_hint(hint)
}
