//! The TypeScript declarations, judged by `tsc`.

use std::fs;
use std::process::Command;

use scapi_spec::{Catalog, declarations};
use serde_json::json;

use crate::skip::skip;
use crate::support::{catalog_of, in_crate, model, published};

fn check(catalog: &Catalog, program: &str) {
    let tsc = in_crate("../tests/node/node_modules/.bin/tsc");
    if !tsc.exists() {
        return skip("run tests/node/setup to install tsc", true);
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("scapi.d.ts"), declarations(catalog)).unwrap();
    fs::write(folder.path().join("program.ts"), program).unwrap();
    let arguments = ["--noEmit", "--strict", "--lib", "es2022", "scapi.d.ts", "program.ts"];
    let output = Command::new(tsc)
        .env_remove("LD_LIBRARY_PATH")
        .args(arguments)
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
fn right_programs_pass_and_wrong_fields_fail() {
    check(&Catalog::builtin(), include_str!("samples/typed.ts"));
    let Some(published) = published() else { return };
    check(&published.catalog, include_str!("samples/typed.ts"));
}

#[test]
fn odd_names_and_schemas_stay_valid() {
    let operation = json!({"operationId": "a\"b", "summary": "*/ oops\n/*"});
    let schemas = json!({
        "Custom": {"properties": {"a-b": model("1 x"), "": {"nullable": true, "enum": ["\"", 1, null]}}},
        "1 x": {"allOf": [model("1-x")]},
        "1-x": {"oneOf": [model("1 x"), {"type": "string"}]},
        "string": {"type": "array", "items": model("string")},
        "Map": {"additionalProperties": model("Map")},
    });
    let catalog = catalog_of(json!({"/{a-b}/\"": {"get": operation, "put": operation, "post": {}}}), schemas);
    check(&catalog, r#"const params: ScapiPaths['/a/b/v1/{a-b}/"']["PUT"]["params"] = { "a-b": 1 };"#);
}
