//! The built-in bundle.

use std::collections::BTreeSet;

use scapi_spec::{Catalog, Operation, Origin, ParameterLocation, list_files, load_files};
use serde_json::Value;

use crate::support::{in_crate, keys, parse, published, whole};

#[test]
fn is_valid_openapi_and_matches_its_manifest() {
    let loaded = load_files(&list_files(&[in_crate("bundle")]).unwrap().files, Origin::Builtin);
    assert_eq!(loaded.warnings, [""; 0]);
    for contract in &loaded.contracts {
        serde_json::from_value::<openapiv3::OpenAPI>(contract.document().clone()).unwrap();
    }
    let builtin = Catalog::builtin();
    assert_eq!((builtin.api_ids().len(), builtin.operations().len()), (61, 661));
    assert_eq!(Catalog::compile(loaded.contracts).operations(), builtin.operations());

    let mut apis = parse(&whole(&builtin).apis_json());
    for api in apis.as_array_mut().unwrap() {
        api.as_object_mut().unwrap().retain(|name, _| name != "authTypes" && name != "note");
    }
    assert_eq!(apis, parse(include_str!("../../bundle/manifest.json"))["schemas"]);
}

#[test]
fn has_no_custom_field_no_prose_and_no_dangling_reference() {
    fn check(document: &Value, value: &Value) {
        if let Some(reference) = value["$ref"].as_str() {
            assert!(document.pointer(&reference[1..]).is_some(), "{reference}");
        }
        assert_eq!(value["description"].as_str().unwrap_or_default(), "");
        assert!(!value.as_str().is_some_and(|text| text.starts_with("c_")), "{value}");
        let members = value.as_object().into_iter().flat_map(|members| members.values());
        members.chain(value.as_array().into_iter().flatten()).for_each(|inner| check(document, inner));
    }
    for contract in load_files(&list_files(&[in_crate("bundle")]).unwrap().files, Origin::Builtin).contracts {
        check(contract.document(), contract.document());
        assert!(!keys(contract.document()).iter().any(|key| key.starts_with("c_")));
    }
}

/// Without SLAS's headers, which the SDK doesn't name. The bundle has `refine` as the list that it is.
fn parameters(operation: &Operation) -> BTreeSet<(&str, bool, bool, bool)> {
    let all = operation.parameters.iter();
    all.filter(|one| !(operation.api == "shopper/auth/v1" && one.location == ParameterLocation::Header))
        .map(|one| {
            (
                &*one.name,
                one.location == ParameterLocation::Path,
                one.required,
                one.is_array || one.name == "refine",
            )
        })
        .collect()
}

fn security(shown: &Value) -> Vec<(&String, BTreeSet<&str>)> {
    let schemes = shown["security"].as_array().unwrap().iter().flat_map(|one| one.as_object().unwrap());
    schemes
        .map(|(name, scopes)| (name, scopes.as_array().unwrap().iter().filter_map(Value::as_str).collect()))
        .collect()
}

#[test]
fn agrees_with_the_published_contracts() {
    let Some(published) = published() else { return };
    let builtin = Catalog::builtin();
    let (our_view, their_view) = (whole(&builtin), whole(&published.catalog));
    let mut compared = 0;
    for theirs in published.catalog.operations() {
        let (id, ours) = (theirs.call_id(), builtin.route(&theirs.method, &theirs.path).unwrap().operation);
        assert_eq!((&ours.path, &ours.operation_id), (&theirs.path, &theirs.operation_id));
        assert_eq!((ours.body, ours.max_page_size), (theirs.body, theirs.max_page_size), "{id}");
        assert_eq!(ours.executable(), theirs.executable(), "{id}");

        // The SDK is a release newer, and has gained two optional parameters.
        let mut our_parameters = parameters(&ours);
        let their_parameters = parameters(&theirs);
        our_parameters.retain(|one| {
            their_parameters.contains(one) || !matches!(one, ("personalized" | "searchMode", _, false, _))
        });
        assert_eq!(our_parameters, their_parameters, "{id}");

        let [ours, theirs] = [&our_view, &their_view].map(|view| {
            let index = view.find(&theirs.path, &theirs.method).unwrap();
            parse(&view.operation_json(index).unwrap())
        });
        assert_eq!(security(&ours), security(&theirs), "{id}");
        assert_eq!(ours["auth"], theirs["auth"], "{id}");
        assert!(
            ours["responses"]
                .as_object()
                .unwrap()
                .keys()
                .all(|status| theirs["responses"].get(status).is_some()),
            "{id}"
        );
        compared += 1;
    }
    assert_eq!(compared, 464);
}
