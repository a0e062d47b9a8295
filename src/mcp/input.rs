//! A call's `input`, kept as text from the transport to the engine.
//!
//! rmcp would parse it into a tree, which takes 15 times the text's size or more. So the transport cuts it
//! out of the message, and it travels in the request's extensions.

use axum::http::request::Parts;
use rmcp::model::Extensions;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::fingerprint::Fingerprint;

#[derive(Clone)]
pub struct RawInput(Box<RawValue>);

#[derive(Deserialize)]
struct CallMessage<'a> {
    #[serde(borrow)]
    params: CallParams<'a>,
}

#[derive(Deserialize)]
struct CallParams<'a> {
    #[serde(borrow)]
    arguments: CallArguments<'a>,
}

#[derive(Deserialize)]
struct CallArguments<'a> {
    #[serde(borrow)]
    input: Option<&'a RawValue>,
}

impl RawInput {
    /// The input of `message`, and the message with `{"fingerprint": 123}` in its place, so that two calls
    /// with different inputs still have different arguments. `None` if it has no input that can be read.
    pub fn cut_from(message: &[u8]) -> Option<(Self, Vec<u8>)> {
        let given = serde_json::from_slice::<CallMessage>(message).ok()?.params.arguments.input?;
        let input = object_in_string(given).unwrap_or_else(|| given.to_owned());
        let Fingerprint(fingerprint) = serde_json::from_str(input.get()).ok()?;
        // `given` borrows from `message`, so its address says where it lies.
        let start = given.get().as_ptr().addr() - message.as_ptr().addr();
        let (before, after) = (&message[..start], &message[start + given.get().len()..]);
        let stand_in = format!(r#"{{"fingerprint":{fingerprint}}}"#);
        Some((Self(input), [before, stand_in.as_bytes(), after].concat()))
    }

    /// Takes the input out of a request's extensions. Over HTTP, rmcp nests those of the HTTP request there.
    pub fn take(extensions: &mut Extensions) -> Option<Box<RawValue>> {
        let input =
            extensions.remove::<Self>().or_else(|| extensions.get_mut::<Parts>()?.extensions.remove());
        input.map(|input| input.0)
    }
}

/// Some hosts send an object as a string of JSON. Any other string is an input as it stands.
fn object_in_string(given: &RawValue) -> Option<Box<RawValue>> {
    let text: String = serde_json::from_str(given.get()).ok()?;
    RawValue::from_string(text).ok().filter(|json| json.get().starts_with('{'))
}
