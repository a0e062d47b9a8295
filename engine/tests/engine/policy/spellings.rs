//! No spelling of a path gets past a restriction or into an exception.

use Action::{Allow, Block, Confirm};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn seeded() -> Config {
    Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// One character as it is, in the other case, or escaped once or twice.
fn spell(character: char) -> impl Strategy<Value = String> {
    let code = u32::from(character);
    prop_oneof![
        12 => Just(character.to_string()),
        1 => Just(character.to_ascii_uppercase().to_string()),
        1 => Just(format!("%{code:02x}")),
        1 => Just(format!("%{:02X}", u32::from(character.to_ascii_uppercase()))),
        1 => Just(format!("%25{code:02X}")),
    ]
}

/// A path that some server or proxy could read as `tail`.
fn respelled(tail: &'static str) -> impl Strategy<Value = String> {
    let separators =
        ["//", "/./", "/x/../", "/%2e/", "/x/%2E%2E/", "/x/%252e%252e/", "/x/..;/", "%2F", "%252f", "%5C"];
    let parameter = prop::sample::select(vec![";", ";v=1", "%3Bv", "%253B"]);
    let segments: Vec<_> = tail
        .split('/')
        .map(|segment| {
            let separator = prop_oneof![3 => Just("/"), 1 => prop::sample::select(separators.to_vec())];
            let letters: Vec<_> = segment.chars().map(spell).collect();
            (separator, letters, prop_oneof![6 => Just(""), 1 => parameter.clone()]).prop_map(
                |(separator, letters, parameter)| format!("{separator}{}{parameter}", letters.concat()),
            )
        })
        .collect();
    (segments, prop_oneof![4 => Just(""), 1 => Just("/"), 1 => Just("/.")])
        .prop_map(|(segments, end)| format!("{PRODUCTS}{}{end}", segments.concat()))
}

fn action(policy: &Policy, method: &str, sent: &str) -> Action {
    policy.judge(&request(method, sent)).action
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_restriction_holds_for_every_spelling(sent in respelled("products/gold-1")) {
        let whole = format!("{PRODUCTS}/products/gold-1");
        for glob in ["**/products/gold-1", "**/products/gold-?", "**/{skus,products}/g*1", &whole, "!**/products/test-*"] {
            for restriction in [Block, Confirm] {
                prop_assert_eq!(action(&policy(Level::None, &[(restriction, path(glob))]), "PUT", &sent), restriction);
            }
        }
    }

    #[test]
    fn so_does_one_on_a_job(sent in respelled("jobs/wipe-all/executions")) {
        prop_assert_eq!(action(&policy(Level::None, &[(Block, job("wipe-*"))]), "POST", &sent), Block);
        prop_assert_eq!(action(&policy(Level::ReadOnly, &[(Allow, job("!wipe-*"))]), "POST", &sent), Block);
    }

    #[test]
    fn so_does_no_update(sent in respelled("caches/restart")) {
        prop_assert_eq!(action(&policy(Level::NoUpdate, &[]), "POST", &sent), Block);
    }

    #[test]
    fn an_exception_takes_only_the_canonical_spelling(sent in respelled("products/test-1")) {
        let canonical = sent == format!("{PRODUCTS}/products/test-1");
        let policy = policy(Level::ReadOnly, &[(Allow, path("**/products/test-1"))]);
        prop_assert_eq!(action(&policy, "PUT", &sent) == Allow, canonical);
    }

    #[test]
    fn no_detour_through_an_exception_reaches_another_resource(sent in respelled("products/test-1/../gold-1")) {
        for glob in ["**/products/test-*", "**/products/test-*/**", "!**/products/gold-*"] {
            prop_assert_eq!(action(&policy(Level::ReadOnly, &[(Allow, path(glob))]), "PUT", &sent), Block);
        }
    }

    #[test]
    fn only_the_canonical_spelling_is_a_search(sent in respelled("product-search")) {
        let canonical = sent == format!("{PRODUCTS}/product-search");
        prop_assert_eq!(action(&Policy::default().read_only(true), "POST", &sent) == Allow, canonical);
        prop_assert_eq!(action(&policy(Level::None, &[(Block, searches(true))]), "POST", &sent), Block);
    }

    #[test]
    fn any_glob_is_refused_or_judges_without_panic(
        glob in r"([ab/*?!\[\]{},\\%é-]|%2[aAF5]|%5[bc]|%c3){1,10}",
        sent in r"(/[ab%;.é2F\\]{0,6}){1,4}",
    ) {
        if Rule::new(Block, path(&glob), "").is_ok() {
            // Whatever an `allow` certainly matches, a `block` possibly matches.
            let allowed = action(&policy(Level::ReadOnly, &[(Allow, path(&glob))]), "PUT", &sent) == Allow;
            let blocking = policy(Level::None, &[(Block, path(&glob))]);
            blocking.warnings(&[request("PUT", "/a/{id}")]);
            prop_assert!(action(&blocking, "PUT", &sent) == Block || !allowed);
        }
    }
}
