//! `URL` and `URLSearchParams`.

use deno_core::op2;
use deno_core::serde::Serialize;
use deno_core::url::{Url, form_urlencoded, quirks};

/// A URL as its getters show it.
#[derive(Serialize)]
#[serde(crate = "deno_core::serde")]
struct Parts {
    href: String,
    origin: String,
    protocol: String,
    username: String,
    password: String,
    host: String,
    hostname: String,
    port: String,
    pathname: String,
    search: String,
    hash: String,
}

impl From<Url> for Parts {
    fn from(url: Url) -> Self {
        Self {
            origin: quirks::origin(&url),
            protocol: quirks::protocol(&url).into(),
            username: quirks::username(&url).into(),
            password: quirks::password(&url).into(),
            host: quirks::host(&url).into(),
            hostname: quirks::hostname(&url).into(),
            port: quirks::port(&url).into(),
            pathname: quirks::pathname(&url).into(),
            search: quirks::search(&url).into(),
            hash: quirks::hash(&url).into(),
            href: url.into(),
        }
    }
}

#[op2]
#[serde]
pub fn op_web_url_parse(#[string] text: String, #[string] base: Option<String>) -> Option<Parts> {
    let base = base.as_deref().map(Url::parse).transpose().ok()?;
    Url::options().base_url(base.as_ref()).parse(&text).ok().map(Parts::from)
}

/// The URL with one part changed. Gives nothing for a value that the standard ignores.
#[op2]
#[serde]
pub fn op_web_url_set(
    #[string] href: String,
    #[string] part: String,
    #[string] value: String,
) -> Option<Parts> {
    let mut url = Url::parse(&href).ok()?;
    match part.as_str() {
        "protocol" => quirks::set_protocol(&mut url, &value).ok()?,
        "username" => quirks::set_username(&mut url, &value).ok()?,
        "password" => quirks::set_password(&mut url, &value).ok()?,
        "host" => quirks::set_host(&mut url, &value).ok()?,
        "hostname" => quirks::set_hostname(&mut url, &value).ok()?,
        "port" => quirks::set_port(&mut url, &value).ok()?,
        "pathname" => quirks::set_pathname(&mut url, &value),
        "search" => quirks::set_search(&mut url, &value),
        "hash" => quirks::set_hash(&mut url, &value),
        _ => return None,
    }
    Some(url.into())
}

#[op2]
#[serde]
pub fn op_web_query_parse(#[string] query: String) -> Vec<(String, String)> {
    form_urlencoded::parse(query.strip_prefix('?').unwrap_or(&query).as_bytes()).into_owned().collect()
}

#[op2]
#[string]
pub fn op_web_query_print(#[serde] pairs: Vec<(String, String)>) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}
