//! The refusals and the decoding that both OAuth services use.

use serde_json::json;

use crate::reply::{Answer, Reply};
use crate::request::decode;

pub fn oauth_error(status: u16, error: &str, description: &str) -> Reply {
    Reply::json(status, &json!({"error_description": description, "error": error}))
}

pub fn invalid_client() -> Reply {
    oauth_error(401, "invalid_client", "Client authentication failed")
        .header("www-authenticate", "Basic realm=\"/\"")
}

pub fn required(name: &str, value: Option<String>) -> Answer<String> {
    value.ok_or_else(|| oauth_error(400, "invalid_request", &format!("The parameter {name} is missing")))
}

pub fn form_decode(text: &str) -> Option<String> {
    decode(&text.replace('+', " "))
}
