//! SLAS logins, and the one guest that is kept for each site.

use std::sync::Arc;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use reqwest::Method;
use scapi_protocol::{Code, Failure};
use secrecy::ExposeSecret;
use url::Url;
use uuid::Uuid;

use super::endpoint::{Endpoints, Form, GrantError, Granted};
use super::{Token, Tokens, jwt};
use crate::config::{Config, SlasClient};
use crate::private_files::digest;
use crate::secrets::form_encode;

const DEFAULT_REDIRECT_URI: &str = "http://localhost:3000/callback";

/// One SLAS client, on one site.
pub(super) struct Slas {
    endpoints: Endpoints,
    client: SlasClient,
    origin: Url,
    organization_id: String,
    site: String,
    pub redirect_uri: String,
}

impl Tokens {
    /// The kept guest. Renewal is by refresh, since a new login is a new shopper with no basket.
    pub async fn guest(&self, config: &Config, site: &str, caller: &str) -> Result<Arc<Token>, Failure> {
        let slas = self.slas(config, site)?;
        let key = digest([
            slas.origin.as_str(),
            &slas.organization_id.to_lowercase(),
            &slas.client.id.to_lowercase(),
            slas.secret().unwrap_or_default(),
            caller,
        ]);
        let renew = |earlier: Option<Arc<Token>>| async move {
            let refresh_token = earlier.as_ref().and_then(|token| token.refresh.clone());
            let refreshed = match &refresh_token {
                Some(token) => Some(slas.refresh(token.expose_secret()).await),
                None => None,
            };
            let (granted, kept) = match refreshed {
                None | Some(Err(GrantError::Refused { .. })) => (slas.log_in_guest().await?, None),
                Some(granted) => (granted?, refresh_token),
            };
            let scopes = jwt::scopes(&granted.access_token);
            let mut token = Token::new(granted, scopes);
            token.refresh = token.refresh.take().or(kept);
            Ok(token)
        };
        self.guests.get(&key, &site.to_lowercase(), renew).await.map_err(|error| match error {
            GrantError::Local(failure) => failure,
            _ => Failure::new(Code::ShopperAuthFailed, format!("SLAS gave no guest token for site {site}: {error}."))
                .with_hint("Check the SLAS client's id and secret, that it has this site, and, for a public client, the redirect URI http://localhost:3000/callback."),
        })
    }

    pub(super) fn slas(&self, config: &Config, site: &str) -> Result<Slas, Failure> {
        let (tenant, origin) = config.target()?;
        let client = config.slas.clone().ok_or_else(|| {
            Failure::new(Code::ShopperConfigMissing, "Shopper operations need a SLAS client, and none is configured.")
                .with_hint("Set SFCC_SLAS_CLIENT_ID (and SFCC_SLAS_CLIENT_SECRET for a private client), or use an Admin operation.")
        })?;
        Ok(Slas {
            endpoints: self.endpoints.clone(),
            client,
            origin: origin.clone(),
            organization_id: tenant.organization_id().to_string(),
            site: site.to_owned(),
            redirect_uri: DEFAULT_REDIRECT_URI.to_owned(),
        })
    }
}

impl Slas {
    pub async fn log_in_guest(&self) -> Result<Granted, GrantError> {
        if self.secret().is_some() {
            return self.token(&[("grant_type", "client_credentials")]).await;
        }
        self.authorize(Method::GET, "authorize", &[("response_type", "code"), ("hint", "guest")], Vec::new())
            .await
    }

    pub async fn log_in_registered(&self, login: &str, password: &str) -> Result<Granted, GrantError> {
        let mut headers = vec![self.endpoints.basic(login, password)];
        // Clients set to Strict Client Auth must prove themselves on this step too.
        let proof = self.secret().map(|secret| self.endpoints.encode_pair(&self.client.id, secret));
        headers.extend(proof.map(|proof| ("x-slas-client-auth", proof)));
        self.authorize(Method::POST, "login", &[], headers).await
    }

    async fn refresh(&self, refresh_token: &str) -> Result<Granted, GrantError> {
        self.token(&[
            ("grant_type", "refresh_token"),
            ("refresh_token", refresh_token),
            ("client_id", &self.client.id),
        ])
        .await
    }

    /// Both steps of PKCE.
    async fn authorize(
        &self,
        method: Method,
        endpoint: &str,
        fields: &[(&str, &str)],
        headers: Vec<(&'static str, String)>,
    ) -> Result<Granted, GrantError> {
        let verifier = format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple());
        let challenge =
            URL_SAFE_NO_PAD.encode(ring::digest::digest(&ring::digest::SHA256, verifier.as_bytes()));
        let client = [("client_id", self.client.id.as_str()), ("redirect_uri", &self.redirect_uri)];
        let fields =
            [&client, fields, &[("channel_id", &self.site), ("code_challenge", &challenge)]].concat();
        let form = Form { method, url: self.url(endpoint), fields: &fields, headers: &headers };
        let (code, usid) = self.endpoints.send(form).await?.authorization()?;
        let proof = [
            ("grant_type", "authorization_code_pkce"),
            ("code", &code),
            ("code_verifier", &verifier),
            ("usid", &usid),
        ];
        self.token(&[&proof[..], &client].concat()).await
    }

    async fn token(&self, fields: &[(&str, &str)]) -> Result<Granted, GrantError> {
        let fields = [fields, &[("channel_id", &self.site)]].concat();
        let (endpoints, id) = (&self.endpoints, &self.client.id);
        let Some(secret) = self.secret() else {
            return endpoints.grant(self.url("token"), &fields, &[]).await;
        };
        let as_written = endpoints.basic(id, secret);
        let encoded = endpoints.basic(&form_encode(id), &form_encode(secret));
        // Salesforce's own clients disagree on whether SLAS decodes the two halves.
        match endpoints.grant(self.url("token"), &fields, std::slice::from_ref(&as_written)).await {
            Err(error) if error.is_about_client() && encoded != as_written => {
                endpoints.grant(self.url("token"), &fields, &[encoded]).await
            }
            result => result,
        }
    }

    fn secret(&self) -> Option<&str> {
        self.client.secret.as_ref().map(ExposeSecret::expose_secret)
    }

    fn url(&self, endpoint: &str) -> Url {
        let mut url = self.origin.clone();
        url.set_path(&format!("/shopper/auth/v1/organizations/{}/oauth2/{endpoint}", self.organization_id));
        url
    }
}
