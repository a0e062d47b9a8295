//! Catalogs to test with.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use scapi_spec::{Catalog, Contract, Filter, Origin, View, list_files, load_files};
use serde_json::{Value, json};

use crate::skip::shared_contracts;

/// Salesforce's published contracts, which can't be checked in.
pub struct Published {
    pub contracts: Vec<Contract>,
    pub catalog: Catalog,
}

pub fn published() -> Option<&'static Published> {
    static PUBLISHED: OnceLock<Published> = OnceLock::new();
    let folder = shared_contracts()?;
    Some(PUBLISHED.get_or_init(|| {
        let loaded = load_files(&list_files(&[folder]).unwrap().files, Origin::Local);
        assert_eq!(loaded.warnings, [""; 0]);
        Published { catalog: Catalog::compile(loaded.contracts.clone()), contracts: loaded.contracts }
    }))
}

pub fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn document(paths: Value, schemas: Value) -> Value {
    json!({
        "openapi": "3.0.3",
        "security": [{"AmOAuth2": ["c_test"]}],
        "paths": paths,
        "components": {"schemas": schemas},
    })
}

/// A catalog of the one API `a/b/v1`.
pub fn catalog_of(paths: Value, schemas: Value) -> Catalog {
    Catalog::compile(vec![Contract::new("a/b/v1", document(paths, schemas), Origin::Local, None).unwrap()])
}

/// A catalog whose one operation, `send`, takes `schema` as its body.
pub fn taking(schema: Value, schemas: Value) -> Catalog {
    let body = json!({"content": {"application/json": {"schema": schema}}});
    catalog_of(json!({"/x": {"post": {"operationId": "send", "requestBody": body}}}), schemas)
}

pub fn model(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

pub fn whole(catalog: &Catalog) -> View {
    catalog.view(Filter::default()).unwrap()
}

pub fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

/// Every key of every object in `value`.
pub fn keys(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(keys).collect(),
        Value::Object(members) => {
            members.iter().flat_map(|(key, member)| [vec![key.as_str()], keys(member)].concat()).collect()
        }
        _ => Vec::new(),
    }
}
