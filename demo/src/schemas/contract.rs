//! The OpenAPI document of a simulated API, made from the declarations that serve it.

use serde_json::{Value, json};

use crate::constants::SHORT_CODE;
use crate::route::{Api, Operation};

pub const VERSION: &str = "1.0.0";
const SCHEMAS: &str = include_str!("../../contracts/schemas.json");

pub fn describe(api: &Api) -> Value {
    let known: Value = serde_json::from_str(SCHEMAS).unwrap_or_default();
    let (mut paths, mut schemas, mut schemes) = (json!({}), json!({}), json!({}));
    for operation in api.operations {
        // The author of a Custom API leaves the organization out.
        let prefix = if api.is_custom() { "" } else { "/organizations/{organizationId}" };
        let path = format!("{prefix}/{}", operation.template());
        paths[&path][operation.method().to_lowercase()] = describe_operation(api, operation, &path);
        if let Some(name) = document(operation) {
            schemas[name] = known[name].clone();
        }
        let flow = json!({"tokenUrl": "https://login.example.com/token", "scopes": {}});
        schemes[api.scheme_of(operation)] = json!({"type": "oauth2", "flows": {"clientCredentials": flow}});
    }
    json!({
        "openapi": "3.0.3",
        "info": {"title": format!("{} (simulated)", api.id), "version": VERSION, "description": api.description},
        "servers": [{
            "url": format!("https://{{shortCode}}.api.commercecloud.salesforce.com/{}", api.id),
            "variables": {"shortCode": {"default": SHORT_CODE}},
        }],
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": schemes},
    })
}

fn describe_operation(api: &Api, operation: &Operation, path: &str) -> Value {
    let in_path = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let in_query = operation.query_parameters().map(|(name, required)| parameter(name, "query", required));
    let schema =
        document(operation).map_or(json!({}), |name| json!({"$ref": format!("#/components/schemas/{name}")}));
    let mut described = json!({
        "operationId": operation.id,
        "summary": sentence(operation.id),
        "description": format!("{} {}", sentence(operation.id), api.description),
        "parameters": in_path.map(|name| parameter(name, "path", true)).chain(in_query).collect::<Vec<_>>(),
        "security": [{api.scheme_of(operation): api.scopes_of(operation)}],
        "responses": {"200": {"description": "Success.", "content": {"application/json": {"schema": {}}}}},
    });
    match operation.method() {
        "GET" => described["responses"]["200"]["content"]["application/json"]["schema"] = schema,
        "DELETE" if operation.id != "removeProductsFromExclusionList" => {}
        _ => described["requestBody"] = json!({"content": {"application/json": {"schema": schema}}}),
    }
    described
}

fn document(operation: &Operation) -> Option<&'static str> {
    operation.document.or(operation.is_search().then_some("SearchRequest"))
}

fn parameter(name: &str, place: &str, required: bool) -> Value {
    let schema = match name {
        "limit" | "offset" | "levels" => json!({"type": "integer"}),
        "ids" | "inventoryIds" | "customerNos" | "expand" => {
            json!({"type": "array", "items": {"type": "string"}})
        }
        _ => json!({"type": "string"}),
    };
    json!({"name": name, "in": place, "required": required, "explode": name == "refine", "schema": schema})
}

/// `getSiteById` gives "Get site by id."
fn sentence(id: &str) -> String {
    let words =
        id.chars().flat_map(|letter| letter.is_uppercase().then_some(' ').into_iter().chain([letter]));
    let words = words.collect::<String>().to_lowercase();
    format!("{}{}.", words[..1].to_uppercase(), &words[1..])
}
