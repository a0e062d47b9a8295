//! SLAS: guest and registered logins, by private and public clients and by trusted systems.

use std::collections::HashMap;

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use serde_json::json;
use url::Url;

use super::oauth::{form_decode, invalid_client, oauth_error, required};
use super::tokens::{Shopper, Tokens, random_id};
use crate::constants::{SHOPPER_PASSWORD, SITE_ID};
use crate::json::text;
use crate::options::{Client, ClientKind, Options};
use crate::reply::{Answer, Reply};
use crate::request::Request;
use crate::seed::CUSTOMERS;
use crate::store::Store;
use crate::world::SITES;

/// The scopes of a client that lists none.
const USUAL_SCOPES: &str = "sfcc.shopper-products sfcc.shopper-categories sfcc.shopper-product-search \
    sfcc.shopper-baskets-orders sfcc.shopper-baskets-orders.rw sfcc.shopper-myaccount.baskets c_shopper_loyalty \
    sfcc.shopper-myaccount.rw sfcc.shopper-myaccount.addresses.rw sfcc.shopper-myaccount.orders";
const TRUSTED_SCOPE: &str = "sfcc.ts_ext_on_behalf_of";
const REFRESH_SECONDS: u32 = 30 * 24 * 3600;

#[derive(Default)]
pub struct Slas {
    codes: HashMap<String, Code>,
    /// The client and the shopper of each refresh token.
    refresh_tokens: HashMap<String, (String, Shopper)>,
}

/// A login that awaits its exchange for tokens.
struct Code {
    client_id: String,
    challenge: String,
    redirect_uri: String,
    shopper: Shopper,
}

impl Slas {
    pub fn authorize_guest(&mut self, options: &Options, request: &Request) -> Answer {
        let field = |name: &str| request.query_value(name);
        if field("response_type").as_deref() != Some("code") || field("hint").as_deref() != Some("guest") {
            return Err(invalid_request("Only response_type=code with hint=guest is simulated"));
        }
        field("channel_id").map(known_site).transpose()?;
        self.redirect(options, field, guest(field("usid")))
    }

    pub fn log_in(&mut self, options: &Options, store: &mut Store, request: &Request) -> Answer {
        channel(request)?;
        let (login, password) = request.basic().unwrap_or_default();
        let shopper = registered(store, &login, request).filter(|_| password == SHOPPER_PASSWORD);
        let shopper = shopper
            .ok_or_else(|| oauth_error(401, "access_denied", "The shopper's login or password is wrong"))?;
        self.redirect(options, |name| request.form_value(name), shopper)
    }

    fn redirect(
        &mut self,
        options: &Options,
        field: impl Fn(&str) -> Option<String>,
        shopper: Shopper,
    ) -> Answer {
        let need = |name| required(name, field(name));
        let client_id = client(options, &need("client_id")?)?.id.clone();
        let (challenge, redirect_uri) = (need("code_challenge")?, need("redirect_uri")?);
        let mut location =
            Url::parse(&redirect_uri).map_err(|_| invalid_request("redirect_uri is not a URL"))?;
        let code = random_id();
        location
            .query_pairs_mut()
            .extend_pairs([("code", &code), ("usid", &shopper.usid)])
            .extend_pairs(field("state").map(|state| ("state", state)));
        self.codes.insert(code, Code { client_id, challenge, redirect_uri, shopper });
        Ok(Reply::empty(303).header("location", location.as_str()))
    }

    pub fn grant(&mut self, options: &Options, tokens: &mut Tokens, request: &Request) -> Answer {
        let need = |name| required(name, request.form_value(name));
        let client = authenticate(options, request)?;
        let site = channel(request)?;
        let mut refresh_token = random_id();
        let shopper = match need("grant_type")?.as_str() {
            "client_credentials" if client.secret.is_some() => {
                Shopper { site, ..guest(request.form_value("usid")) }
            }
            "authorization_code_pkce" => {
                let (verifier, redirect_uri) = (need("code_verifier")?, need("redirect_uri")?);
                let code = self.codes.remove(&need("code")?).filter(|code| {
                    (43..=128).contains(&verifier.len())
                        && code.challenge == BASE64.encode(digest(&SHA256, verifier.as_bytes()))
                        && (&code.client_id, &code.redirect_uri) == (&client.id, &redirect_uri)
                });
                let wrong = || invalid_request("The code, its verifier or its redirect_uri is wrong");
                Shopper { site, ..code.ok_or_else(wrong)?.shopper }
            }
            "refresh_token" => {
                let used = need("refresh_token")?;
                let known = self.refresh_tokens.get(&used).filter(|(owner, _)| *owner == client.id).cloned();
                let (_, shopper) =
                    known.ok_or_else(|| invalid_request("The refresh token is unknown or used"))?;
                // A private client keeps its refresh token; a public one gets another.
                self.refresh_tokens.remove(&used);
                if client.secret.is_some() {
                    refresh_token = used;
                }
                shopper
            }
            _ => return Err(invalid_request("This client cannot use this grant_type")),
        };
        self.issue(options, tokens, client, shopper, refresh_token)
    }

    /// Logs a shopper in by name alone, for a private client that has the scope for it.
    pub fn grant_to_trusted_system(
        &mut self,
        options: &Options,
        store: &mut Store,
        tokens: &mut Tokens,
        request: &Request,
    ) -> Answer {
        let need = |name| required(name, request.form_value(name));
        let client = authenticate(options, request)?;
        if client.secret.is_none() || !client.may_have(TRUSTED_SCOPE) {
            let description = format!("A trusted system is a private client with the scope {TRUSTED_SCOPE}");
            return Err(oauth_error(401, "unauthorized_client", &description));
        }
        let site = channel(request)?;
        for (name, expected) in [
            ("grant_type", "client_credentials"),
            ("hint", "ts_ext_on_behalf_of"),
            ("idp_origin", "ecom"),
            ("client_id", client.id.as_str()),
        ] {
            if need(name)? != expected {
                return Err(invalid_request(&format!("{name} must be {expected}")));
            }
        }
        let shopper = match need("login_id")?.as_str() {
            "guest" => guest(request.form_value("usid")),
            login => registered(store, login, request)
                .ok_or_else(|| invalid_request("login_id names no shopper"))?,
        };
        self.issue(options, tokens, client, Shopper { site, ..shopper }, random_id())
    }

    fn issue(
        &mut self,
        options: &Options,
        tokens: &mut Tokens,
        client: &Client,
        shopper: Shopper,
        refresh_token: String,
    ) -> Answer {
        self.refresh_tokens.insert(refresh_token.clone(), (client.id.clone(), shopper.clone()));
        let scopes = client.scopes.as_ref().map_or(USUAL_SCOPES.into(), |scopes| scopes.join(" "));
        let scopes: Vec<_> = scopes.split(' ').filter(|scope| client.may_have(scope)).collect();
        Reply::ok(&json!({
            "access_token": tokens.issue(&client.id, &scopes.join(" "), Some(shopper.clone())),
            "id_token": "",
            "refresh_token": refresh_token,
            "expires_in": options.token_lifetime.as_secs(),
            "refresh_token_expires_in": REFRESH_SECONDS,
            "token_type": "BEARER",
            "usid": shopper.usid,
            "customer_id": shopper.customer_id,
            "enc_user_id": "",
            "idp_access_token": null,
        }))
    }
}

/// A guest, whose site is settled when a token is granted.
fn guest(usid: Option<String>) -> Shopper {
    let usid = usid.unwrap_or_else(random_id);
    Shopper { customer_id: format!("guest-{usid}"), usid, site: String::new(), customer_no: None }
}

/// The customer who has this login, unless the account is disabled.
fn registered(store: &mut Store, login: &str, request: &Request) -> Option<Shopper> {
    let mut customers = store.table(&CUSTOMERS, SITE_ID).all();
    let customer =
        customers.find(|it| it["credentials"]["login"] == login && it["credentials"]["enabled"] != false)?;
    Some(Shopper {
        customer_id: text(&customer["customerId"]).into(),
        customer_no: Some(text(&customer["customerNo"]).into()),
        ..guest(request.form_value("usid"))
    })
}

fn client<'a>(options: &'a Options, id: &str) -> Answer<&'a Client> {
    options.clients(ClientKind::Shopper).find(|client| client.id == id).ok_or_else(invalid_client)
}

fn authenticate<'a>(options: &'a Options, request: &Request) -> Answer<&'a Client> {
    let (id, sent) = match request.basic() {
        Some((id, secret)) => (id, Some(secret)),
        None => (request.form_value("client_id").unwrap_or_default(), None),
    };
    let client = client(options, &id)?;
    // Salesforce's own clients disagree on whether to form-encode the secret, so both ways pass.
    let accepted = sent == client.secret
        || (client.secret.is_some() && sent.as_deref().and_then(form_decode) == client.secret);
    if accepted { Ok(client) } else { Err(invalid_client()) }
}

fn channel(request: &Request) -> Answer<String> {
    known_site(required("channel_id", request.form_value("channel_id"))?)
}

fn known_site(site: String) -> Answer<String> {
    if SITES.contains(&site.as_str()) {
        return Ok(site);
    }
    Err(invalid_request(&format!("channel_id names no site: '{site}' is not {}", SITES.join(" or "))))
}

fn invalid_request(description: &str) -> Reply {
    oauth_error(400, "invalid_request", description)
}
