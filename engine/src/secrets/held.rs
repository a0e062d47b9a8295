//! Removes the secrets that we hold from whatever leaves the parent.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use memchr::memmem;
use scapi_protocol::Failure;

use crate::lock;

/// What stands in for a secret.
pub(crate) const REDACTED: &str = "[redacted]";
/// Anything shorter would also match ordinary data, and no real credential is that short.
pub(crate) const SHORTEST_SECRET: usize = 8;
/// Far more than are alive at once, and few enough to search each response for.
const REMEMBERED_TOKENS: usize = 128;

/// The tokens and encoded credentials that this process has handled lately.
#[derive(Default)]
pub(crate) struct Vault(Mutex<VecDeque<Arc<str>>>);

impl Vault {
    pub fn remember(&self, token: &str) {
        let mut tokens = lock(&self.0);
        for spelling in spellings(token) {
            if !tokens.iter().any(|known| **known == spelling) {
                tokens.push_front(spelling.into());
            }
        }
        tokens.truncate(REMEMBERED_TOKENS);
    }
}

/// Knows one configuration's secrets, and the vault's.
#[derive(Clone)]
pub(crate) struct Scrubber {
    configured: Vec<Arc<str>>,
    vault: Arc<Vault>,
}

impl Scrubber {
    pub fn new(secrets: &[&str], vault: Arc<Vault>) -> Self {
        Self {
            configured: secrets.iter().flat_map(|secret| spellings(secret)).map(Arc::from).collect(),
            vault,
        }
    }

    /// Replaces every known secret, and `bearer`, which a busy vault may have forgotten.
    pub fn bytes(&self, bytes: Vec<u8>, bearer: Option<&str>) -> Vec<u8> {
        let mut secrets = self.known();
        secrets.extend(bearer.into_iter().flat_map(spellings).map(Arc::from));
        // Longest first, so that a secret that contains another goes whole.
        secrets.sort_unstable_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
        secrets.dedup();
        secrets.iter().fold(bytes, |bytes, secret| replace(bytes, secret))
    }

    pub fn text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.bytes(text.into(), None)).into_owned()
    }

    pub fn failure(&self, mut failure: Failure) -> Failure {
        let source = failure.location.as_mut().map(|location| &mut location.source);
        for text in [Some(&mut failure.message), failure.hint.as_mut(), source].into_iter().flatten() {
            *text = self.text(text);
        }
        failure
    }

    pub fn finds_secret(&self, text: &str) -> bool {
        self.known().iter().any(|secret| text.contains(&**secret))
    }

    fn known(&self) -> Vec<Arc<str>> {
        self.configured.iter().chain(lock(&self.vault.0).iter()).cloned().collect()
    }
}

/// A secret as written, and as JSON, forms and URLs would carry it.
fn spellings(secret: &str) -> Vec<String> {
    if secret.len() < SHORTEST_SECRET {
        return Vec::new();
    }
    let (in_json, in_form) = (json_escaped(secret), form_encode(secret));
    let in_url = in_form.replace('+', "%20");
    let mut all = vec![secret.to_owned(), in_json.replace('/', "\\/"), in_json, in_form, in_url];
    all.sort_unstable();
    all.dedup();
    all
}

/// The text as it stands between the quotes of a JSON string.
pub(crate) fn json_escaped(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// The text as a form carries it.
pub(crate) fn form_encode(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

fn replace(bytes: Vec<u8>, secret: &str) -> Vec<u8> {
    if bytes.len() < secret.len() {
        return bytes;
    }
    let (mut clean, mut copied) = (Vec::new(), 0);
    for start in memmem::find_iter(&bytes, secret) {
        clean.extend_from_slice(&bytes[copied..start]);
        clean.extend_from_slice(REDACTED.as_bytes());
        copied = start + secret.len();
    }
    if copied == 0 {
        return bytes;
    }
    clean.extend_from_slice(&bytes[copied..]);
    clean
}
