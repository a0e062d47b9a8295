//! `docs/programs.md` tells the truth.

use super::FrontEnds;

const MANUAL: &str = include_str!("../../../docs/programs.md");

#[test]
fn every_example_gives_a_result() {
    let blocks = MANUAL.split("```").skip(1).step_by(2);
    let examples: Vec<_> =
        blocks.filter_map(|it| it.strip_prefix("js\n").or(it.strip_prefix("ts\n"))).collect();
    assert!(!examples.is_empty());
    let mut front_ends = FrontEnds::new();
    for example in examples {
        assert!(!front_ends.result(example).is_null(), "{example}");
    }
}

#[test]
fn every_code_that_it_names_exists() {
    let words = MANUAL.split(|it: char| !it.is_ascii_uppercase() && it != '_');
    for word in words.filter(|word| word.starts_with("SCAPI_")) {
        assert!(scapi_engine::Code::ALL.iter().any(|code| code.as_str() == word), "{word}");
    }
}
