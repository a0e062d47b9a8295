//! Random writes across APIs, with kills and edits by others. After an apply and its undo, the store is what it
//! would be with those edits alone.

use fastrand::Rng;
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::{apply, plan, start_applying, undo, writes_received};
use crate::support::{World, eventually};

const CASES: u64 = 6;
const WRITES: usize = 40;

fn path(api: &str, rest: &str) -> String {
    format!("/{api}/v1/organizations/{{organizationId}}/{rest}")
}

/// A write that the service can take back whole. There are few resources, so that many are written twice.
fn random_write(random: &mut Rng) -> Value {
    let (sku, text, number) =
        (format!("SKU-0000{}", random.u8(1..=6)), format!("Text {}", random.u8(..3)), random.u8(1..4));
    let (product, site) =
        (path("product/products", &format!("products/{sku}")), json!({ "siteId": "RefArch" }));
    let price =
        |book: &str| path("product/price-books", &format!("price-books/{book}/price-book-entries/{sku}"));
    let entry = json!({ "productId": sku, "priceTables": [{ "tiers": [{ "type": "amount", "quantity": 1, "amount": { "value": f64::from(number) + 0.5 } }] }] });
    let notice = path(
        "custom-object/custom-objects",
        &format!("custom-objects/NewsletterSubscription/new{number}@example.com"),
    );
    let order = path("checkout/orders", &format!("orders/0000100{number}/payment-status"));
    let assignment = path("product/catalogs", &format!("catalogs/storefront/categories/sale/products/{sku}"));
    let campaign = path("pricing/campaigns", "campaigns/trail-days");
    let (method, path, query, body) = match random.u8(..14) {
        0 | 1 => ("PATCH", product, None, json!({ "brand": text })),
        2 => ("PATCH", product, None, json!({ "name": { "default": text, "de": text }, "c_tags": [text] })),
        3 => ("PATCH", product, None, json!({ "onlineFlag": { "default": random.bool() } })),
        4 => ("PATCH", price("usd-list-prices"), None, entry),
        5 | 6 => ("PUT", price("usd-sale-prices"), None, entry),
        7 => ("PUT", notice, None, json!({})),
        8 => ("DELETE", notice, None, Value::Null),
        9 => (
            "PUT",
            order,
            Some(site),
            json!({ "status": (["paid", "not_paid", "part_paid"][random.usize(..3)]) }),
        ),
        10 => ("PUT", assignment, None, json!({})),
        11 => ("PATCH", campaign, Some(site), json!({ "description": text, "coupons": ["WELCOME10"] })),
        12 => (
            "PATCH",
            path("pricing/promotions", "promotions/welcome-10"),
            Some(site),
            json!({ "enabled": random.bool() }),
        ),
        _ => (
            "PATCH",
            path("experience/experiences", "libraries/RefArch/content/about-us"),
            None,
            json!({ "id": "about-us", "name": { "default": text } }),
        ),
    };
    json!({ "method": method, "path": path, "query": query, "body": body })
}

/// Somebody else edits a field that no write touches, or one that some do.
fn edit_in_both(worlds: [&World; 2], random: &mut Rng, field: &str) {
    let (id, fields) =
        (format!("SKU-0000{}", random.u8(1..=6)), json!({ field: format!("Theirs {}", random.u32(..)) }));
    worlds.iter().for_each(|world| super::edit(world, &id, fields.clone()));
}

/// The places where two snapshots differ. An empty object counts as no value.
fn differences(place: String, first: &Value, second: &Value, found: &mut Vec<String>) {
    let names = |value: &Value| {
        value.as_object().into_iter().flat_map(|members| members.keys().cloned()).collect::<Vec<_>>()
    };
    if [first, second].iter().all(|value| value.is_object() || value.is_null()) {
        for name in
            [names(first), names(second)].concat().into_iter().collect::<std::collections::BTreeSet<_>>()
        {
            differences(format!("{place}/{name}"), &first[&name], &second[&name], found);
        }
    } else if first != second {
        found.push(format!("{place}: {first} and {second}"));
    }
}

#[test]
fn after_an_apply_and_its_undo_only_the_edits_of_others_remain() {
    for seed in 0..CASES {
        let (world, untouched, mut random) = (World::new(), World::new(), Rng::with_seed(seed));
        let writes: Value = (0..WRITES).map(|_| random_write(&mut random)).collect();
        let id = plan(&world, &format!("for (const write of {writes}) await scapi.request(write);"));
        edit_in_both([&world, &untouched], &mut random, "brand");

        let (moment, mut applying) = (random.usize(1..10), start_applying(&world, &id, &[]));
        eventually("it has written some", || writes_received(&world).len() >= moment);
        applying.signal(Signal::SIGKILL);
        applying.exit_status();
        eventually("the tenant is quiet", || world.tenant.in_flight() == 0);
        edit_in_both([&world, &untouched], &mut random, "c_note");

        let applied = apply(&world, &id, &[]).json();
        assert_eq!(
            [&applied["summary"]["failed"], &applied["summary"]["unknown"]],
            [0, 0],
            "seed {seed}: {applied}"
        );
        assert!(world.tenant.snapshot() != untouched.tenant.snapshot());
        edit_in_both([&world, &untouched], &mut random, "brand");

        let undone = undo(&world, &applied, &[]).json();
        let exceptions = undone["exceptions"].as_array().unwrap_or_else(|| panic!("seed {seed}: {undone}"));
        let is_their_brand =
            |exception: &Value| exception["reason"].as_str().unwrap().contains("somebody else changed brand");
        assert!(
            exceptions.iter().all(is_their_brand) && undone["notRestored"] == json!([]),
            "seed {seed}: {undone}"
        );
        let mut found = Vec::new();
        differences(String::new(), &world.tenant.snapshot(), &untouched.tenant.snapshot(), &mut found);
        assert!(found.is_empty(), "seed {seed}: {found:#?}");
    }
}
