//! `--demo` and `demo`.

use serde_json::json;

use crate::support::World;

#[test]
fn ordinary_store_tasks_work_through_the_built_in_contracts() {
    let expected = json!({
        "changePrice": 99.5,
        "restock": 40,
        "editContent": "Spring",
        "confirmSubscription": true,
        "changePreference": 100,
        "addToGroup": 2,
        "listSizes": "S,M,L",
        "launchPromotion": 2,
        "addCouponCodes": 5,
        "putOnSale": "jackets,sale",
        "markShipped": "shipped",
        "correctAddress": "Moab",
    });
    assert_eq!(World::new().result(include_str!("store-tasks.js")), expected);
}
