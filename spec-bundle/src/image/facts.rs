//! Boils a declared operation down to an [`Operation`].

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;

use super::auth;
use super::document::{Declared, ORGANIZATION, essence, follow, json_content, members};
use super::operation::{Body, Operation, Parameter, ParameterLocation};

pub fn facts(api: &str, declared: &Declared) -> Operation {
    // A Custom API's author writes its paths without the organization.
    let is_relative = api.starts_with("custom/") && !declared.template.starts_with(ORGANIZATION);
    let organization = if is_relative { ORGANIZATION } else { "" };
    let text = |key: &str| declared.operation[key].as_str().filter(|text| !text.is_empty()).map(String::from);
    let request_body = declared.request_body();
    let body = request_body.is_object().then(|| Body {
        required: request_body["required"] == true,
        json: json_content(request_body).is_some(),
    });
    let parameters = distinct_parameters(declared);
    Operation {
        api: api.into(),
        method: declared.method.to_uppercase(),
        path: format!("/{api}{organization}{}", declared.template),
        operation_id: text("operationId"),
        summary: text("summary"),
        parameters: parameters.iter().filter_map(|value| parameter(declared, value)).collect(),
        body,
        flow: auth::flow(api, declared.security()),
        transfer_problem: transfer_problem(declared, body),
        max_page_size: max_page_size(declared, &parameters),
        superseded: false,
    }
}

/// The operation's own parameter replaces the path's of the same name and location.
fn distinct_parameters<'a>(declared: &Declared<'a>) -> Vec<&'a Value> {
    let mut parameters: Vec<_> =
        declared.parameters().map(|value| follow(declared.document, value)).collect();
    let mut seen = HashSet::new();
    parameters.reverse();
    parameters.retain(|parameter| seen.insert((parameter["name"].as_str(), parameter["in"].as_str())));
    parameters.reverse();
    parameters
}

fn parameter<'a>(declared: &Declared<'a>, value: &'a Value) -> Option<Parameter> {
    let location = ParameterLocation::deserialize(&value["in"]).ok()?;
    let style = value["style"].as_str();
    let is_form = style
        .map_or(matches!(location, ParameterLocation::Query | ParameterLocation::Cookie), |style| {
            style == "form"
        });
    Some(Parameter {
        name: value["name"].as_str()?.into(),
        location,
        required: location == ParameterLocation::Path || value["required"] == true,
        is_array: declared.parts(&value["schema"]).iter().any(|part| part["type"] == "array"),
        style: style.map(String::from),
        explode: value["explode"].as_bool().unwrap_or(is_form),
        allow_reserved: value["allowReserved"] == true,
    })
}

fn media_types(holder: &Value) -> impl Iterator<Item = String> {
    members(&holder["content"]).map(|(name, _)| essence(name))
}

fn transfer_problem(declared: &Declared, body: Option<Body>) -> Option<String> {
    if body.is_some_and(|body| body.required && !body.json) {
        let sent: Vec<_> = media_types(declared.request_body()).collect();
        return Some(format!("the request body must be {}, and only JSON can be sent", sent.join(" or ")));
    }
    let received: Vec<_> = declared.successes().flat_map(media_types).collect();
    let is_text =
        |name: &String| name.starts_with("text/") || name == "application/json" || name.ends_with("+json");
    (!received.is_empty() && !received.iter().any(is_text))
        .then(|| format!("the response is {}, and only JSON or text can be read", received.join(" or ")))
}

fn max_page_size<'a>(declared: &Declared<'a>, parameters: &[&'a Value]) -> Option<u64> {
    let in_query = parameters
        .iter()
        .filter(|parameter| parameter["name"] == "limit" && parameter["in"] == "query")
        .map(|parameter| &parameter["schema"]);
    let in_body = declared.fields(declared.request_body()).filter(|(name, _)| *name == "limit");
    in_query
        .chain(in_body.map(|(_, schema)| schema))
        .flat_map(|schema| declared.parts(schema))
        .filter_map(|part| part["maximum"].as_f64())
        .filter(|&maximum| maximum >= 1.0)
        .map(|maximum| maximum as u64)
        .min()
}
