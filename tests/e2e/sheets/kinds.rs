//! What is particular to each of the other kinds.

use serde_json::{Value, json};

use super::{PRODUCTS, apply, edit, export, import, read, review, write, writes};
use crate::support::{World, assert_fails};

fn stock_record(sku: &str) -> String {
    format!(
        "/product/inventory-lists/v1/organizations/{{organizationId}}/inventory-lists/outdoor-stock/product-inventory-records/{sku}"
    )
}

#[test]
fn a_sheet_that_somebody_made_gets_its_attributes_types_from_the_tenant() {
    let world = World::new();
    world.write("a.csv", "Spring\n\nProduct ID;NAME (de-de);Online;c_number;c_tags;c_size\nSKU-00001;Jacke;no;1,5;\"[\"\"a\"\"]\";42\n");
    let body = json!({"id": "SKU-00001", "name": {"de-DE": "Jacke"}, "onlineFlag": {"default": false}, "c_number": 1.5, "c_tags": ["a"], "c_size": "42"});
    assert_eq!(writes(&import(&world, "products a.csv")), [json!(["PATCH", "SKU-00001", body])]);
    world.write("a.csv", "SKU,c_colour\nSKU-00001,red\n");
    assert_fails(
        &import(&world, "products a.csv"),
        "SCAPI_USAGE_INVALID",
        &["no product attribute \"c_colour\""],
    );
}

#[test]
fn a_stock_count_sets_allocations_and_restocks_nothing_else() {
    let world = World::new();
    world.tenant.admin_request("DELETE", &stock_record("SKU-00002"), None);
    world.write("b.csv", "SKU,Counted,Last allocation,Never runs out\nSKU-00002,,40,false\n");
    assert_fails(
        &import(&world, "stock b.csv --list outdoor-stock"),
        "SCAPI_TABLE_INVALID",
        &["no record in this list"],
    );
    export(&world, "stock --list outdoor-stock -o a.csv");
    assert!(world.tenant.sell("SKU-00003", 2));
    edit(
        &world,
        "a.csv",
        "row('SKU-00001').Counted = 0; row('SKU-00002').Counted = 7; row('SKU-00003')['Never runs out'] = 'yes'",
    );
    apply(&world, &import(&world, "a.csv"), json!({"applied": 3}));
    assert_eq!(
        ["SKU-00001", "SKU-00002"].map(|sku| read(&world, &stock_record(sku))["stockLevel"].take()),
        [0, 7]
    );
    let sold = read(&world, &stock_record("SKU-00003"));
    assert_eq!((&sold["inventoryTurnover"], &sold["perpetualFlag"]), (&json!(2), &json!(true)));

    edit(&world, "a.csv", "rows[0]['Left after sales'] = 1; rows[1].Counted = null");
    assert_fails(
        &import(&world, "a.csv"),
        "SCAPI_TABLE_INVALID",
        &["row 2", "only there to be read", "row 3"],
    );
    world.write("b.csv", format!("SKU,Counted\nSKU-00003,{}\n", sold["allocation"]["amount"]));
    let again = import(&world, "stock b.csv --list outdoor-stock");
    assert!(writes(&again).len() == 1 && review(&world, &again).contains("units were sold since"), "{again}");
}

#[test]
fn a_count_that_equals_the_last_allocation_is_sent_from_an_export_too() {
    let world = World::new();
    assert!(world.tenant.sell("SKU-00003", 2));
    export(&world, "stock --list outdoor-stock -o a.csv");
    assert_eq!(writes(&import(&world, "a.csv")), [] as [Value; 0]);
    let count = edit(
        &world,
        "a.csv",
        "return Number(row('SKU-00003').Counted = row('SKU-00003')['Last allocation'])",
    );
    apply(&world, &import(&world, "a.csv"), json!({"applied": 1}));
    assert_eq!(read(&world, &stock_record("SKU-00003"))["stockLevel"], count);
}

#[test]
fn a_product_moves_joins_and_leaves_categories() {
    let world = World::new();
    export(&world, "categories --category root -o a.csv");
    edit(
        &world,
        "a.csv",
        "row('SKU-00001').Category = 'tents';
         rows.push({...row('SKU-00002'), Category: 'sale'});
         delete row('SKU-00003').Category;
         rows = rows.filter((row) => row.SKU !== 'SKU-00004');",
    );
    let categories = |number: u8| -> Vec<Value> {
        let product = read(&world, &format!("{PRODUCTS}/SKU-{number:05}"));
        product["assignedCategories"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|place| place["categoryId"].clone())
            .collect()
    };
    let before = [2, 3, 4].map(|number| categories(number).len());
    let planned = import(&world, "a.csv");
    assert!(writes(&planned).iter().all(|write| write[2].get("position").is_none()), "{planned}");
    apply(&world, &planned, json!({"applied": 4}));
    assert_eq!(categories(1), ["tents"]);
    assert_eq!([2, 3, 4].map(|number| categories(number).len()), [before[0] + 1, before[1] - 1, before[2]]);
    edit(&world, "a.csv", "row('SKU-00005').Category = 'tenst'");
    assert_fails(&import(&world, "a.csv"), "SCAPI_TABLE_INVALID", &["no category \"tenst\""]);
}

#[test]
fn a_campaigns_dates_are_on_the_shops_clocks() {
    let world = World::new();
    let path = "/pricing/campaigns/v1/organizations/{organizationId}/campaigns/members?siteId=RefArch";
    export(&world, "campaigns --time-zone Asia/Tokyo -o a.csv");
    write(&world, "PATCH", path, json!({"description": "Theirs"}));
    edit(
        &world,
        "a.csv",
        "Object.assign(row('members'), {Enabled: 'FALSE', 'End (Asia/Tokyo)': '2099-01-31'})",
    );
    apply(&world, &import(&world, "a.csv"), json!({"applied": 1}));
    let campaign = read(&world, path);
    assert_eq!(
        json!([campaign["enabled"], campaign["endDate"], campaign["description"]]),
        json!([false, "2099-01-31T15:00:00.000Z", "Theirs"])
    );
}

#[test]
fn coupon_codes_are_added_in_batches_and_removed_by_emptying_them() {
    let world = World::new();
    export(&world, "coupon-codes -o a.csv");
    edit(
        &world,
        "a.csv",
        "delete rows[0].Code; for (let n = 0; n < 1000; n++) rows.push({Coupon: 'THANKYOU', Code: `NEW-${n}`})",
    );
    apply(&world, &import(&world, "a.csv"), json!({"applied": 3}));
    let coupon =
        read(&world, "/pricing/coupons/v1/organizations/{organizationId}/coupons/THANKYOU?siteId=RefArch");
    assert_eq!(coupon["totalCodesCount"], 1002);
    world.write("b.csv", "Code\nONE\n");
    assert_eq!(
        writes(&import(&world, "coupon-codes b.csv --coupon THANKYOU"))[0][2],
        json!({"codes": ["ONE"]})
    );
    assert_fails(
        &import(&world, "coupon-codes b.csv --coupon WELCOME10"),
        "SCAPI_TABLE_INVALID",
        &["with a list of codes"],
    );
}

#[test]
fn a_sites_custom_objects_are_changed_and_created() {
    let world = World::new();
    export(&world, "custom-objects --object-type StoreNotice -o a.csv");
    edit(
        &world,
        "a.csv",
        "rows[0].c_enabled = 'yes'; rows.push({Key: 'closed', c_text: 'Closed today', c_enabled: 'no'})",
    );
    apply(&world, &import(&world, "a.csv"), json!({"applied": 2}));
    let notices = "/custom-object/custom-objects/v1/organizations/{organizationId}/sites/RefArch/custom-objects/StoreNotice";
    assert_eq!(
        ["shipping-delay", "closed"].map(|key| read(&world, &format!("{notices}/{key}"))["c_enabled"].take()),
        [true, false]
    );
}

#[test]
fn a_month_of_orders_is_the_shops_month() {
    let world = World::new();
    let all = world.result("(await Array.fromAsync(scapi.paginate('checkout/orders/getOrders'))).map((order) => [order.orderNo, order.creationDate])");
    let local = |order: &Value| {
        order[1].as_str().unwrap().parse::<jiff::Timestamp>().unwrap().in_tz("Pacific/Auckland").unwrap()
    };
    let all = all.as_array().unwrap();
    let month = local(&all[all.len() / 2]).strftime("%Y-%m").to_string();
    let mut wanted: Vec<_> = all
        .iter()
        .map(|order| format!("{} {}", local(order).strftime("%Y-%m-%d %H:%M:%S"), order[0].as_str().unwrap()))
        .collect();
    wanted.retain(|order| order.starts_with(&month));
    wanted.sort();
    export(&world, &format!("orders --month {month} --time-zone Pacific/Auckland -o a.csv"));
    assert_eq!(
        edit(
            &world,
            "a.csv",
            "return rows.map((row) => `${row['Placed (Pacific/Auckland)']} ${row.Order}`).sort()"
        ),
        json!(wanted)
    );
    assert_fails(
        &world.run(&["export", "orders", "-o", "a.csv", "--json"]).json(),
        "SCAPI_USAGE_INVALID",
        &["--time-zone"],
    );
}
