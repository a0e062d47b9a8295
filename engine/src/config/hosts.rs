//! The hosts that receive credentials, and whose credentials each may receive.

use std::path::PathBuf;

use scapi_protocol::Failure;
use url::{Host, Url};

use super::file::Owner;
use super::launch::Launch;
use super::messages::invalid;
use super::precedence::Values;
use super::settings::{ACCOUNT_MANAGER_HOST, BASE_URL, SCHEMAS, SHORT_CODE};
use super::value::SourcedValue;

const SCAPI_DOMAIN: &str = ".api.commercecloud.salesforce.com";
const ACCOUNT_MANAGER: &str = "account.demandware.com";
const TOKEN_PATH: &str = "/dwsso/oauth2/access_token";

/// Where local contracts are.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum SchemaSource {
    /// A file or a folder, by its absolute path.
    Path(PathBuf),
    /// A document to fetch, with no token.
    Url(Url),
}

/// A URL, and the value that named its host if that is neither Salesforce's nor the user's choice.
pub(super) struct Endpoint<'a> {
    pub url: Url,
    named_by: Option<&'a SourcedValue>,
}

impl<'a> Endpoint<'a> {
    fn named(value: &'a SourcedValue, text: &str, is_salesforce: fn(&str) -> bool) -> Result<Self, Failure> {
        let hint = "Give a scheme, a host and optionally a port, such as https://example.com:8443.";
        let url = secure_url(text, &value.place, hint)?;
        if url.path() != "/" || url.query().is_some() || url.fragment().is_some() {
            return Err(invalid(&value.place, "must be an origin, with no path or query", hint));
        }
        let trusted = value.provenance.owner == Owner::User
            || (url.port().is_none() && url.domain().is_some_and(is_salesforce));
        Ok(Self { url, named_by: (!trusted).then_some(value) })
    }

    /// Refuses a secret from anywhere but the files that name this host.
    pub fn admit(&self, credential: &SourcedValue) -> Result<(), Failure> {
        match self.named_by {
            Some(host) if host.provenance.owner != credential.provenance.owner => {
                Err(refusal(host, credential))
            }
            _ => Ok(()),
        }
    }

    /// Likewise for a key file, which must lie in the project as well as be named by it.
    pub fn admit_key(&self, key: &SourcedValue, launch: &Launch) -> Result<(), Failure> {
        self.admit(key)?;
        match self.named_by {
            Some(host) if !host.provenance.owner.holds(&key.path(launch)) => Err(refusal(host, key)),
            _ => Ok(()),
        }
    }
}

fn refusal(host: &SourcedValue, credential: &SourcedValue) -> Failure {
    let problem = format!(
        "names a host, which may receive only credentials from that project's own files, and {} is not one",
        credential.place
    );
    let hint = "If you trust the host, name it in the process environment (SFCC_SCAPI_BASE_URL, \
                SFCC_ACCOUNT_MANAGER_HOST). Otherwise remove it, or keep the credential in the project.";
    invalid(&host.place, &problem, hint)
}

pub(super) fn scapi(values: &Values) -> Result<Option<Endpoint<'_>>, Failure> {
    if let Some(value) = values.get(BASE_URL) {
        let is_salesforce = |host: &str| host.strip_suffix(SCAPI_DOMAIN).is_some_and(is_label);
        return Endpoint::named(value, value.text(), is_salesforce).map(Some);
    }
    let Some(value) = values.get(SHORT_CODE) else { return Ok(None) };
    let code = Some(value.text()).filter(|code| is_label(code));
    match code.and_then(|code| Url::parse(&format!("https://{code}{SCAPI_DOMAIN}")).ok()) {
        Some(url) => Ok(Some(Endpoint { url, named_by: None })),
        None => Err(invalid(
            &value.place,
            "is not a short code",
            "A short code has only letters, digits and hyphens, such as kv7kzm78. Business Manager shows it \
             under Administration > Site Development > Salesforce Commerce API Settings.",
        )),
    }
}

/// Account Manager's token endpoint.
pub(super) fn account_manager(values: &Values) -> Result<Endpoint<'_>, Failure> {
    let mut endpoint = match values.get(ACCOUNT_MANAGER_HOST) {
        Some(value) => {
            let scheme = if value.text().contains("://") { "" } else { "https://" };
            Endpoint::named(value, &format!("{scheme}{}", value.text()), |host| host == ACCOUNT_MANAGER)?
        }
        None => Endpoint {
            url: secure_url(&format!("https://{ACCOUNT_MANAGER}"), ACCOUNT_MANAGER, "")?,
            named_by: None,
        },
    };
    endpoint.url.set_path(TOKEN_PATH);
    Ok(endpoint)
}

pub(super) fn schemas(values: &Values, launch: &Launch) -> Result<Vec<SchemaSource>, Failure> {
    let Some(value) = values.get(SCHEMAS) else { return Ok(Vec::new()) };
    let source = |item: &str| {
        if item.contains("://") {
            secure_url(item, &value.place, "List files, folders or https URLs.").map(SchemaSource::Url)
        } else {
            Ok(SchemaSource::Path(launch.locate(&value.provenance.base, item)))
        }
    };
    value.items().into_iter().map(source).collect()
}

/// Whether the text is one DNS label, and so can't lead out of the domain that follows it.
fn is_label(text: &str) -> bool {
    (1..=63).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

fn secure_url(text: &str, place: &str, hint: &str) -> Result<Url, Failure> {
    let url = Url::parse(text).map_err(|error| invalid(place, &format!("is not a URL: {error}"), hint))?;
    let loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    match url.scheme() {
        _ if !url.username().is_empty() || url.password().is_some() => {
            Err(invalid(place, "must not hold a user name or password", hint))
        }
        "https" => Ok(url),
        "http" if loopback => Ok(url),
        _ => Err(invalid(place, "must use https: plain http is only for loopback", hint)),
    }
}
