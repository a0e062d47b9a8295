//! Globs mean what they mean to minimatch, or are refused.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::*;

/// `minimatch.mjs` records this: for each glob, a `1` or a `0` for each path.
#[derive(Deserialize)]
struct Recorded {
    paths: Vec<String>,
    globs: BTreeMap<String, String>,
}

fn matches(action: Action, glob: &str, sent: &str) -> bool {
    let level = if action == Action::Allow { Level::ReadOnly } else { Level::None };
    policy(level, &[(action, path(glob))]).judge(&request("PUT", sent)).action == action
}

#[test]
fn globs_agree_with_minimatch() {
    let Recorded { paths, globs } = serde_json::from_str(include_str!("minimatch.json")).unwrap();
    for (glob, answers) in &globs {
        assert_eq!(answers.len(), paths.len());
        for (path, answer) in paths.iter().zip(answers.chars()) {
            // Case is in doubt, and doubt counts against the request.
            let certain = *glob == glob.to_lowercase() && *path == path.to_lowercase();
            let (expected, negated) = (answer == '1', glob.starts_with('!'));
            let (blocks, allows) = (matches(Action::Block, glob, path), matches(Action::Allow, glob, path));
            assert!(blocks == expected || (negated && !certain && blocks), "block {glob} on {path}");
            assert!(allows == expected || (!certain && !allows), "allow {glob} on {path}");
        }
    }
}

#[test]
fn a_glob_names_an_id_as_typed_or_as_sent() {
    let ids = [
        ("Flour,1KG", "Flour%252C1KG"),
        ("Flour%252C1KG", "Flour%252C1KG"),
        ("summer sale*", "summer%20sale%202026"),
        ("café", "caf%C3%A9"),
        ("caf?", "caf%C3%A9"),
        ("caf[!e]", "caf%C3%A9"),
        ("é*", "%C3%A9t%C3%A9"),
        ("100%", "100%2525"),
    ];
    for (glob, id) in ids {
        for action in [Action::Allow, Action::Block] {
            assert!(matches(action, &format!("/a/{glob}"), &format!("/a/{id}")), "{action:?} {glob}");
        }
    }
    assert!(!matches(Action::Block, "/a/%2A", "/a/b"));
    assert!(matches(Action::Block, "/a/*", "/a/b%2Fc") && !matches(Action::Allow, "/a/*", "/a/b%2Fc"));
}

#[test]
fn what_is_not_supported_is_refused_at_load() {
    let (long, explosive) = ("a".repeat(2049), "{a,b}".repeat(9));
    let globs =
        ["@(a|b)", "!(a)", "a/+(b)", "[[:alpha:]]", "#a", "", "!", "{productId}", "{1..3}", "{a,b", "a}"];
    for glob in globs.into_iter().chain(["[a", "[z-a]", "[é]", "é?", r"[\]]", &long, &explosive]) {
        assert_eq!(Rule::new(Action::Block, path(glob), "").unwrap_err().key, "path", "{glob}");
    }
}

#[test]
fn many_wildcards_do_not_backtrack() {
    let glob = format!("{}{}b", "**/a/".repeat(100), "*a".repeat(100));
    assert!(!matches(Action::Block, &glob, &format!("{}/{}", "/a".repeat(500), "a".repeat(2000))));
}
