//! No text makes `prepare` panic or overflow its stack.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scapi_source::{Prepared, STACK_BYTES, prepare};

/// A lead, what is repeated before the middle, the middle, and what is repeated after it.
const NESTS: &[(&str, &str, &str, &str)] = &[
    ("", "(", "1", ")"),
    ("", "[", "1", "]"),
    ("", "{", "1", "}"),
    ("x = ", "{a:", "1", "}"),
    ("", "f(", "1", ")"),
    ("", "`${", "1", "}`"),
    ("", "() => ", "1", ""),
    ("", "async a => ", "1", ""),
    ("", "function f() {", "", "}"),
    ("", "class A { m() {", "", "}}"),
    ("x = ", "class extends ", "A", "{}"),
    ("", "!", "1", ""),
    ("", "- ", "1", ""),
    ("", "await ", "1", ""),
    ("", "new ", "A", ""),
    ("", "typeof\n", "1", ""),
    ("", "a = ", "1", ""),
    ("", "a ? b : ", "1", ""),
    ("", "a ? ", "1", " : c"),
    ("", "2 ** ", "1", ""),
    ("", "", "1", " + 1"),
    ("", "", "a", " && a"),
    ("", "", "a", ".b"),
    ("", "", "a", "?.b"),
    ("", "", "a", "()"),
    ("", "", "a", "[0]"),
    ("", "", "a", "``"),
    ("", "", "a", "\nin a"),
    ("", "a: ", "1", ""),
    ("", "if (a) ", "1", ""),
    ("", "if (a) b; else ", "1", ""),
    ("", "if (a) {} else ", "1", ""),
    ("", "if (a) b\nelse ", "1", ""),
    ("", "for (;;) ", "1", ""),
    ("", "do ", "1;", "while (a);"),
    ("", "try {", "", "} finally {}"),
    ("", "", "a", " + {}"),
    ("", "", "a", " + function () {}"),
    ("", "", "a", " + class A {}"),
    ("", "", "a", " + async function f() {}"),
    ("", "", "a", " + {} / 1"),
    ("", "", "a", " + 1.0"),
    ("", "", "a", " + 1. + b"),
    ("", "", "a", " + /a/g"),
    ("", "", "a", " as A"),
    ("", "", "a", "!"),
    ("", "<A>", "a", ""),
    ("let a: ", "A<", "B", ">"),
    ("let a: ", "A<B, ", "B", ">"),
    ("let a: ", "", "A", "[]"),
    ("let a: ", "keyof ", "A", ""),
    ("let a: ", "() => ", "A", ""),
    ("let a: ", "A extends B ? C : ", "A", ""),
    ("", "namespace A {", "", "}"),
];

fn is_too_deep(text: &str) -> bool {
    prepare(text).is_err_and(|failure| failure.message.contains("nested too deeply"))
}

#[test]
fn the_deepest_program_that_is_accepted_fits_the_stack() {
    for (lead, before, middle, after) in NESTS {
        let search = move || {
            // The annotation sends the program through the TypeScript steps too.
            let text = |n| format!("let t: T;\n{lead}{}{middle}{}", before.repeat(n), after.repeat(n));
            assert!(is_too_deep(&text(20_000)));
            let depths: Vec<usize> = (0..4096).step_by(16).collect();
            let deepest = depths[depths.partition_point(|n| !is_too_deep(&text(*n))) - 1];
            assert!(deepest >= 64, "only {deepest} levels are accepted");
        };
        let thread = std::thread::Builder::new().name(format!("{lead}{before}{middle}{after}"));
        thread.stack_size(STACK_BYTES).spawn(search).unwrap().join().unwrap();
    }
}

#[test]
fn a_long_flat_program_is_accepted() {
    for line in ["a.b(c + 1);\n", "a = b + 1\n", "if (a) { b(); }\n", "rows.push({ id: 'a', n: [1, 2] })\n"] {
        assert!(prepare(&line.repeat(3000)).is_ok(), "{line}");
    }
    for item in ["{ id: 'a', n: -1 },", "a < b,", "`a${b}`,"] {
        assert!(prepare(&format!("return [{}]", item.repeat(300))).is_ok(), "{item}");
    }
    assert!(prepare(&format!("return [{}]", "{ id: 'a', n: -1 },".repeat(10_000))).is_ok());
}

const TOKENS: &[&str] = &[
    "async ", "function", " f", "main", "(", ")", "{", "}", "[", "]", "=>", ";", ",", ":", "=", "<", ">",
    ".", "...", "`", "${", "```", "```js\n", "~~~", "\n", "\r\n", "\u{2028}", "\u{feff}", "#!", "//", "/*",
    "*/", "/", "'", "\\", "é", "😀", "export ", "default ", "import ", "return ", "const ", "enum ", " as ",
    "1", "await ",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_prepared_or_located(tokens in prop::collection::vec(prop::sample::select(TOKENS), 0..14)) {
        let text = tokens.concat();
        let locations = match prepare(&text) {
            Ok(prepared) => [Some(prepared), Prepared::as_written(&text)]
                .iter()
                .flatten()
                .flat_map(|it| (1..60).filter_map(|column| it.locate(1 + column % 3, column)))
                .collect(),
            Err(failure) => Vec::from_iter(failure.location),
        };
        for location in locations {
            prop_assert!(text.contains(&location.source));
            prop_assert!(location.column as usize <= location.source.chars().count() + 1);
        }
    }
}
