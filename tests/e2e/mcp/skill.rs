//! The skill: one text by every route, with examples that run.

use serde_json::{Value, json};

use super::{READ, STDIO, each, mcp, text};
use crate::support::{Client, EVERY_WAY, World};

pub const SOURCE: &str = include_str!("../../../src/mcp/skill/SKILL.md");
pub const URIS: [&str; 2] = ["skill://mcp/b2c-mcp-scapi/SKILL.md", "skill://mcp/scapi/SKILL.md"];

#[test]
fn the_source_the_resources_and_the_tool_give_one_text() {
    let world = World::new();
    for way in EVERY_WAY {
        let mut client = Client::connect(mcp(&world), way);
        assert_eq!(each(&client.result("resources/list", json!({}))["resources"], "uri"), URIS);
        for uri in URIS {
            let contents = client.result("resources/read", json!({ "uri": uri }))["contents"].clone();
            assert_eq!(contents, json!([{ "uri": uri, "mimeType": "text/markdown", "text": SOURCE }]));
            assert_eq!(client.call("skills_read", json!({ "uri": uri }))["result"]["content"], SOURCE);
        }
        let unknown = json!({ "uri": "skill://mcp/other/SKILL.md" });
        assert!(client.request("resources/read", unknown.clone())["error"].is_object());
        assert_eq!(client.call("skills_read", unknown)["code"], "SCAPI_ARGUMENT_INVALID");
    }
}

#[test]
fn pages_and_sections_add_up_to_the_text() {
    let world = World::new();
    let mut client = Client::connect(mcp(&world), STDIO);
    let mut read = |arguments: Value| client.call("skills_read", arguments);
    let (mut pages, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let page = read(json!({ "offset": offset, "maxLength": "3000" }))["result"].clone();
        pages.push(text(&page["content"]).to_owned());
        offset = page["nextOffset"].clone();
    }
    assert_eq!((pages.len(), pages.concat().as_str()), (SOURCE.chars().count().div_ceil(3000), SOURCE));

    let ids = read(json!({}))["result"]["sections"].as_array().unwrap().clone();
    let sections: String =
        ids.iter().map(|id| text(&read(json!({ "section": id }))["result"]["content"]).to_owned()).collect();
    assert_eq!(sections, SOURCE[SOURCE.find("## ").unwrap()..]);

    assert!(text(&read(json!({ "section": "auth" }))["hint"]).contains("authentication"));
    for arguments in [json!({ "offset": u64::MAX }), json!({ "offset": -1 }), json!({ "maxLength": 0 })] {
        assert_eq!(read(arguments)["code"], "SCAPI_ARGUMENT_INVALID");
    }
}

#[test]
fn every_example_in_the_skill_runs_and_does_its_job() {
    let world = World::new();
    let mut client = Client::connect(mcp(&world), STDIO);
    let mut results = Vec::new();
    for block in SOURCE.split("```js\n").skip(1) {
        let code = block.split_once("```").unwrap().0;
        let heading = code.lines().next().unwrap().trim_start_matches("// ");
        let (tool, input) =
            heading.split_once(", input: ").map_or((heading, None), |(tool, input)| (tool, Some(input)));
        let mut arguments = json!({ "code": code, "skillRead": true });
        let tool =
            tool.strip_suffix(", dryRun").inspect(|_| arguments["dryRun"] = true.into()).unwrap_or(tool);
        if let Some(input) = input {
            arguments["input"] = serde_json::from_str(input).unwrap();
        }
        let ran = client.call(tool, arguments);
        assert_eq!(ran.get("error"), None, "{code}");
        assert!(!ran.to_string().contains("skill"), "{ran}");
        results.push(ran.get("summary").unwrap_or(&ran["result"]).clone());
    }
    let [found, schema, paged, errors, written, planned, exported, described, snippet] = &results[..] else {
        panic!("{results:?}")
    };
    assert!(each(found, "operationId").contains(&&json!("updateProduct")), "{found}");
    assert!(schema["body"].as_array().unwrap().contains(&json!("brand")), "{schema}");
    assert_eq!((&paged["complete"], &paged["counted"]), (&json!(true), &json!(450)), "{paged}");
    assert_eq!(each(&errors["failed"], "status"), [404]);
    assert_eq!(written["verified"], true, "{written}");
    assert!(
        planned["writes"].as_u64() > Some(200) && planned["byField"]["priceTables"] == planned["writes"],
        "{planned}"
    );
    assert_eq!((&planned["obstacles"], &planned["warnings"]), (&json!([]), &json!([])));
    assert_eq!(exported["rows"], 450, "{exported}");
    assert_eq!(described["name"], "builtin/code-version-inspect");
    assert!(snippet.is_object() && snippet.get("stage").is_none(), "{snippet}");
}

#[test]
fn every_example_in_the_descriptions_and_instructions_runs() {
    let world = World::new();
    let mut client = Client::open(mcp(&world), STDIO);
    let greeting = client.greet();
    let listed = client.result("tools/list", json!({}));
    let mut examples = Vec::new();
    for tool in listed["tools"].as_array().unwrap() {
        let lines = text(&tool["description"]).lines();
        examples
            .extend(lines.filter_map(|line| Some((text(&tool["name"]), line.strip_prefix("Example: ")?))));
    }
    for sentence in text(&greeting["instructions"]).split(". ") {
        examples.extend(
            sentence.split_once("such as ").map(|(lead, code)| (lead.split(' ').next().unwrap(), code)),
        );
    }
    assert_eq!(examples.len(), 4);
    for (tool, code) in examples {
        let ran = client.call(tool, json!({ "code": code, "skillRead": true }));
        let found = ran["result"].as_array().or(ran["result"]["data"].as_array());
        assert!(found.is_some_and(|found| !found.is_empty()), "{code}: {ran}");
    }
}

#[test]
fn authentication_failures_point_to_a_section_that_exists_and_other_results_to_none() {
    let world = World::new();
    let shopper =
        r#"async () => scapi.call("product/shopper-products/getProduct", {params: {id: "SKU-00001"}})"#;
    for (variable, value, code) in [
        ("SFCC_CLIENT_SECRET", "wrong-secret", READ),
        ("SFCC_CLIENT_ID", "", READ),
        ("SFCC_SLAS_CLIENT_SECRET", "wrong-secret", shopper),
        ("SFCC_SLAS_CLIENT_ID", "", shopper),
    ] {
        let mut command = mcp(&world);
        command.env(variable, value);
        let mut client = Client::connect(command, STDIO);
        let failed = client.execute(code);
        let section = client.call("skills_read", failed["skillReferences"][0].clone());
        assert!(text(&section["result"]["content"]).starts_with("## Authentication"), "{failed}");
        assert!(text(&section["result"]["content"]).contains(text(&failed["code"])), "{failed}");
        for other in ["async () => 1", "async () => { throw new Error('no') }"] {
            assert!(!client.execute(other).to_string().contains("skill"));
        }
    }
}

#[test]
fn every_code_that_the_skill_names_exists() {
    let words = SOURCE.split('`').filter(|word| word.starts_with("SCAPI_"));
    let unknown: Vec<_> =
        words.filter(|word| !scapi_engine::Code::ALL.iter().any(|code| code.as_str() == *word)).collect();
    assert_eq!(unknown, [""; 0]);
}
