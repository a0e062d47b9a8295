//! Account Manager's client credentials grant.

use aws_lc_rs::signature::{RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use serde_json::{Value, json};

use super::oauth::{form_decode, invalid_client, oauth_error, required};
use super::tokens::{self, Tokens};
use crate::options::{Client, ClientKind, Options};
use crate::reply::{Answer, Reply};
use crate::request::Request;

const JWT_BEARER: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

pub fn grant(options: &Options, tokens: &mut Tokens, request: &Request) -> Answer {
    let client = authenticate(options, request)?;
    if required("grant_type", request.form_value("grant_type"))? != "client_credentials" {
        return Err(oauth_error(400, "unsupported_grant_type", "Only client_credentials is simulated"));
    }
    let scope = request.form_value("scope").unwrap_or_default();
    let refused: Vec<_> =
        scope.split_whitespace().filter(|it| *it != options.tenant_scope() && !client.may_have(it)).collect();
    if !refused.is_empty() {
        return Err(oauth_error(
            400,
            "invalid_scope",
            &format!("Not allowed for this client: {}", refused.join(" ")),
        ));
    }
    Reply::ok(&json!({
        "access_token": tokens.issue(&client.id, &scope, None),
        "scope": scope,
        "token_type": "Bearer",
        "expires_in": options.token_lifetime.as_secs().saturating_sub(1),
    }))
}

fn authenticate<'a>(options: &'a Options, request: &Request) -> Answer<&'a Client> {
    let mut clients = options.clients(ClientKind::Admin);
    if let Some(assertion) = request.form_value("client_assertion") {
        let typed = request.form_value("client_assertion_type").as_deref() == Some(JWT_BEARER);
        return clients
            .find(|client| typed && has_signed(client, &assertion, request))
            .ok_or_else(invalid_client);
    }
    let (id, secret) = match request.basic() {
        // Each half is form-decoded, so a secret with `+` or `%` fails unless it was encoded.
        Some((id, secret)) => form_decode(&id)
            .zip(form_decode(&secret))
            .ok_or_else(|| oauth_error(400, "unauthorized_client", "The credentials are not form-encoded"))?,
        None => request
            .form_value("client_id")
            .zip(request.form_value("client_secret"))
            .ok_or_else(invalid_client)?,
    };
    clients
        .find(|client| client.id == id && client.secret.as_ref() == Some(&secret))
        .ok_or_else(invalid_client)
}

fn has_signed(client: &Client, assertion: &str, request: &Request) -> bool {
    let Some(key) = &client.public_key else { return false };
    let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key);
    let url = format!("http://{}{}", request.header("host").unwrap_or_default(), request.path);
    tokens::open::<Value>(assertion, |signed, signature| key.verify(signed, signature).is_ok()).is_some_and(
        |claims| {
            claims["iss"] == client.id
                && claims["sub"] == client.id
                && claims["aud"] == url
                && claims["exp"].as_f64().is_some_and(|exp| exp > tokens::now())
        },
    )
}
