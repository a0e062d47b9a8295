//! The compiled form: merging, storing and surviving damage.

use std::sync::Arc;

use scapi_spec::{Catalog, Contract, Filter, ImageError, Origin, declarations};
use serde_json::json;

use crate::support::{document, parse, whole};

#[test]
fn the_higher_origin_wins_a_merge_in_any_order() {
    let catalogs = [Origin::Synced, Origin::Live, Origin::Local].map(|origin| {
        let document = document(json!({"/x": {"get": {"operationId": origin.as_str()}}}), json!({}));
        (origin, Catalog::compile(vec![Contract::new("cdn/zones/v1", document, origin, None).unwrap()]))
    });
    let builtin = Catalog::builtin();
    let mut all = vec![&builtin];
    for (origin, catalog) in &catalogs {
        all.push(catalog);
        for _ in 0..2 {
            all.reverse();
            let merged = Catalog::merge(&all);
            assert_eq!(merged.api_ids(), builtin.api_ids());
            assert_eq!(merged.origin_of("cdn/zones/v1"), Some(*origin));
            assert_eq!(merged.origin_of("checkout/orders/v1"), Some(Origin::Builtin));
            assert!(merged.operation(origin.as_str()).is_ok() && merged.operation("cachePurge").is_err());

            let view = whole(&merged);
            assert_eq!(parse(&view.apis_json())[0]["origin"], origin.as_str());
            let head = parse(&view.heads_json().nth(9).unwrap());
            assert_eq!(view.find(head[0].as_str().unwrap(), head[1].as_str().unwrap()), Some(9));
            assert_eq!(view.search("list orders", 1)[0].api, "checkout/orders/v1");
        }
    }
    assert!(Catalog::merge(&[&builtin, &builtin]).image() == builtin.image());
    assert_eq!(whole(&Catalog::merge(&[])).heads_json().count(), 0);
}

#[test]
fn a_stored_image_is_read_back_or_refused() {
    let builtin = Catalog::builtin();
    let (image, read) = (builtin.image(), |bytes: &[u8]| Catalog::from_image(Arc::new(bytes.to_vec())));
    assert_eq!(read(image).unwrap().operations(), builtin.operations());
    for length in [0, 5, 12, 20, image.len() / 2, image.len() - 1] {
        assert_eq!(read(&image[..length]).unwrap_err(), ImageError::Damaged);
    }
    assert_eq!(
        read(&[&image[..8], &[99, 0, 0, 0], &image[12..]].concat()).unwrap_err(),
        ImageError::Version(99)
    );
}

#[test]
fn damage_never_causes_a_panic() {
    let contract =
        Contract::parse(include_str!("../../bundle/scapi/dx/scripts/v1.json"), "scripts", Origin::Local);
    let catalog = Catalog::compile(vec![contract.unwrap()]);
    let (update, mut random, mut changed) =
        (catalog.operation("updateCodeVersion").unwrap(), fastrand::Rng::with_seed(1), 0);
    for _ in 0..400 {
        let mut image = catalog.image().to_vec();
        for _ in 0..random.usize(1..30) {
            // Half of the damage falls on the tables at the front.
            let end = if random.bool() { 1500 } else { image.len() };
            image[random.usize(60..end)] = [0, 1, 255, b'{', random.u8(..)][random.usize(..5)];
        }
        let Ok(damaged) = Catalog::from_image(Arc::new(image)) else { continue };
        changed += usize::from(damaged.operations() != catalog.operations());
        let _ = (
            damaged.route("PATCH", &update.path),
            damaged.route("GET", "/dx/scripts/v1/x"),
            damaged.operation("get"),
        );
        let _ = (damaged.unknown_body_fields(&update, &json!({"a": 1})), declarations(&damaged));
        for auth_type in [None, Some("admin".into())] {
            let Ok(view) =
                Catalog::merge(&[&damaged, &damaged]).view(Filter { auth_type, ..Filter::default() })
            else {
                continue;
            };
            let _ = (view.apis_json(), view.heads_json().count(), view.search("activate code versoin", 5));
            let _ = view
                .resolve_json(r##"{"$ref":"#/components/schemas/CodeVersion/properties"}"##, "dx/scripts/v1");
            (0..6).for_each(|index| drop(view.operation_json(index)));
        }
    }
    assert!(changed > 50, "only {changed} images were damaged enough to notice");
}
