//! Checks a document with `openapiv3`, piece by piece, so that a complaint names its place.

use openapiv3::{Parameter, RequestBody, Response, Schema, SecurityRequirement};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::image::document::{Declared, follow, members, version_text};

/// Fifty times the largest standard contract.
pub(crate) const MAX_CONTRACT_BYTES: usize = 32 << 20;

/// What is wrong with a document. A variant's first text is the place, such as `parameter 2`.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("a contract may be at most {} MiB", MAX_CONTRACT_BYTES >> 20)]
    TooLarge,
    #[error("not valid JSON: {0}")]
    Json(serde_json::Error),
    #[error("not valid YAML: {0}")]
    Yaml(String),
    #[error("not an OpenAPI 3 document: it needs a top-level `openapi: 3.0.3`")]
    NotOpenApi3,
    #[error("it has no `paths` object")]
    NoPaths,
    #[error("{0} must {1}")]
    Must(String, &'static str),
    #[error("{0} refers to {1}, which this file does not define; a contract must be self-contained")]
    UnknownReference(String, Value),
    #[error("{0} is not valid OpenAPI: {1}")]
    Invalid(String, String),
    #[error("{0}: {1}")]
    InOperation(String, Box<Fault>),
    #[error(
        "servers[0].url must end in the API's family, name and version, as in \
         https://{{shortCode}}.api.commercecloud.salesforce.com/custom/loyalty/v1, \
         unless the file is in a cartridge's rest-apis/NAME folder"
    )]
    NoId,
    #[error(
        "a Custom API needs an `info.version` such as 1.0.0, in a folder with a name such as loyalty-info"
    )]
    NoCustomApiId,
}

pub(crate) fn check(document: &Value) -> Result<(), Fault> {
    let version = version_text(&document["openapi"]);
    if !version.starts_with('3') {
        return Err(Fault::NotOpenApi3);
    }
    if !document["paths"].is_object() {
        return Err(Fault::NoPaths);
    }
    let checker = Checker { document, knows_schemas: version == "3" || version.starts_with("3.0") };
    for (template, item) in members(&document["paths"]).filter(|(template, _)| !template.starts_with("x-")) {
        let place = format!("path {}", template.escape_debug());
        if !template.starts_with('/') {
            return Err(Fault::Must(place, "begin with a slash"));
        }
        if !checker.resolved(item, &place)?.is_object() {
            return Err(Fault::Must(place, "be an object of methods"));
        }
    }
    for declared in Declared::all(document) {
        let place = format!("{} {}", declared.method.to_uppercase(), declared.template.escape_debug());
        checker.operation(&declared).map_err(|fault| Fault::InOperation(place, fault.into()))?;
    }
    for (name, schema) in members(&document["components"]["schemas"]) {
        checker.typed::<Schema>(schema, &format!("schema {}", name.escape_debug()))?;
    }
    Ok(())
}

struct Checker<'a> {
    document: &'a Value,
    /// `openapiv3` can't judge the schemas of OpenAPI 3.1, nor anything that holds one.
    knows_schemas: bool,
}

impl<'a> Checker<'a> {
    fn operation(&self, declared: &Declared<'a>) -> Result<(), Fault> {
        let operation = declared.operation;
        if !operation.is_object() {
            return Err(Fault::Must("an operation".into(), "be an object"));
        }
        for holder in [declared.path_item, operation] {
            shaped::<Option<Vec<serde::de::IgnoredAny>>>(&holder["parameters"], "parameters")?;
        }
        for security in [&self.document["security"], &operation["security"]] {
            shaped::<Option<Vec<SecurityRequirement>>>(security, "security")?;
        }
        shaped::<Option<String>>(&operation["operationId"], "operationId")?;
        for (number, parameter) in (1..).zip(declared.parameters()) {
            let place = format!("parameter {number}");
            self.typed::<Parameter>(self.resolved(parameter, &place)?, &place)?;
        }
        if let Some(body) = operation.get("requestBody").filter(|body| !body.is_null()) {
            self.typed::<RequestBody>(self.resolved(body, "requestBody")?, "requestBody")?;
        }
        for (status, response) in members(&operation["responses"]).filter(|(key, _)| !key.starts_with("x-")) {
            // The Schemas API leaves out descriptions unless asked, although OpenAPI demands this one.
            let mut response = follow(self.document, response).clone();
            if let Some(response) = response.as_object_mut() {
                response.insert("description".into(), json!(""));
            }
            self.typed::<Response>(&response, &format!("response {}", status.escape_debug()))?;
        }
        Ok(())
    }

    /// Follows a reference without which a request can't be checked.
    fn resolved(&self, value: &'a Value, place: &str) -> Result<&'a Value, Fault> {
        let value = follow(self.document, value);
        match value.get("$ref") {
            Some(reference) => Err(Fault::UnknownReference(place.into(), reference.clone())),
            None => Ok(value),
        }
    }

    fn typed<T: DeserializeOwned>(&self, value: &Value, place: &str) -> Result<(), Fault> {
        if self.knows_schemas { shaped::<T>(value, place) } else { Ok(()) }
    }
}

fn shaped<T: DeserializeOwned>(value: &Value, place: &str) -> Result<(), Fault> {
    T::deserialize(value).map(drop).map_err(|error| {
        let error = error.to_string();
        // Serde's words for these name `openapiv3`'s own types, which mean nothing to an author.
        let reason = if error.contains("ParameterSchemaOrContent") {
            "it needs a valid `schema`"
        } else if error.contains("untagged enum") {
            "a keyword inside it has a value of the wrong type"
        } else {
            &error
        };
        Fault::Invalid(place.into(), reason.into())
    })
}
