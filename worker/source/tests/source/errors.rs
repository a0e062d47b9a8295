//! Failures point into the text as it was sent.

use scapi_protocol::{Code, Failure, Location};

use crate::run::{Outcome, deliveries, run};

/// The place of the one `§` in `marked`, and the text without it.
fn unmark(marked: &str) -> (String, Location) {
    let mut lines = marked.trim_start_matches('\u{feff}').lines().zip(1..);
    let (line, number) = lines.find(|(line, _)| line.contains('§')).unwrap();
    let column = line.chars().position(|it| it == '§').unwrap() as u32 + 1;
    (marked.replace('§', ""), Location::new(number, column, &line.replace('§', "")))
}

fn refusal(text: &str) -> Failure {
    match run(text) {
        Outcome::Refused(failure) => failure,
        other => panic!("{text}: {other:?}"),
    }
}

#[test]
fn a_throw_is_located() {
    for program in [
        "async () => { §missing; }",
        "async () => {\n  const s = '😀é'; null.§x;\n}",
        "const a = 1;\nnull.§x",
        "const a = 1;\n§missing",
        "const a: number = 1;\n§missing.call(a);",
        "if (input) { §missing() }",
        "const s = '\u{2028}';\nthrow §new Error(s);",
        "export default async function () {\n\treturn null.§x;\n}",
        "function helper() {\n  return null.§x;\n}\nasync function () { return helper(); }",
        "interface A {\n  b: string;\n}\nenum E { X }\nconst a: A[] = [];\nreturn (a[0] as A).§b;",
        "async (it: { n: number }): Promise<void> => {\n  const s: string = '😀'; throw §new Error(s);\n}",
        "const text: string = `a\n${null!.§x}`;",
        "const a: any = {};\na\n  .b\n  .§c();",
    ] {
        for marked in deliveries(program) {
            let (text, location) = unmark(&marked);
            assert_eq!(run(&text), Outcome::Threw(Some(location)), "{text}");
        }
    }
}

#[test]
fn a_refusal_is_located_and_explained() {
    for (program, code, words) in [
        ("async () => {\n  const a = §;\n}", Code::SyntaxError, "Unexpected"),
        ("const a: number = 1;\nconst b: string = §;", Code::SyntaxError, "Unexpected"),
        ("async () => {\n  return [1, 2§};\n}", Code::SyntaxError, "`]`"),
        ("function () {\n  return §);\n}", Code::SyntaxError, ""),
        ("const a = 1;§\\nreturn a;", Code::SyntaxError, "escaped once too often"),
        ("async () => {\\§n  return 1; }", Code::SyntaxError, "escaped once too often"),
        ("§\u{1b}[32mconst\u{1b}[0m a = 1;", Code::SyntaxError, "colour codes"),
        ("const a = 1;\nasync§ run() {}", Code::SyntaxError, "a missing operator, comma or `function`"),
        ("const a = 1;§\0", Code::SyntaxError, "NUL"),
        ("export default { a() {}, §b() {} }", Code::SyntaxError, "more than one function"),
        ("const a = §“b”;", Code::SyntaxError, "straight quotes"),
        ("const a = 1;\n§import fs from 'node:fs';", Code::RuntimeRestricted, "`input`"),
        ("§import axios from 'axios';\nconst a: any = axios;", Code::DirectNetworkDisabled, "scapi.request"),
        ("async () => { await §import('crypto'); }", Code::RuntimeRestricted, "crypto.randomUUID"),
        ("async function a() {}\n§async function b() {}", Code::SyntaxError, "`a` or `b`"),
        ("async () => 1;\n§async () => 2", Code::SyntaxError, "more than one function"),
    ] {
        for marked in deliveries(program) {
            let (text, location) = unmark(&marked);
            let failure = refusal(&text);
            assert_eq!((failure.code, &failure.location), (code, &Some(location)), "{text}: {failure:?}");
            let explanation = format!("{} {}", failure.message, failure.hint.unwrap_or_default());
            assert!(explanation.contains(words), "{text}: {explanation}");
        }
    }
}

#[test]
fn a_text_without_one_program_is_refused() {
    for (text, words) in [
        ("", "empty"),
        ("// nothing\n;", "empty"),
        ("```js\n```", "empty"),
        ("interface A {}", "empty"),
        ("```js\n1\n```\nor\n```js\n2\n```", "2 code blocks"),
        ("async () => {\n  return 1;", "end of the program"),
    ] {
        let failure = refusal(text);
        assert!(failure.code == Code::SyntaxError && failure.message.contains(words), "{text}: {failure:?}");
    }
}

#[test]
fn a_function_whose_call_is_commented_out_does_not_run() {
    for call in [
        "'skipping'.length; /* await §purge(); */",
        "// §purge()",
        "// §purge(input, [f(1)]).catch(console.error)",
        "// not yet: await §purge() once it is agreed",
        "// const gone = await §purge();",
        "// §purge({\n//   all: true,\n// });",
        "/*\ntry {\n  §purge();\n} finally {}\n*/",
        "// ids.forEach(§purge);",
        "// export default §purge;",
        "const typed: number = 1; // await §purge<string>();",
        "function run() { /* §purge(); */ }",
    ] {
        for purge in ["async function purge() { tick(); }", "const purge = async () => tick();"] {
            for marked in deliveries(&format!("{call}\n{purge}")) {
                let (text, location) = unmark(&marked);
                let failure = refusal(&text);
                assert!(failure.message.contains("call of `purge` is commented out"), "{text}: {failure:?}");
                assert_eq!(failure.location, Some(location), "{text}");
            }
        }
    }
    for program in [
        "async function main() { tick(); }\n// main();",
        "async function purge() { tick(); }\nasync function run() { await purge(); }\n// await run();",
        "export async function purge() { tick(); }\n// await purge();",
        "(async () => { tick(); })/* () */;",
        "(async () => { tick(); }) // (input);",
        "async function purge() { tick(); }\npurge // ()",
    ] {
        assert!(refusal(program).message.contains("commented out"), "{program}");
    }
}

#[test]
fn a_program_that_was_escaped_for_html_is_named_as_such() {
    for program in [
        "async () =&gt; { return 1; }",
        "const n = [1].map(n =&gt; n); n",
        "if (input.n &lt; 2) tick();",
        "input &amp;&amp; tick()",
        "async () => tick(&quot;a&quot;)",
        "const a = &#39;b&#39;;",
    ] {
        assert!(refusal(program).hint.unwrap().contains("escaped for HTML"), "{program}");
    }
    assert!(!refusal("const a = '&amp; more text'; a +* 1").hint.unwrap_or_default().contains("HTML"));
}
