//! Signs a JWT client assertion, and reads a token's claims.

use std::io::Read;
use std::path::Path;

use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use scapi_protocol::{Code, Failure};
use serde_json::{Value, json};

use crate::private_files::open_regular;

const ASSERTION_SECONDS: i64 = 60;
/// A key with its certificate chain takes a few kilobytes.
const MAX_KEY_FILE_BYTES: u64 = 256 * 1024;

pub(super) fn assertion(
    client_id: &str,
    audience: &str,
    key_path: &Path,
    passphrase: Option<&str>,
) -> Result<String, Failure> {
    let unusable = |cause: String| {
        Failure::new(Code::ConfigInvalid, format!("jwt-key-path: can't use {}: {cause}.", key_path.display()))
            .with_hint(
                "It must be an RSA key of 2048 bits or more, as PEM. `openssl pkcs8 -topk8` converts one.",
            )
    };
    let key = read_key(key_path, passphrase).map_err(unusable)?;
    let now = jiff::Timestamp::now().as_second();
    let header = json!({ "alg": "RS256", "typ": "JWT" });
    let claims = json!({ "iss": client_id, "sub": client_id, "aud": audience, "iat": now, "exp": now + ASSERTION_SECONDS });
    let signed = [header, claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let mut signature = vec![0; key.public().modulus_len()];
    key.sign(&RSA_PKCS1_SHA256, &ring::rand::SystemRandom::new(), signed.as_bytes(), &mut signature)
        .map_err(|_| unusable("signing failed".into()))?;
    Ok(format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature)))
}

fn read_key(path: &Path, passphrase: Option<&str>) -> Result<RsaKeyPair, String> {
    let mut pem = String::new();
    open_regular(path)
        .and_then(|file| file.take(MAX_KEY_FILE_BYTES).read_to_string(&mut pem))
        .map_err(|error| error.to_string())?;
    let section = |label: &str| {
        let (_, rest) = pem.split_once(&format!("-----BEGIN {label}-----"))?;
        STANDARD.decode(rest.split_once("-----END")?.0.split_whitespace().collect::<String>()).ok()
    };
    let key = if let Some(der) = section("PRIVATE KEY") {
        RsaKeyPair::from_pkcs8(&der)
    } else if let Some(der) = section("RSA PRIVATE KEY") {
        RsaKeyPair::from_der(&der)
    } else if let Some(der) = section("ENCRYPTED PRIVATE KEY") {
        let passphrase = passphrase.ok_or("it is encrypted, and jwt-passphrase is not set")?;
        let encrypted = pkcs8::EncryptedPrivateKeyInfo::try_from(der.as_slice())
            .map_err(|_| "its cipher is neither AES nor triple DES")?;
        let plain = encrypted.decrypt(passphrase).map_err(|_| "jwt-passphrase does not open it")?;
        RsaKeyPair::from_pkcs8(plain.as_bytes())
    } else {
        return Err("it holds no private key in a form that we read".into());
    };
    key.map_err(|error| format!("the key was rejected ({error})"))
}

/// A SLAS token's `scp` claim. It is not verified, and serves only to explain a 403.
pub(super) fn scopes(token: &str) -> Vec<String> {
    let claims = token.split('.').nth(1).and_then(|claims| URL_SAFE_NO_PAD.decode(claims).ok());
    let claims: Value = claims.and_then(|claims| serde_json::from_slice(&claims).ok()).unwrap_or_default();
    match &claims["scp"] {
        Value::Array(scopes) => scopes.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
        scopes => scopes.as_str().unwrap_or_default().split_whitespace().map(str::to_owned).collect(),
    }
}
