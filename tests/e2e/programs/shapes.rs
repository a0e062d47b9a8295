//! Each shape makes its write exactly once and gives its value. `worker/source` tests many more.

use super::{FrontEnds, WRITE};

/// In each program, `WRITE` stands for a request, and the value is the input's 7.
fn check(programs: &[&str]) {
    let mut front_ends = FrontEnds::new();
    for (index, program) in programs.iter().enumerate() {
        assert_eq!(front_ends.result(&program.replace("WRITE", WRITE)), 7, "{program}");
        assert_eq!(front_ends.writes().len(), 2 * (index + 1), "{program}");
    }
}

#[test]
fn functions() {
    check(&[
        "async (input) => { await WRITE; return input.n; }",
        "// Why.\nasync () => { await WRITE; return input.n; };; // Done.",
        "({ n }) => WRITE.then(() => n)",
        "async function (input) { await WRITE; return input.n; };",
        "export default async ({ n }) => { await WRITE; return n; };",
        "export default async function run({ n }) { await WRITE; return n; }",
        "async function run({ n }) { await WRITE; return n; }",
        "const write = () => WRITE;\nasync function run({ n }) { await write(); return n; }",
        "((write) => async ({ n }) => { await write(); return n; })(() => WRITE)",
        "export default { async run({ n }) { await WRITE; return n; } };",
        "function write() { return WRITE; }\nasync ({ n }) => { await write(); return n; }",
    ]);
}

#[test]
fn programs_that_run_by_themselves() {
    check(&[
        "(async () => { await WRITE; return input.n; })();",
        "async function main() { await WRITE; return input.n; }\nmain();",
        "export default async function main() { await WRITE; return input.n; }\nawait main();",
        "await WRITE;\nreturn input.n;",
        "const { ok } = await WRITE;\nok && input.n",
    ]);
}

#[test]
fn a_function_whose_call_is_commented_out_sends_nothing() {
    let mut front_ends = FrontEnds::new();
    let code =
        format!("console.log('skipping'); /* await purge(); */ async function purge() {{ await {WRITE}; }}");
    front_ends.failure(&code, "SCAPI_SYNTAX_ERROR", &["`purge`", "commented out"]);
    assert!(front_ends.writes().is_empty());
}

#[test]
fn fences_and_files() {
    check(&[
        "```js\nasync () => { await WRITE; return input.n; }\n```",
        "Here it is:\n\n```\nawait WRITE;\nreturn input.n;\n```\nIt makes one write.",
        "#!/usr/bin/env scapi-run\nawait WRITE;\ninput.n\n",
        "\u{feff}async () => {\r\n  await WRITE; // Once.\r\n  return input.n;\r\n};\r\n",
        "\u{feff}#!/usr/bin/env scapi-run\r\nawait WRITE;\r\ninput.n\r\n",
    ]);
}

#[test]
fn typescript() {
    check(&[
        "async (input: { n: number }): Promise<number> => { await WRITE; return input.n; }",
        "```ts\ninterface In { n: number }\nawait WRITE;\nreturn (input as In).n satisfies number;\n```",
        "enum Size { Small = 6, Large }\nexport default async () => { await WRITE; return Size.Large; };",
        "function first<T>(items: T[]): T { return items[0]!; }\nawait WRITE;\nfirst<number>([input.n])",
        "async () => { await WRITE; return new Set<string>('abcdefg').size; }",
    ]);
}

#[test]
fn javascript_keeps_its_meaning() {
    // To TypeScript, this is a call of `a` with a type argument.
    assert_eq!(FrontEnds::new().result("const a = 1, b = 2, c = 0;\na < b > (c)"), true);
}
