//! `spec` shows the contracts as plain data.

use std::io::Write;

use scapi_protocol::Code;
use scapi_spec::{Catalog, Contract, Filter, Origin, View};
use serde_json::{Value, json};

use crate::support::{Program, failure, value};

const PRODUCT: &str = "/product/products/v1/organizations/{organizationId}/products/{productId}";

fn view(filter: Filter) -> View {
    Catalog::builtin().view(filter).unwrap()
}

fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

fn with_operation(body: &str) -> Value {
    value(&format!("async () => {{ const op = spec.paths['{PRODUCT}'].get; {body} }}"))
}

#[test]
fn the_filtered_paths_are_the_catalog_s_operations_whole() {
    let view = view(Filter { api: Some("product".into()), auth_type: Some("admin".into()), outline: true });
    let mut paths = json!({});
    for (index, head) in view.heads_json().map(|head| parse(&head)).enumerate() {
        paths[head[0].as_str().unwrap()][head[1].as_str().unwrap()] =
            parse(&view.operation_json(index).unwrap());
    }
    let program = Program::new("async () => JSON.stringify([spec.apis, spec.paths])").with(|program| {
        (program.run.api, program.run.auth_type, program.run.outline) =
            (Some("product".into()), Some("admin".into()), true);
    });
    let shown = parse(program.run().value().as_str().unwrap());
    let expected = json!([parse(&view.apis_json()), paths]);
    assert!(shown == expected && shown.to_string().contains("getProduct"));
}

#[test]
fn an_untouched_operation_acts_as_a_plain_object() {
    let view = view(Filter::default());
    let operation = parse(&view.operation_json(view.find(PRODUCT, "get").unwrap()).unwrap());
    for use_of_it in [
        "op",
        "{...op}",
        "Object.fromEntries(Object.entries(op))",
        "structuredClone([op])[0]",
        "Object.freeze(op)",
        "{...new Proxy(op, {})}",
        "{...op, responses: Object.create(op).responses}",
    ] {
        assert_eq!(with_operation(&format!("return {use_of_it}")), operation, "{use_of_it}");
    }
    assert_eq!(
        with_operation("return ['responses' in op, 'nothing' in op, op.nothing === undefined]"),
        json!([true, false, true])
    );
    assert_eq!(with_operation("return op.responses === op.responses && op.hasOwnProperty('api')"), true);
    let stray = "const copy = Object.defineProperty({}, 'responses', Object.getOwnPropertyDescriptor(op, 'responses'));
        try { return copy.responses } catch (error) { return error.name }";
    assert_eq!(with_operation(stray), "TypeError");
    let changed =
        "op.summary = 1; op.responses = 2; delete op.api; return [op.summary, op.responses, op.api ?? 3]";
    assert_eq!(with_operation(changed), json!([1, 2, 3]));
}

#[test]
fn every_operation_is_listed_and_only_its_heavy_members_wait_to_be_read() {
    let source = "async () => {
        const all = Object.values(spec.paths).flatMap(Object.values);
        const waiting = all.flatMap(op => Object.keys(op).filter(key => Object.getOwnPropertyDescriptor(op, key).get));
        return [all.length, [...new Set(waiting)].sort()];
    }";
    let heavy = ["parameters", "requestBody", "responses"];
    assert_eq!(value(source), json!([Catalog::builtin().operations().len(), heavy]));
}

#[test]
fn two_spellings_of_a_custom_path_make_one_item() {
    let operation = json!({"responses": {"200": {"description": "Points"}}});
    let contract = json!({
        "openapi": "3.0.3",
        "info": {"title": "Points", "version": "1"},
        "servers": [{"url": "https://{shortCode}.api.commercecloud.salesforce.com/custom/points/v1"}],
        "paths": {
            "/points": {"get": operation},
            "/other": {"get": operation},
            "/organizations/{organizationId}/points": {"post": operation},
        },
    });
    let catalog =
        Catalog::compile(vec![Contract::parse(&contract.to_string(), "points.json", Origin::Local).unwrap()]);
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(catalog.image()).unwrap();
    let program =
        Program::new("async () => Object.values(spec.paths).map(item => Object.keys(item).join()).sort()");
    assert_eq!(
        program.with(|program| program.catalog = Some(file.into())).run().value(),
        json!(["get", "get,post"])
    );
}

#[test]
fn search_ranks_and_is_counted() {
    let expected = view(Filter::default()).search("get product", 3);
    let source =
        "async () => [await spec.search('get product', {limit: 3}), (await spec.search('product')).length,
        await spec.search('x').catch(error => error.code)]";
    let found = Program::new(source).with(|program| program.run.max_searches = 2).run().value();
    let paths: Vec<_> =
        found[0].as_array().unwrap().iter().map(|hit| hit["path"].as_str().unwrap()).collect();
    assert_eq!(paths, expected.iter().map(|hit| &hit.path).collect::<Vec<_>>());
    assert_eq!((paths.len(), &found[1], &found[2]), (3, &json!(10), &json!("SCAPI_SEARCH_LIMIT")));
}

#[test]
fn resolve_expands_a_reference_or_says_why_not() {
    let resolved =
        value("async () => spec.resolve({$ref: '#/components/schemas/Product'}, 'product/products/v1')");
    assert!(resolved["properties"]["id"].is_object(), "{resolved}");
    assert_eq!(
        failure("async () => spec.resolve({$ref: '#/nothing'}, 'product/products/v1')").code,
        Code::SchemaInvalid
    );
    assert_eq!(failure("async () => spec.resolve({})").code, Code::ArgumentInvalid);
}

#[test]
fn an_unknown_member_names_the_real_ones() {
    let unknown = failure("async () => spec.operations()");
    assert!(unknown.code == Code::SpecUnknownMember && unknown.hint.unwrap().contains("paths"));
    assert_eq!(unknown.location.unwrap().column, 18);
    assert_eq!(
        value("async () => [Object.keys(await spec), 'other' in spec]"),
        json!([["apis", "paths", "resolve", "search"], false])
    );
}

#[test]
fn an_image_that_rides_on_the_run_frame_replaces_the_bundle() {
    let contract = json!({
        "openapi": "3.0.3",
        "info": {"title": "Things", "version": "1"},
        "servers": [{"url": "https://{shortCode}.api.commercecloud.salesforce.com/thing/things/v1"}],
        "paths": {"/things": {"get": {"operationId": "getThings", "responses": {"200": {"description": "Things"}}}}},
    });
    let run = |image: &[u8]| {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(image).unwrap();
        Program::new("async () => Object.keys(spec.paths)")
            .with(|program| program.catalog = Some(file.into()))
            .run()
    };
    let catalog =
        Catalog::compile(vec![Contract::parse(&contract.to_string(), "things.json", Origin::Local).unwrap()]);
    assert_eq!(run(catalog.image()).value(), json!(["/thing/things/v1/things"]));
    assert_eq!(run(b"not an image").failure().code, Code::SchemaInvalid);
}
