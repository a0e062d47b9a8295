//! `codemode` runs saved programs in the same worker.

use scapi_protocol::{Code, Method};
use serde_json::json;

use crate::support::{Answer, Outcome, Program, arguments, ok};

/// Runs a program beside snippets, each a name, an effect and code.
fn run(source: &str, snippets: &[(&str, &str, &str)]) -> Outcome {
    Program::new(source).with(|program| program.run.has_auth = true).run_with(|call, _| match call.method {
        Method::SnippetLoad => {
            let (_, effect, code) = snippets.iter().find(|snippet| arguments(call) == snippet.0).unwrap();
            Answer::Json(json!({"code": code, "effect": effect}))
        }
        Method::Request => ok(json!(call.reads_only)),
        method => Answer::Json(json!([method, arguments(call), call.reads_only])),
    })
}

#[test]
fn search_and_describe_ask_the_parent() {
    let outcome = run(
        "async () => [await codemode.search(), await codemode.search('jobs'), await codemode.describe('user/a')]",
        &[],
    );
    let expected = json!([
        ["SnippetSearch", null, false],
        ["SnippetSearch", "jobs", false],
        ["SnippetDescribe", "user/a", false]
    ]);
    assert_eq!(outcome.value(), expected);
}

#[test]
fn a_snippet_gets_its_own_input_and_the_same_globals() {
    let snippets = [
        ("a", "write", "async ({n}) => [n, input.n, globalThis.shared]"),
        ("b", "write", "const none: boolean = input === undefined; return none"),
    ];
    let outcome = run(
        "async () => { globalThis.shared = 3; return [await codemode.run('a', {n: 2}), await codemode.run('b')] }",
        &snippets,
    );
    assert_eq!(outcome.value(), json!([[2, 2, 3], true]));
    assert_eq!([&outcome.calls[0].1, &outcome.calls[1].1], [r#"{"n":2}"#, ""]);
}

#[test]
fn a_read_snippet_marks_its_calls_and_those_of_what_it_runs() {
    let snippets = [
        (
            "reader",
            "read",
            "async () => [(await scapi.request({})).data, (await auth.slas())[2], await codemode.run('writer')]",
        ),
        ("writer", "write", "async () => (await scapi.call('x')).data"),
    ];
    let source = "async () => Promise.all([codemode.run('reader'), codemode.run('writer'), scapi.request({}).then(one => one.data)])";
    assert_eq!(run(source, &snippets).value(), json!([[true, true, true], false, false]));
}

#[test]
fn at_most_sixteen_run_at_once() {
    let snippets = [("nest", "read", "async (n) => n === 1 ? 'bottom' : codemode.run('nest', n - 1)")];
    let twice = "async () => [await codemode.run('nest', 16), await codemode.run('nest', 16)]";
    assert_eq!(run(twice, &snippets).value(), json!(["bottom", "bottom"]));
    assert_eq!(run("async () => codemode.run('nest', 17)", &snippets).failure().code, Code::SnippetLimit);
}

#[test]
fn a_snippet_s_failure_points_at_the_call_that_ran_it() {
    let snippets = [
        ("throws", "read", "async () => {\n\n\n await sleep(1); null.x }"),
        ("broken", "read", "async () => {\n 1 +; }"),
    ];
    for (name, code, text) in [
        ("throws", Code::ProgramError, "null"),
        ("broken", Code::SnippetInvalid, "broken has an error at line 2"),
    ] {
        let failure = run(&format!("async () =>\n  codemode.run('{name}')"), &snippets).failure();
        assert!(failure.code == code && failure.message.contains(text), "{failure}");
        assert_eq!(failure.location.unwrap().line, 2);
    }
}
