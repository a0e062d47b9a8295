//! The `requestState` that a client brings back with a person's answer.

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::hmac;
use rmcp::model::JsonObject;
use scapi_engine::{Code, Failure};
use serde_json::Value;
use uuid::Uuid;

/// Seals states as `<execution>.<round>.<tag of the arguments>.<tag of all that>`.
/// Each caller has its own key, which ends with the process.
pub struct Seal(hmac::Key);

impl Seal {
    pub fn new() -> Self {
        // Two version 4 ids hold 244 bits from the system's generator.
        let secret = [Uuid::new_v4().into_bytes(), Uuid::new_v4().into_bytes()];
        Self(hmac::Key::new(hmac::HMAC_SHA256, secret.as_flattened()))
    }

    pub fn close(&self, execution: Uuid, round: u32, arguments: &JsonObject) -> String {
        let claims = format!("{execution}.{round}.{}", self.fingerprint(arguments));
        format!("{claims}.{}", self.tag(&claims))
    }

    /// The execution and round that `state` was made for, if it was made here and for these arguments.
    pub fn open(&self, state: &str, arguments: &JsonObject) -> Result<(Uuid, u32), Failure> {
        let (execution, round, fingerprint) = self
            .claims(state)
            .ok_or_else(|| invalid("`requestState` is not one that this server gave out."))?;
        if fingerprint != self.fingerprint(arguments) {
            let message = "The arguments differ from those of the call that asked for approval.";
            return Err(Failure::new(Code::ContinuationMismatch, message)
                .with_hint("Repeat that call with the same arguments. This answer was not used."));
        }
        Ok((execution, round))
    }

    fn claims<'a>(&self, state: &'a str) -> Option<(Uuid, u32, &'a str)> {
        let (claims, tag) = state.rsplit_once('.')?;
        hmac::verify(&self.0, claims.as_bytes(), &URL_SAFE_NO_PAD.decode(tag).ok()?).ok()?;
        let mut parts = claims.split('.');
        Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?, parts.next()?))
    }

    /// A host may reorder keys between the call and its repetition.
    fn fingerprint(&self, arguments: &JsonObject) -> String {
        let mut sorted = Value::Object(arguments.clone());
        sorted.sort_all_objects();
        self.tag(&sorted.to_string())
    }

    fn tag(&self, text: &str) -> String {
        URL_SAFE_NO_PAD.encode(hmac::sign(&self.0, text.as_bytes()))
    }
}

/// For an answer that belongs to no known question.
pub fn invalid(message: &str) -> Failure {
    Failure::new(Code::ContinuationInvalid, message).with_hint(
        "This answer was not used. Approvals don't survive a restart; check what was already written \
         before you run the program again.",
    )
}
