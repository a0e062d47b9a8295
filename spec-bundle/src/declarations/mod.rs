//! Writes TypeScript declarations for a catalog.

mod types;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;

use serde_json::Value;

use crate::image::Api;
use crate::image::document::{essence, items, json_content, members};
use crate::image::template::quote;
use crate::route::placeholders;
use crate::{Catalog, Operation};
use types::{Types, identifier, key, union};

/// The contracts' half of a `.d.ts` file, as ambient declarations.
///
/// - `Scapi.ProductProductsV1.Product` is a model, and `Scapi.ProductProductsV1.Operations` has the
///   API's operations. Each is `{params, query, body, response}`; `body` is `undefined` where none is
///   declared, and includes `undefined` where it is optional.
/// - `ScapiOperations` has them by every id that [`Catalog::operation`] takes, and `ScapiPaths` by path
///   template and upper-case method.
/// - `organizationId` and `siteId` are optional, because the configuration supplies them.
pub fn declarations(catalog: &Catalog) -> String {
    let mut text = String::from(PRELUDE);
    let mut by_id = String::new();
    let mut by_path: BTreeMap<String, String> = BTreeMap::new();
    let mut taken = HashSet::new();
    let mut references = HashMap::new();
    for api in catalog.read().apis() {
        let namespace = identifier(api.id(), &mut taken);
        let operations: Vec<_> = (0..api.rows().count())
            .filter_map(|number| Some((number, catalog.decode(api, number)?)))
            .collect();
        write_namespace(&mut text, &namespace, api, &operations);
        for (number, operation) in operations {
            let reference =
                format!("Scapi.{namespace}.Operations[{}]", quote(&member_name(api, number, &operation)));
            let _ = write!(
                by_path.entry(operation.path.clone()).or_default(),
                " {}: {reference};",
                operation.method
            );
            references.insert((operation.method, operation.path), reference);
        }
    }
    text.push_str("}\n\n");

    let mut written = HashSet::new();
    for operation in catalog.operations() {
        let Some(bare) = &operation.operation_id else { continue };
        let unversioned = crate::image::split_version(&operation.api).0;
        for id in [format!("{unversioned}/{bare}"), format!("{}/{bare}", operation.api), bare.clone()] {
            let reference = references.get(&(operation.method.clone(), operation.path.clone()));
            let means_this = catalog.operation(&id).is_ok_and(|found| found == operation);
            if let Some(reference) = reference.filter(|_| means_this && written.insert(id.clone())) {
                let _ = writeln!(by_id, "  {}: {reference};", quote(&id));
            }
        }
    }
    let _ = writeln!(text, "interface ScapiOperations {{\n{by_id}}}\n\ninterface ScapiPaths {{");
    for (path, methods) in by_path {
        let _ = writeln!(text, "  {}: {{{methods} }};", quote(&path));
    }
    text + "}\n"
}

const PRELUDE: &str = "declare namespace Scapi {
  /** The tenant's custom attributes. */
  interface Custom { [name: `c_${string}`]: any }
  /** A request needs only some of a model's fields: the service fills in or keeps the rest. */
  type Input<T> = 0 extends 1 & T ? any
    : T extends readonly (infer Item)[] ? readonly Input<Item>[]
    : T extends object ? { [Key in keyof T]?: Input<T[Key]> | null }
    : T;
";

/// The operation's id, unless it has none or shares it.
fn member_name(api: Api, number: usize, operation: &Operation) -> String {
    match &operation.operation_id {
        Some(id) if api.rows().position(|row| row.operation_id() == id) == Some(number) => id.clone(),
        _ => format!("{} {}", operation.method, operation.path),
    }
}

fn write_namespace(text: &mut String, namespace: &str, api: Api, operations: &[(usize, Operation)]) {
    let types = Types::new(api);
    let _ = writeln!(text, "\n  namespace {namespace} {{");
    for (name, definition) in types.models() {
        let _ = writeln!(text, "    type {name} = {definition};");
    }
    text.push_str("    interface Operations {\n");
    for (number, operation) in operations {
        if let Some(summary) = &operation.summary {
            let line = summary.split_whitespace().collect::<Vec<_>>().join(" ");
            let _ = writeln!(text, "      /** {} */", line.replace("*/", "*\\/"));
        }
        let _ = writeln!(
            text,
            "      {}: {{\n        params: {};\n        query: {};\n        body: {};\n        response: {};\n      }};",
            key(&member_name(api, *number, operation)),
            params(operation),
            query(&types, &types.schemas.member(*number, "parameters")),
            body(&types, &types.schemas.member(*number, "requestBody")),
            response(&types, &types.schemas.member(*number, "responses")),
        );
    }
    text.push_str("    }\n  }\n");
}

fn params(operation: &Operation) -> String {
    let names: std::collections::BTreeSet<_> = placeholders(&operation.path).collect();
    let fields = names.iter().map(|name| {
        format!(" {}{}: string | number;", key(name), if name == "organizationId" { "?" } else { "" })
    });
    format!("{{{} }}", fields.collect::<String>())
}

fn query(types: &Types, parameters: &Value) -> String {
    let mut fields = BTreeMap::new();
    for parameter in items(parameters).iter().map(|parameter| types.schemas.follow(parameter)) {
        let Some(name) = parameter["name"].as_str().filter(|_| parameter["in"] == "query") else { continue };
        let mut written = types.write(&parameter["schema"]);
        // A list may be given already joined, and `refine` is repeated although declared as one string.
        if types.is_array(&parameter["schema"]) || name == "refine" {
            written = format!(
                "Readonly<{written}> | string{}",
                if name == "refine" { " | readonly string[]" } else { "" }
            );
        }
        let is_required = parameter["required"] == true && name != "siteId";
        fields.insert(name, format!(" {}{}: {written};", key(name), if is_required { "" } else { "?" }));
    }
    format!("{{{} }} & Custom", fields.into_values().collect::<String>())
}

fn body(types: &Types, declared: &Value) -> String {
    let declared = types.schemas.follow(declared);
    let Some(media) = json_content(declared) else { return "undefined".into() };
    let optional = if declared["required"] == true { "" } else { " | undefined" };
    format!("Input<{}>{optional}", types.write(&media["schema"]))
}

fn response(types: &Types, responses: &Value) -> String {
    let successes = members(responses).filter(|(status, _)| status.starts_with('2'));
    let contents = successes.flat_map(|(_, response)| members(&types.schemas.follow(response)["content"]));
    let bodies: Vec<_> =
        contents
            .map(|(name, media)| {
                if essence(name).ends_with("json") { types.write(&media["schema"]) } else { "string".into() }
            })
            .collect();
    if bodies.is_empty() { "null".into() } else { union(bodies) }
}
