//! Checks a document with `openapiv3`, piece by piece, so that a complaint names its place.

use openapiv3::{Parameter, RequestBody, Response, Schema, SecurityRequirement};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::image::document::{Declared, follow, members, version_text};

pub(crate) fn check(document: &Value) -> Result<(), String> {
    let version = version_text(&document["openapi"]);
    if !version.starts_with('3') {
        return Err("not an OpenAPI 3 document: it needs a top-level `openapi: 3.0.3`".into());
    }
    if !document["paths"].is_object() {
        return Err("it has no `paths` object".into());
    }
    let checker = Checker { document, knows_schemas: version == "3" || version.starts_with("3.0") };
    for (template, item) in members(&document["paths"]).filter(|(template, _)| !template.starts_with("x-")) {
        let place = format!("path {}", template.escape_debug());
        if !template.starts_with('/') {
            return Err(format!("{place} must begin with a slash"));
        }
        if !checker.resolved(item, &place)?.is_object() {
            return Err(format!("{place} must be an object of methods"));
        }
    }
    for declared in Declared::all(document) {
        let place = format!("{} {}", declared.method.to_uppercase(), declared.template.escape_debug());
        checker.operation(&declared).map_err(|problem| format!("{place}: {problem}"))?;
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
    fn operation(&self, declared: &Declared<'a>) -> Result<(), String> {
        let operation = declared.operation;
        if !operation.is_object() {
            return Err("an operation must be an object".into());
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
        if !operation["requestBody"].is_null() {
            self.typed::<RequestBody>(
                self.resolved(&operation["requestBody"], "requestBody")?,
                "requestBody",
            )?;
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
    fn resolved(&self, value: &'a Value, place: &str) -> Result<&'a Value, String> {
        let value = follow(self.document, value);
        match value.get("$ref") {
            Some(reference) => Err(format!(
                "{place} refers to {reference}, which this file does not define; a contract must be self-contained"
            )),
            None => Ok(value),
        }
    }

    fn typed<T: DeserializeOwned>(&self, value: &Value, place: &str) -> Result<(), String> {
        if self.knows_schemas { shaped::<T>(value, place) } else { Ok(()) }
    }
}

fn shaped<T: DeserializeOwned>(value: &Value, place: &str) -> Result<(), String> {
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
        format!("{place} is not valid OpenAPI: {reason}")
    })
}
