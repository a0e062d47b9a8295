//! Removes the secrets that we hold from whatever leaves the parent.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::{Arc, LazyLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use parking_lot::Mutex;
use scapi_protocol::Failure;
use secrecy::{ExposeSecret, SecretString};

use crate::json_text::replace_scalars;

/// What stands in for a secret.
pub(crate) const REDACTED: &str = "[redacted]";
/// Anything shorter would also match ordinary data, and no real credential is that short.
pub(crate) const SHORTEST_SECRET: usize = 8;
/// Far more than are alive at once, and few enough to search each response for.
const REMEMBERED_TOKENS: usize = 64;

/// A search for some secrets. It is built on first use, since most programs send no request.
struct Search(LazyLock<Option<AhoCorasick>, Box<dyn FnOnce() -> Option<AhoCorasick> + Send>>);

impl Search {
    fn new(secrets: Vec<SecretString>) -> Arc<Self> {
        Arc::new(Self(LazyLock::new(Box::new(move || {
            let patterns: Vec<_> =
                secrets.iter().flat_map(|secret| spellings(secret.expose_secret())).collect();
            let mut builder = AhoCorasick::builder();
            // The longest match, so that a secret that contains another goes whole.
            builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::NoncontiguousNFA));
            // Building fails only past two billion states.
            (!patterns.is_empty()).then(|| builder.build(patterns).ok())?
        }))))
    }

    fn finds(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|search| search.is_match(text))
    }

    fn replace<'text>(&self, text: Cow<'text, str>) -> Cow<'text, str> {
        let Some(search) = self.0.as_ref().filter(|_| self.finds(&text)) else { return text };
        let mut clean = String::with_capacity(text.len());
        search.replace_all_with(&text, &mut clean, |_, _, clean| {
            clean.push_str(REDACTED);
            true
        });
        clean.into()
    }
}

/// The tokens and encoded credentials that this process has handled lately, newest first.
pub(crate) struct Vault(Mutex<(VecDeque<SecretString>, Arc<Search>)>);

impl Vault {
    pub fn new() -> Self {
        Self(Mutex::new((VecDeque::new(), Search::new(Vec::new()))))
    }

    pub fn remember(&self, token: &str) {
        let (tokens, search) = &mut *self.0.lock();
        if !tokens.iter().any(|known| known.expose_secret() == token) {
            tokens.push_front(token.into());
            tokens.truncate(REMEMBERED_TOKENS);
            *search = Search::new(tokens.iter().cloned().collect());
        }
    }
}

/// Knows some configured secrets, and the vault's.
#[derive(Clone)]
pub(crate) struct Scrubber {
    configured: Arc<Search>,
    vault: Arc<Vault>,
}

impl Scrubber {
    pub fn new(secrets: &[&str], vault: Arc<Vault>) -> Self {
        Self { configured: Search::new(secrets.iter().map(|secret| (*secret).into()).collect()), vault }
    }

    /// Makes sure that `token` is known, which a busy vault may have forgotten since it was granted.
    pub fn remember(&self, token: &str) {
        self.vault.remember(token);
    }

    pub fn finds_secret(&self, text: &str) -> bool {
        self.searches().iter().any(|search| search.finds(text))
    }

    pub fn text(&self, text: &str) -> String {
        self.searches().iter().fold(Cow::Borrowed(text), |text, search| search.replace(text)).into_owned()
    }

    /// Scrubs valid JSON so that it stays valid, and names the fields that changed. A number is replaced only
    /// if it is a secret as a whole: the order number 9912345678 has nothing to do with the secret `12345678`.
    pub fn json(&self, json: String) -> (String, Vec<String>) {
        if !self.finds_secret(&json) {
            return (json, Vec::new());
        }
        let mut fields = Vec::new();
        let clean = replace_scalars(&json, |field, scalar| {
            let clean = match serde_json::from_str::<String>(scalar) {
                _ if !self.finds_secret(scalar) => return None,
                Ok(text) => Some(self.text(&text)).filter(|clean| *clean != text)?,
                // Half a surrogate pair can't be decoded, and hides no secret either.
                Err(_) if scalar.starts_with('"') => REDACTED.to_owned(),
                Err(_) => Some(self.text(scalar)).filter(|clean| clean == REDACTED)?,
            };
            fields.push(self.text(&field.to_string()));
            Some(serde_json::Value::from(clean).to_string())
        });
        (clean, fields)
    }

    pub fn failure(&self, mut failure: Failure) -> Failure {
        let source = failure.location.as_mut().map(|location| &mut location.source);
        for text in [Some(&mut failure.message), failure.hint.as_mut(), source].into_iter().flatten() {
            *text = self.text(text);
        }
        failure
    }

    /// Tokens first, since one may contain a configured secret.
    fn searches(&self) -> [Arc<Search>; 2] {
        [self.vault.0.lock().1.clone(), self.configured.clone()]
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
