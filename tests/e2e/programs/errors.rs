//! Every failure has a code, a place in the text as sent, and the console lines so far.

use serde_json::json;

use super::{FrontEnds, WRITE, assert_explains};

/// Each program fails at its `§`.
fn check(rows: &[(&str, &str, &[&str])]) {
    let mut front_ends = FrontEnds::new();
    for (marked, code, words) in rows {
        let mut lines = marked.trim_start_matches('\u{feff}').lines().zip(1..);
        let (line, number) = lines.find(|(line, _)| line.contains('§')).unwrap();
        let column = line.chars().position(|character| character == '§').unwrap() + 1;
        let envelope = front_ends.failure(&marked.replace('§', ""), code, words);
        let location = json!({ "line": number, "column": column, "source": line.replace('§', "") });
        assert_eq!(envelope["location"], location, "{envelope}");
    }
}

#[test]
fn syntax_errors() {
    let code = "SCAPI_SYNTAX_ERROR";
    check(&[
        ("async () => {\n  const total = §;\n}", code, &["Unexpected"]),
        ("Try:\n```ts\nconst a: number[] = [1, 2§;\n```", code, &["`]`"]),
        ("async () => {\n  return§\u{200b} 1;\n}", code, &["invisible character U+200B"]),
        ("§@logged class Report {}", code, &["Decorators"]),
        ("const id = §“SKU-1”;", code, &["straight quotes"]),
        ("async () => {\n  let a;\n  let §a;\n}", code, &["already been declared"]),
        ("type A = 1;\nlet a: A;\nlet §a: A;", code, &["already been declared"]),
        ("async () => {\n  [1].map((n) => §await sleep(n));\n}", code, &["async"]),
        ("async function one() {}\n§async function two() {}", code, &["`one` or `two`", "main"]),
    ]);
}

#[test]
fn a_program_that_is_nested_too_deeply_is_refused() {
    let mut front_ends = FrontEnds::new();
    let nested = |levels| format!("{}7{}", "(".repeat(levels), ")".repeat(levels));
    assert_eq!(front_ends.result(&format!("{} as number", nested(200))), 7);
    for program in [nested(15_000), format!("async () => {}", nested(15_000))] {
        front_ends.failure(&program, "SCAPI_SYNTAX_ERROR", &["nested too deeply"]);
    }
}

#[test]
fn throws() {
    let code = "SCAPI_PROGRAM_ERROR";
    check(&[
        ("async () => {\n  throw §new Error('no stock');\n}", code, &["no stock"]),
        ("\u{feff}#!/usr/bin/env scapi-run\r\nconst é = '😀'; input.a.§b;\r\n", code, &["TypeError", "'b'"]),
        (
            "Run this:\n\n```ts\ninterface A {\n  b: A;\n}\nenum E { X }\nconst a: A = input;\na.b!.§b;\n```",
            code,
            &["'b'"],
        ),
        (
            "const read = (text: string) =>\n  JSON.§parse(text);\nawait sleep(1);\nread('{')",
            code,
            &["SyntaxError"],
        ),
        ("setTimeout(() => { throw §new Error('late'); });\nawait sleep(60_000);", code, &["late"]),
        ("const url = §new URL('/products');", code, &["Invalid URL", "/products"]),
    ]);
}

#[test]
fn an_error_names_its_causes() {
    let code = "SCAPI_PROGRAM_ERROR";
    check(&[
        (
            "await scapi.call('getProdcut').catch((cause) => { throw §new Error('No report', { cause }); });",
            code,
            &["No report\nCaused by: SCAPI_OPERATION_NOT_FOUND: ", "product/products/getProduct"],
        ),
        ("await Promise.any([Promise.reject(§new Error('sold out'))]);", code, &["Caused by: sold out"]),
        ("const loop = §new Error('again'); loop.cause = loop; throw loop;", code, &["again"]),
    ]);
}

#[test]
fn common_slips_get_their_hint() {
    let mut front_ends = FrontEnds::new();
    for (slip, hint) in [
        ("scapi.call('getCatalogs').data.total", "`await` the call"),
        ("response.body.total", "from `data`"),
        ("response.text()", "parsed already"),
        ("JSON.parse(response.data)", "parsed already"),
        ("response.headers.get('etag')", "plain object"),
        ("response.data.map(String)", "`data.data`"),
        ("for (const item of response.data);", "`data.data`"),
        ("spec.search('orders').map(String)", "await spec.search"),
        ("spec.paths['/orders'].get", "spec.search"),
        ("crypto.createHash('md5')", "randomUUID"),
        ("crypto.subtle.digest('SHA-1')", "randomUUID"),
        ("(({ scapi }) => scapi.request({}))(input)", "scapi is a global"),
        ("(({ ids }) => ids)()", "unless one is given"),
    ] {
        let program = format!("const response = await scapi.call('getCatalogs');\n{slip}");
        for envelope in front_ends.envelopes(&program) {
            assert_explains(&envelope, "SCAPI_PROGRAM_ERROR", &[hint]);
        }
    }
    let own = front_ends.envelope("throw new Error('crypto.txt is missing')");
    assert_eq!(own.get("hint"), None);
}

#[test]
fn bad_requests() {
    let (not_found, invalid) = ("SCAPI_OPERATION_NOT_FOUND", "SCAPI_ARGUMENT_INVALID");
    let request = |method: &str, rest: &str| {
        let path = format!("/product/products/v1/organizations/{{organizationId}}/{rest}");
        format!("await sleep(1);\nawait scapi.§request({{ method: '{method}', path: '{path}' }});")
    };
    check(&[
        (&request("GET", "prodcts/SKU-00001"), not_found, &["/products/{productId}"]),
        (&request("POST", "products/SKU-00001"), not_found, &["GET", "PUT", "PATCH", "DELETE"]),
        (&request("GET", "products/{productId}"), invalid, &["`productId`"]),
        (&request("PATCH", "products/SKU-00001"), invalid, &["body"]),
        ("await scapi.§call('product/products/getProdcut');", not_found, &["product/products/getProduct"]),
        ("await scapi.§call('product/shopper-products/getProducts');", invalid, &["ids"]),
        (
            "await scapi.§call('updateProduct', { body: { a: sleep(1) } });",
            "SCAPI_MISSING_AWAIT",
            &["body.a"],
        ),
        ("await scapi.§request({ method: 'GET', url: '/products' });", invalid, &["`url`", "`path`"]),
    ]);
}

#[test]
fn a_caught_error_has_the_same_code_and_hint() {
    let mut front_ends = FrontEnds::new();
    for failing in ["await scapi.call('getProdcut')", "await fetch('/')", "process.env", "spec.operations"] {
        let envelope = front_ends.envelope(failing);
        let caught =
            front_ends.result(&format!("try {{ {failing}; }} catch ({{ code, hint }}) {{ [code, hint] }}"));
        assert!(caught[0].is_string() && caught[1].is_string(), "{caught}");
        assert_eq!(caught, json!([envelope["code"], envelope["hint"]]));
    }
}

#[test]
fn a_failure_keeps_the_console_lines_and_the_requests() {
    let mut front_ends = FrontEnds::with(&["--max-memory-mib", "64"]);
    for (ending, code) in [
        ("throw { status: 409 };", "SCAPI_PROGRAM_ERROR"),
        ("await new Promise(() => {});", "SCAPI_PROGRAM_STALLED"),
        ("for (const all = []; ; ) all.push(new Array(1e5).fill(1));", "SCAPI_MEMORY_LIMIT"),
    ] {
        let program = format!("console.log('before', 1);\nawait {WRITE};\nconsole.warn('after');\n{ending}");
        let envelope = front_ends.failure(&program, code, &[]);
        assert_eq!(envelope["logs"], json!(["before 1", "after"]));
        assert_eq!(envelope["operations"][0]["status"], "completed");
    }
}
