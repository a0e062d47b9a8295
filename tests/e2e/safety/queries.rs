//! Whatever a query holds, it arrives as the values that were given and adds nothing.

use percent_encoding::percent_decode_str;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use scapi_spec::{Parameter, ParameterLocation};
use serde_json::{Value, json};

use super::seeded;
use crate::support::World;

const AWKWARD: &str = r"[a-c0-9&=#?%+,;|/:\[\] \r\n\x00é😀'C]{0,10}";

fn decode(text: &str) -> String {
    percent_decode_str(&text.replace('+', " ")).decode_utf8().unwrap().into_owned()
}

/// Each name, decoded, with its value as it was sent.
fn pairs(query: &str) -> Vec<(String, &str)> {
    assert!(query.bytes().all(|byte| byte.is_ascii_graphic() && !b"#;".contains(&byte)), "{query}");
    let pairs = query.split('&').map(|pair| pair.split_once('=').unwrap());
    pairs.map(|(name, value)| (decode(name), value)).collect()
}

fn encode(query: Value, parameters: &[Parameter]) -> String {
    scapi_engine::encode_query(query.as_object().unwrap(), parameters).unwrap()
}

fn declared(name: &str, allow_reserved: bool) -> Parameter {
    let (name, location) = (name.to_owned(), ParameterLocation::Query);
    Parameter { name, location, required: false, is_array: false, style: None, explode: true, allow_reserved }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn names_and_values_come_back(query in btree_map(AWKWARD, AWKWARD, 1..5), allow_reserved: bool) {
        let parameters: Vec<_> = query.keys().map(|name| declared(name, allow_reserved)).collect();
        let encoded = encode(json!(query), &parameters);
        let decoded: Vec<_> = pairs(&encoded).into_iter().map(|(name, value)| (name, decode(value))).collect();
        prop_assert_eq!(decoded, query.into_iter().collect::<Vec<_>>());
    }

    #[test]
    fn a_list_splits_into_its_items(list in vec(AWKWARD, 1..5)) {
        let encoded = encode(json!({ "expand": list }), &[]);
        let [(_, value)] = pairs(&encoded)[..] else { panic!("{encoded}") };
        prop_assert_eq!(value.split(',').map(decode).collect::<Vec<_>>(), list);
    }

    #[test]
    fn ids_survive_being_decoded_then_split_then_decoded(ids in vec(AWKWARD, 1..5)) {
        let encoded = encode(json!({ "ids": ids }), &[]);
        let [(_, value)] = pairs(&encoded)[..] else { panic!("{encoded}") };
        let again = |id: &str| percent_decode_str(id).decode_utf8().unwrap().into_owned();
        prop_assert_eq!(decode(value).split(',').map(again).collect::<Vec<_>>(), ids);
    }

    #[test]
    fn each_refinement_is_a_parameter_of_its_own(refinements in btree_map(AWKWARD, AWKWARD, 1..4)) {
        let listed: Vec<_> = refinements.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let encoded = encode(json!({ "refine": listed }), &[]);
        prop_assert_eq!(&encoded, &encode(json!({ "refine": refinements }), &[]));
        prop_assert_eq!(pairs(&encoded).into_iter().map(|(_, value)| decode(value)).collect::<Vec<_>>(), listed);
    }
}

#[test]
fn the_tenant_receives_the_words_that_a_program_searches_for() {
    let words = vec(AWKWARD, 100).new_tree(&mut TestRunner::new(seeded(1))).unwrap().current();
    let world = World::new();
    let code =
        r#"for (const q of input) await scapi.call("search/shopper-search/productSearch", {query: {q}})"#;
    world.execute_with(&["--input", &json!(words).to_string()], code);
    let requests = world.tenant.api_requests();
    assert!(requests.iter().all(|request| pairs(&request.query).len() == 2), "only `q` and `siteId`");
    assert_eq!(requests.iter().map(|request| request.query_value("q").unwrap()).collect::<Vec<_>>(), words);
}
