//! Writes TypeScript declarations for a catalog.

mod types;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Write;
use std::sync::Arc;

use serde_json::Value;

use crate::catalog::Catalog;
use crate::image::Api;
use crate::image::document::{essence, items, json_content, members, split_version};
use crate::image::operation::Operation;
use crate::image::template::quote;
use crate::path_template::placeholders;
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
    let mut by_id: BTreeMap<String, Vec<(Arc<Operation>, String)>> = BTreeMap::new();
    let mut by_path: BTreeMap<String, String> = BTreeMap::new();
    let mut taken = HashSet::new();
    for api in catalog.read().apis() {
        let namespace = identifier(api.id(), &mut taken);
        let members = name_operations(catalog, api);
        write_namespace(&mut text, &namespace, &Types::new(api, catalog.schemas(api)), &members);
        for (name, number, operation) in members {
            let reference = format!("Scapi.{namespace}.Operations[{}]", quote(&name));
            *by_path.entry(operation.path.clone()).or_default() +=
                &format!(" {}: {reference};", operation.method);
            let row = api.row(number);
            for bare in [row.operation_id(), row.alias()].into_iter().filter(|id| !id.is_empty()) {
                for scope in
                    [format!("{}/", split_version(api.id()).0), format!("{}/", api.id()), String::new()]
                {
                    by_id.entry(scope + bare).or_default().push((operation.clone(), reference.clone()));
                }
            }
        }
    }
    text.push_str("}\n\ninterface ScapiOperations {\n");
    for (id, mut candidates) in by_id {
        if candidates.len() > 1 {
            let meant = catalog.operation(&id);
            candidates.retain(|(operation, _)| meant.as_ref() == Ok(operation));
        }
        if let Some((_, reference)) = candidates.first() {
            let _ = writeln!(text, "  {}: {reference};", quote(&id));
        }
    }
    text.push_str("}\n\ninterface ScapiPaths {\n");
    for (path, methods) in by_path {
        let _ = writeln!(text, "  {}: {{{methods} }};", quote(&path));
    }
    text + "}\n"
}

const PRELUDE: &str = "declare namespace Scapi {
  /** The tenant's custom attributes. */
  interface Custom { [name: `c_${string}`]: any }
  /**
   * A request needs only some of a model's fields: the service fills in or keeps the rest. An enum's values are
   * offered but not demanded, because a part that a variable or a helper holds has them as plain strings.
   */
  type Input<T> = 0 extends 1 & T ? any
    : T extends string ? T | (string & {})
    : T extends readonly (infer Item)[] ? readonly Input<Item>[]
    : T extends object ? { [Key in keyof T]?: Input<T[Key]> | null }
    : T;
";

/// An operation's name in its API's `Operations`, its number in the API, and itself.
type Member = (String, usize, Arc<Operation>);

/// The name is the id, unless the operation has none or an earlier one has the same.
fn name_operations(catalog: &Catalog, api: Api) -> Vec<Member> {
    let mut taken = HashSet::new();
    let members = (0..api.rows().count()).filter_map(|number| {
        let operation = catalog.operation_at(api, number)?;
        let id = operation.operation_id.clone().filter(|id| taken.insert(id.clone()));
        Some((id.unwrap_or_else(|| format!("{} {}", operation.method, operation.path)), number, operation))
    });
    members.collect()
}

fn write_namespace(text: &mut String, namespace: &str, types: &Types, members: &[Member]) {
    let _ = writeln!(text, "\n  namespace {namespace} {{");
    for (name, definition) in types.models() {
        let _ = writeln!(text, "    type {name} = {definition};");
    }
    text.push_str("    interface Operations {\n");
    for (name, number, operation) in members {
        if let Some(summary) = &operation.summary {
            let line = summary.split_whitespace().collect::<Vec<_>>().join(" ");
            let _ = writeln!(text, "      /** {} */", line.replace("*/", "*\\/"));
        }
        let _ = writeln!(
            text,
            "      {}: {{\n        params: {};\n        query: {};\n        body: {};\n        response: {};\n      }};",
            key(name),
            params(operation),
            query(types, &types.schemas.member(*number, "parameters")),
            body(types, types.schemas.request_body(*number)),
            response(types, &types.schemas.member(*number, "responses")),
        );
    }
    text.push_str("    }\n  }\n");
}

fn params(operation: &Operation) -> String {
    let names: BTreeSet<_> = placeholders(&operation.path).collect();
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
    let body = |(name, media): (&str, &Value)| {
        if essence(name).ends_with("json") { types.write(&media["schema"]) } else { "string".into() }
    };
    let bodies: Vec<_> = contents.map(body).collect();
    if bodies.is_empty() { "null".into() } else { union(bodies) }
}
