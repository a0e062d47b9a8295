//! Reading contracts as people write and save them.

use std::fs;

use scapi_spec::{Catalog, Contract, Origin, list_files, load_files};
use serde_json::json;

use crate::support::{document, parse};

const YAML: &str = include_str!("samples/loyalty.yaml");
const JSON: &str = include_str!("samples/loyalty.json");

fn problem(text: &str) -> String {
    Contract::parse(text, "mine.yaml", Origin::Local).unwrap_err().to_string()
}

#[test]
fn json_and_yaml_mean_the_same_however_they_are_saved() {
    for sample in [YAML, JSON] {
        for text in [
            sample.to_owned(),
            format!("\u{feff}{sample}"),
            sample.replace('\n', "\r\n"),
            format!("\n\n{sample}\n\n"),
        ] {
            let contract = Contract::parse(&text, "mine", Origin::Local).unwrap();
            assert_eq!((contract.id(), contract.document()), ("custom/loyalty/v1", &parse(JSON)));
        }
    }
}

#[test]
fn a_file_may_be_utf_16() {
    let folder = tempfile::tempdir().unwrap();
    for (name, sample) in [("a.yaml", YAML), ("a.json", JSON)] {
        for bytes_of in [u16::to_le_bytes, u16::to_be_bytes] {
            let file = folder.path().join(name);
            let bytes: Vec<_> = format!("\u{feff}{sample}").encode_utf16().flat_map(bytes_of).collect();
            fs::write(&file, bytes).unwrap();
            assert_eq!(load_files(&[file], Origin::Local).contracts[0].document(), &parse(JSON));
        }
    }
}

#[test]
fn a_bad_contract_is_told_what_and_where() {
    for (text, expected) in [
        (String::new(), "not an OpenAPI 3 document"),
        ("swagger: '2.0'".into(), "not an OpenAPI 3 document"),
        ("openapi: 3.0.3".into(), "no `paths`"),
        (JSON.replace("\"paths\":", "\"paths\""), "not valid JSON: expected `:` at line 19"),
        (YAML.replace("[SE, NO]", "[SE, NO"), "not valid YAML"),
        (YAML.replace("/custom/loyalty/v1", "/loyalty"), "servers[0].url must end in"),
        (YAML.replace("/custom/loyalty/v1", "/custom/../v1"), "servers[0].url must end in"),
        (YAML.replace("  /points", "  points"), "path points must begin with a slash"),
        (YAML.replace("in: query", "in: body"), "GET /points: parameter 1 is not valid OpenAPI"),
        (YAML.replace("[c_loyalty]", "c_loyalty"), "security is not valid OpenAPI"),
        (
            YAML.replace("*country", "$ref: 'common.yaml#/id'"),
            "DELETE /points: parameter 1 refers to \"common.yaml#/id\"",
        ),
        (" ".repeat(33 << 20), "at most 32 MiB"),
        ("{\"a\":".repeat(100_000), "recursion limit"),
        ("[".repeat(100_000), "not valid YAML"),
    ] {
        let problem = problem(&text);
        assert!(problem.starts_with("mine.yaml: ") && problem.contains(expected), "{expected}: {problem}");
    }
}

#[test]
fn yaml_aliases_can_not_multiply_without_bound() {
    let levels: String =
        (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))).collect();
    assert!(problem(&format!("a0: &a0 [x]\n{levels}")).contains("not valid YAML"));
}

#[test]
fn openapi_3_1_is_accepted() {
    let mut document = document(json!({"/x": {"get": {}}}), json!({"A": {"type": ["string", "null"]}}));
    assert!(Contract::new("a/b/v1", document.clone(), Origin::Live, None).is_err());
    document["openapi"] = json!("3.1.0");
    assert!(Contract::new("a/b/v1", document, Origin::Live, None).is_ok());
}

#[test]
fn links_are_followed_and_list_no_file_twice() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for name in ["real/b.json", "elsewhere/c.json", "other/d.json"] {
        fs::create_dir_all(path(name).parent().unwrap()).unwrap();
        fs::write(path(name), JSON).unwrap();
    }
    for (link, target) in [
        ("named", "real"),
        ("real/again.json", "real/b.json"),
        ("real/broken.json", "absent"),
        ("real/file.json", "other/d.json"),
        ("real/folder", "elsewhere"),
    ] {
        std::os::unix::fs::symlink(path(target), path(link)).unwrap();
    }
    let files = list_files(&[path("named"), path("real"), path("elsewhere")]).unwrap().files;
    assert_eq!(files, ["named/again.json", "named/file.json", "named/folder/c.json"].map(path));
}

#[test]
fn one_bad_or_duplicate_file_spoils_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for name in ["deep/er", ".git", "node_modules"] {
        fs::create_dir_all(path(name)).unwrap();
    }
    for (name, text) in
        [("a.json", "{"), ("b.YML", YAML), ("deep/er/c.json", JSON), ("notes.md", ""), (".git/x.json", "")]
    {
        fs::write(path(name), text).unwrap();
    }
    fs::write(path("e.yaml"), b"summary: caf\xe9").unwrap();
    std::os::unix::fs::symlink(folder.path(), path("deep/loop")).unwrap();

    let files = list_files(&[folder.path().into(), path("b.YML")]).unwrap().files;
    assert_eq!(files, ["a.json", "b.YML", "deep/er/c.json", "e.yaml"].map(path));
    let loaded = load_files(&files, Origin::Local);
    assert_eq!(Catalog::compile(loaded.contracts).api_ids(), ["custom/loyalty/v1"]);
    let [broken, duplicate, encoding] = &loaded.warnings[..] else { panic!("{:?}", loaded.warnings) };
    assert!(broken.contains("a.json: not valid JSON"));
    assert!(
        duplicate.contains("c.json: ") && duplicate.contains("b.YML already describes custom/loyalty/v1")
    );
    assert!(encoding.contains("e.yaml: not UTF-8"));

    assert!(list_files(&[path("absent")]).unwrap_err().to_string().contains("absent"));
}

#[test]
fn a_cartridges_custom_api_loads_as_it_is_saved() {
    let folder = tempfile::tempdir().unwrap();
    let load = |version: &str, named: &str| {
        let schema = include_str!("samples/rest-apis/wrap/schema.yaml").replace("1.0.1", version);
        for (name, text) in [
            ("cartridge/rest-apis/wrap/schema.yaml", schema.as_str()),
            (
                "cartridge/rest-apis/wrap/api.json",
                r#"{"endpoints": [{"endpoint": "getWraps", "schema": "schema.yaml"}]}"#,
            ),
            ("cartridge/experience/pages/home.json", "{}"),
            ("package.json", r#"{"hooks": "./hooks.json"}"#),
        ] {
            let file = folder.path().join("code/app_wrap").join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        }
        let loaded = load_files(&list_files(&[folder.path().join(named)]).unwrap().files, Origin::Local);
        (Catalog::compile(loaded.contracts).api_ids().join(" "), loaded.warnings.join(" "))
    };
    for (version, id) in [("1.0.1", "v1"), ("2.0", "v2"), ("'v3'", "v3"), ("12", "v12")] {
        for named in ["code", "code/app_wrap/cartridge/rest-apis/wrap/../wrap/schema.yaml"] {
            assert_eq!(load(version, named), (format!("custom/wrap/{id}"), String::new()));
        }
    }
    assert!(load("beta", "code").1.contains("schema.yaml: a Custom API needs an `info.version`"));
    assert!(load("[", "code").1.contains("schema.yaml: not valid YAML"));
}
