//! Every shape runs exactly once and gives its value.

use scapi_source::Prepared;

use crate::run::{Outcome, deliveries, run, run_parsed};

/// Each program must call `tick` once and give 7.
fn check(programs: &[&str]) {
    let expected = Outcome::Returned { json: "7".into(), ticks: 1 };
    let mut faults = Vec::new();
    for program in programs {
        let mut outcomes = deliveries(program).into_iter().map(|text| (run(&text), text));
        let parsed = Some((run_parsed(program), program.to_string())).filter(|it| it.0 != expected);
        faults.extend(parsed.or_else(|| outcomes.find(|it| it.0 != expected)));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

fn json_of(program: &str) -> String {
    match run(program) {
        Outcome::Returned { json, .. } => json,
        other => panic!("{program}: {other:?}"),
    }
}

#[test]
fn function_expressions() {
    check(&[
        "async () => { tick(); return 7; }",
        "async (input) => { tick(); return input.n; };;",
        "async input => tick() * input.n",
        "async ({ n }) => { tick(); return n; }; // why\n/* more */",
        "async () => { tick(); return input.n; } /* a */ ; /* b */",
        "() => tick() * 7",
        "x => tick() * x.n",
        "(async () => { tick(); return 7; })",
        "(async () => { tick(); return 7; });",
        "function () { tick(); return 7; }",
        "async function (input) { tick(); return input.n; };",
        "(function (it) { tick(); return it.n; })",
        "'use strict';\nasync () => tick() * 7",
        "async () => { tick(); return 'important'.length - 2; }",
        "async () => { tick(); const fence = `\n\\`\\`\\`\n`; return 7; }",
    ]);
}

#[test]
fn any_one_expression_may_give_the_function() {
    check(&[
        "(() => { const n = 7; return async () => tick() * n; })()",
        "input.n ? async () => tick() * 7 : async () => 0",
        "(async function (it) { return tick() * it.n; }).bind(null);",
        "0, async (it) => tick() * it.n",
        "main = async (it) => tick() * it.n",
        "new Function('it', 'return tick() * it.n')",
    ]);
}

#[test]
fn exports() {
    check(&[
        "export default { n: 7, async run() { tick(); return this.n; } }",
        "module.exports = { helper: () => tick(), main: async (it) => tick() * it.n };",
        "export default async () => tick() * 7",
        "export default async function (input) { tick(); return input.n; }",
        "export default async function run(input) { tick(); return input.n; }",
        "export default function run() { tick(); return helper(); }\nfunction helper() { return 7; }",
        "const run = async () => tick() * 7;\nexport default run;",
        "const run = async () => tick() * 7;\nexport { run as default };",
        "const run = async () => tick() * n;\nexport default run;\nconst text = '7', n = Number(text);",
        "export async function run() { tick(); return 7; }",
        "export const main = async () => tick() * 7;",
        "export const n = 7;\nexport default () => tick() * n;",
        "export default tick() * 7;",
        "export default await (async () => tick() * 7)();",
        "module.exports = async (input) => tick() * input.n;",
        "async function run() { tick(); return 7; }\nmodule.exports = { run };",
        "export default async function run() { tick(); return 7; }\nawait run();",
        "export default async function run() { tick(); return 7; }\nif (import.meta.main) { await run(); }",
    ]);
}

#[test]
fn named_functions_and_helpers() {
    check(&[
        "async function run(input) { tick(); return input.n; }",
        "function run() { tick(); return 7; };",
        "const run = async (input) => tick() * input.n;",
        "const run = async () => tick() * 7;\nrun",
        "const run = async () => tick() * 7;\nreturn run;",
        "const double = (n) => n * 2;\nasync () => tick() * double(3.5)",
        "const n = 7\nasync () => tick() * n",
        "const n = 7\n(input) => tick() * n",
        "function helper() { return 7; }\nasync function run() { tick(); return helper(); }",
        "async function run() { tick(); return helper(); }\nfunction helper() { return 7; }",
        "function helper() { return 7; }\nasync function () { tick(); return helper(); }",
        "function helper() { return 7; }\n(async () => tick() * helper())",
        "function unused() { return 0; }\nasync function run() { tick(); return 7; }",
        "async function other() { tick(); }\nasync function main() { tick(); return 7; }",
        "class Box { n = 7; }\nasync () => tick() * new Box().n",
        "function count(n = 7) { return n.n ? tick() * count(n.n) : n; }",
        "const seven = () => 7;\nconst n = seven();\nasync function run() { tick(); return n; }",
        "const input = { n: 1 };\nasync (given) => tick() * given.n",
        "const n = await Promise.resolve(7);\nasync () => tick() * n",
    ]);
}

#[test]
fn a_comment_that_only_mentions_a_function_does_not_stop_it() {
    check(&[
        "// run() counts once, and run is all (run) there is. See run().\nasync function run() { return tick() * 7; }",
        "// rerun(); other.run();\nasync function run() { return tick() * 7; }",
        "/** @example await run({ n: 1 }); */\nasync function run() { return tick() * 7; }",
        "async function run() { /* return run(); */ return tick() * 7; }",
        "async function purge() { tick(); }\nasync function main() { /* await purge(); */ return tick() * 7; }",
        "// await run(1);\nawait run();\nasync function run() { return tick() * 7; }",
        "// await purge();\nreturn tick() * 7;\nasync function purge() { tick(); }",
    ]);
}

#[test]
fn programs_that_call_themselves() {
    check(&[
        "(async () => { tick(); return 7; })()",
        "(async () => { tick(); return 7; })();",
        "await (async () => { tick(); return 7; })();",
        "(function () { tick(); return 7; }())",
        "async function () { tick(); return 7; }()",
        "!function () { tick(); return 7; }()",
        "async () => { tick(); return 7; }()",
        "async function main() { tick(); return 7; }\nmain();",
        "async function main() { tick(); return 7; }\nvoid main();",
        "async function main() { tick(); return 7; }\nreturn await main();",
        "async function main() { tick(); return 7; }\nmain().catch(() => 0);",
        "async function main() { tick(); return 7; }\nconst result = await main();\nresult",
        "main();\nasync function main() { tick(); return 7; }",
        "async function main() { tick(); return 7; }\nif (require.main === module) main();",
        "async function main() { tick(); return 7; }\ntry { await main(); } catch { 0; }",
    ]);
}

#[test]
fn statements() {
    check(&[
        "tick(); return 7",
        "tick() * input.n",
        "const n = await Promise.resolve(7);\ntick();\nn;",
        "tick();\nif (input.n > 1) { return 7; }\nreturn 0;",
        "if (tick()) { 7 } else { 0 }",
        "let n = 0;\nfor await (const it of [3, 4]) n += it;\ntick() * n",
        "const add = (a, b) => a + b;\ntick();\n[3, 4].reduce(add)",
        "const unused = () => tick();\ntick();\nreturn 7;",
        "tick();\nreturn helper();\nfunction helper() { return 7; }",
        "total = 7; with ({}) { tick(); } total",
    ]);
}

#[test]
fn typescript() {
    check(&[
        "async (input: { n: number }): Promise<number> => tick() * input.n",
        "async () => { const n: number = 7; tick(); return n as number; }",
        "async <T,>(input: T) => tick() * (input as any).n",
        "interface In { n: number }\ntype N = In['n'];\nasync (it: In) => tick() * (it.n satisfies N)",
        "enum Size { Small = 6, Large }\ntick();\nSize.Large",
        "const enum Size { Large = 7 }\nasync () => tick() * Size.Large",
        "async () => { enum E { A = 7 } tick(); return E[E[7]]; }",
        "function first<T>(items: T[]): T { return items[0]!; }\ntick();\nreturn first<number>([7]);",
        "import type { In } from './types';\nexport default async (it: In) => tick() * it.n",
        "declare const tick: () => number;\nexport interface In {}\ntick() * <number>input.n",
        "class Box { constructor(private readonly n: number) {} get(): number { return this.n; } }\n\
         tick() * new Box(7).get()",
        "namespace N { export const n: number = 7; }\ntick() * N.n",
        "async function (input: any): Promise<number> { tick(); return input.n; }",
        "function run(n: number): number;\nfunction run(it: any) { return tick() * it.n; }",
        "const n: number = await Promise.resolve(7);\ntick();\nn",
        "async () => { tick(); return new Map<string, number>([['a', 7]]).get('a'); }",
        "async () => { tick(); return (await Promise.all<number>([7]))[0]; }",
        "async () => { tick(); return (await Promise.all<Count>([7]))[0]; }",
        "async () => { tick(); return new Array<Date>(7).length; }",
    ]);
}

#[test]
fn javascript_keeps_its_meaning() {
    // To TypeScript, this is a call of `a` with a type argument.
    assert_eq!(json_of("const a = 1, b = 2, c = 0; a < b > (c)"), "true");
    assert_eq!(json_of("async () => { const a = 1, b = 2, c = 0; return a < b > (c); }"), "true");
    assert_eq!(json_of("const type = 3, as = 4; type + as"), "7");
    assert_eq!(json_of("async () => { const number = 2; return 1 <number> (0); }"), "true");
    assert_eq!(json_of("number = 2; 1 <number> (0)"), "true");
    assert_eq!(json_of("const Most = 2; 1<Most>(0)"), "true");
    assert_eq!(json_of("async () => 1<Infinity>(0)"), "true");
    assert_eq!(json_of("010 + 1"), "9");
}

#[test]
fn a_closing_literal_is_the_value() {
    for (program, json) in [
        ("'text'", r#""text""#),
        ("{}", "{}"),
        ("{ a: 1 }", r#"{"a":1}"#),
        (r#"{"a": 1, "b": [2]}"#, r#"{"a":1,"b":[2]}"#),
        ("const a = 1, b = 2;\n{ a, b }", r#"{"a":1,"b":2}"#),
        ("const a: number = 1;\n{ a, b: { c: 2 } };", r#"{"a":1,"b":{"c":2}}"#),
        ("const a = 1;", "undefined"),
    ] {
        assert_eq!(json_of(program), json, "{program}");
    }
}

#[test]
fn a_function_that_the_program_started_is_not_called_again() {
    for program in [
        "async function main() { tick(); }\nconst result = await main();",
        "async function run() { tick(); }\nconst pending = run();",
        "async function run() { tick(); }\nconst start = run;\nconst result = await start();",
        "async function main() { tick(); }\nconst start = main;\nconst result = await start();",
        "async function main() { tick(); }\nconst jobs = { main };\nconst result = jobs.main();",
        "function main() { tick(); }\nconst text = main`a`;",
        "async function one() { tick(); }\nfor (const it of [1]) await one(it);",
        "const step = () => tick();\nconst all = [1].map(step);",
        "export default function run() { tick(); }\nfor (const job of [run]) job();",
        "export default function run() { tick(); }\nconst start = run;\nstart();",
    ] {
        assert!(matches!(run(program), Outcome::Returned { ticks: 1, .. }), "{program}: {:?}", run(program));
    }
}

/// With work for each pair of lines, these would take minutes.
#[test]
fn long_texts_are_read_in_one_pass() {
    let rules = format!("{}`\n{}`.length", " \n".repeat(200_000), "~~~\n".repeat(100_000));
    assert_eq!(json_of(&rules), "400001");
}

#[test]
fn the_documented_form_needs_no_parser() {
    assert!(Prepared::as_written("\n async (input) => { return 1; };\n").is_some());
    assert!(Prepared::as_written("const a = 1; a").is_none());
}
