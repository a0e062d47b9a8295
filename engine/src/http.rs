//! The HTTP clients, and the bounded reading of what they receive.

use std::error::Error;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{Certificate, Client, ClientBuilder, Method, RequestBuilder, Response};
use scapi_protocol::{Code, Failure};
use url::Url;

const FIRST_BACK_OFF: Duration = Duration::from_millis(200);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The service's gateway gives up after 120 seconds at the most.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(130);

/// Each client is built on first use, since loading the system's certificates takes milliseconds.
#[derive(Clone)]
pub(crate) struct Http(Arc<Clients>);

struct Clients {
    extra_certificates: Option<String>,
    loopback: OnceLock<Result<Client, Failure>>,
    remote: OnceLock<Result<Client, Failure>>,
}

pub(crate) enum BodyError {
    TooLarge,
    Network(reqwest::Error),
}

impl Http {
    /// `extra_certificates` names a PEM file of authorities to trust beside the system's.
    pub fn new(extra_certificates: Option<String>) -> Self {
        Self(Arc::new(Clients { extra_certificates, loopback: OnceLock::new(), remote: OnceLock::new() }))
    }

    pub fn request(&self, method: Method, url: Url) -> Result<RequestBuilder, Failure> {
        let client = if url.scheme() == "http" && is_loopback(&url) {
            // A proxy would see these credentials in the clear, and its loopback is not ours.
            self.0.loopback.get_or_init(|| build(Client::builder().no_proxy().tls_certs_only([])))
        } else {
            self.0.remote.get_or_init(|| build(Client::builder().tls_certs_merge(self.extra_authorities()?)))
        };
        Ok(client.as_ref().map_err(Failure::clone)?.request(method, url))
    }

    fn extra_authorities(&self) -> Result<Vec<Certificate>, Failure> {
        let Some(path) = &self.0.extra_certificates else { return Ok(Vec::new()) };
        let read = || Ok::<_, Box<dyn Error>>(Certificate::from_pem_bundle(&std::fs::read(path)?)?);
        read().map_err(|error| {
            Failure::new(Code::ConfigInvalid, format!("NODE_EXTRA_CA_CERTS: can't use {path}: {error}."))
                .with_hint("Name a PEM file of certificates, or unset the variable.")
        })
    }
}

fn build(builder: ClientBuilder) -> Result<Client, Failure> {
    // This fails only when a provider is installed already, which serves as well.
    #[expect(
        deprecated,
        reason = "it lacks post-quantum key exchange, but the other provider is a long C build"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    builder
        .user_agent(concat!("scapi-run/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(SILENCE_TIMEOUT)
        .build()
        .map_err(|error| {
            Failure::new(Code::ConfigInvalid, format!("Can't set up HTTP: {}.", describe(error)))
                .with_hint("Check HTTPS_PROXY, SSL_CERT_FILE and SSL_CERT_DIR.")
        })
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(url::Host::Domain("localhost")),
    }
}

/// Reads a body, decompressed. `admit` gets the size of each piece and of the whole so far, and
/// may stop it.
pub(crate) async fn read_body(
    response: &mut Response,
    mut admit: impl FnMut(usize, usize) -> bool,
) -> Result<Vec<u8>, BodyError> {
    let mut body = Vec::new();
    while let Some(piece) = response.chunk().await.map_err(BodyError::Network)? {
        if !admit(piece.len(), body.len() + piece.len()) {
            return Err(BodyError::TooLarge);
        }
        body.extend_from_slice(&piece);
    }
    Ok(body)
}

/// How long to wait after a refusal for overload, when `retries` were made already.
pub(crate) fn retry_wait(headers: &HeaderMap, retries: u32) -> Duration {
    retry_after(headers).unwrap_or_else(|| back_off(retries))
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    if let Ok(seconds) = text.parse::<f64>() {
        return Some(Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX));
    }
    let moment = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
    Some(moment.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
}

/// Jittered, so that requests that were throttled together don't come back together.
fn back_off(retries: u32) -> Duration {
    (FIRST_BACK_OFF * 2u32.pow(retries)).mul_f64(0.5 + fastrand::f64() / 2.0)
}

/// The root cause of an error, without the URL, whose query may hold a secret.
pub(crate) fn describe(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return "the server did not answer in time".to_owned();
    }
    let error = error.without_url();
    let root = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source()).last();
    root.map(ToString::to_string).unwrap_or_default()
}
