//! The Account Manager and SLAS clients.

use std::path::PathBuf;

use scapi_protocol::Failure;
use secrecy::SecretString;
use url::Url;

use super::hosts::{self, Endpoint};
use super::launch::Launch;
use super::messages::invalid;
use super::precedence::Values;
use super::settings::{self, Field};
use super::value::SourcedValue;

const AUTH_METHODS: [&str; 6] = ["client-credentials", "jwt", "user", "implicit", "basic", "api-key"];

/// An API client of Account Manager.
#[derive(Debug, Clone)]
pub struct AdminClient {
    /// The client's id.
    pub id: String,
    /// Where tokens are granted.
    pub token_url: Url,
    /// Asked for with every token.
    pub scopes: Vec<String>,
    /// How the client proves who it is.
    pub credential: AdminCredential,
}

impl AdminClient {
    /// The settings that this client was made from.
    pub(super) fn fields_used(&self) -> Vec<&'static Field> {
        let credential: &[&Field] = match self.credential {
            AdminCredential::Secret { .. } => &[settings::CLIENT_SECRET],
            AdminCredential::Jwt { .. } => &[settings::JWT_KEY, settings::JWT_PASSPHRASE],
            AdminCredential::BrowserOnly => &[],
        };
        [&[settings::CLIENT_ID, settings::OAUTH_SCOPES], credential].concat()
    }
}

/// The first of `auth-methods` that has what it needs.
#[derive(Debug, Clone)]
pub enum AdminCredential {
    /// A client secret.
    Secret {
        /// As written.
        secret: SecretString,
        /// How it is sent.
        method: ClientAuthMethod,
    },
    /// A signed assertion.
    Jwt {
        /// The private key in PEM, by its absolute path.
        key_path: PathBuf,
        /// For an encrypted key.
        passphrase: Option<SecretString>,
    },
    /// Nothing that works without a browser.
    BrowserOnly,
}

/// How a client secret travels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClientAuthMethod {
    /// In a Basic header, form-encoded first.
    Basic,
    /// In a Basic header, as it is.
    BasicUnencoded,
    /// In the form.
    Body,
}

/// A client of the Shopper Login service.
#[derive(Debug, Clone)]
pub struct SlasClient {
    /// The client's id.
    pub id: String,
    /// Only a private client has one.
    pub secret: Option<SecretString>,
}

pub(super) fn admin(
    values: &Values,
    scapi: Option<&Endpoint<'_>>,
    launch: &Launch,
) -> Result<Option<AdminClient>, Failure> {
    let account_manager = hosts::account_manager(values)?;
    let (methods, method) = (auth_methods(values)?, client_auth_method(values)?);
    let Some(id) = values.text(settings::CLIENT_ID) else { return Ok(None) };

    // SCAPI's host gets the token, which is as good as the credential while it lasts.
    let receivers = || [&account_manager].into_iter().chain(scapi);
    let mut credential = AdminCredential::BrowserOnly;
    for name in methods {
        match (name, values.get(settings::CLIENT_SECRET), values.get(settings::JWT_KEY)) {
            ("client-credentials", Some(value), _) => {
                receivers().try_for_each(|host| host.admit(value))?;
                credential = AdminCredential::Secret { secret: value.written.clone(), method };
            }
            ("jwt", _, Some(key)) => {
                receivers().try_for_each(|host| host.admit_key(key, launch))?;
                let passphrase = values.get(settings::JWT_PASSPHRASE);
                if let Some(passphrase) = passphrase {
                    receivers().try_for_each(|host| host.admit(passphrase))?;
                }
                let passphrase = passphrase.map(|value| value.written.clone());
                credential = AdminCredential::Jwt { key_path: key.path(launch), passphrase };
            }
            _ => continue,
        }
        break;
    }
    let scopes = values.get(settings::OAUTH_SCOPES).map(SourcedValue::items).unwrap_or_default();
    let scopes = scopes.into_iter().flat_map(str::split_whitespace).map(str::to_owned).collect();
    Ok(Some(AdminClient { id: id.to_owned(), token_url: account_manager.url, scopes, credential }))
}

pub(super) fn slas(values: &Values, scapi: Option<&Endpoint<'_>>) -> Result<Option<SlasClient>, Failure> {
    let Some(id) = values.text(settings::SLAS_CLIENT_ID) else { return Ok(None) };
    let value = values.get(settings::SLAS_CLIENT_SECRET);
    if let Some((host, value)) = scapi.zip(value) {
        host.admit(value)?;
    }
    Ok(Some(SlasClient { id: id.to_owned(), secret: value.map(|value| value.written.clone()) }))
}

fn auth_methods(values: &Values) -> Result<Vec<&'static str>, Failure> {
    let Some(value) = values.get(settings::AUTH_METHODS) else {
        return Ok(vec!["client-credentials", "jwt"]);
    };
    let known = |item: &str| AUTH_METHODS.into_iter().find(|name| name.eq_ignore_ascii_case(item));
    let methods: Option<Vec<_>> = value.items().into_iter().map(known).collect();
    let hint = format!("Choose from {}.", AUTH_METHODS.join(", "));
    methods.ok_or_else(|| invalid(&value.place, "lists an unknown method", hint))
}

fn client_auth_method(values: &Values) -> Result<ClientAuthMethod, Failure> {
    let Some(value) = values.get(settings::CLIENT_AUTH_METHOD) else { return Ok(ClientAuthMethod::Basic) };
    match value.text().to_ascii_lowercase().as_str() {
        "basic" => Ok(ClientAuthMethod::Basic),
        "basic-unencoded" => Ok(ClientAuthMethod::BasicUnencoded),
        "body" => Ok(ClientAuthMethod::Body),
        _ => Err(invalid(&value.place, "is not a known method", "Use basic, basic-unencoded or body.")),
    }
}
