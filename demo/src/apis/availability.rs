//! Omnichannel Inventory: the stock of each SKU at each location.

use serde_json::{Value, json};

use crate::call::Call;
use crate::json::{fields, items, merge, number, text};
use crate::reply::{Answer, Reply};
use crate::resource::Resource;
use crate::route::{Api, special};
use crate::seed::{LOCATION_GROUP, LOCATION_RECORDS, LOCATIONS};

const MAX_RECORDS: usize = 100;

#[rustfmt::skip]
pub const API: Api = Api {
    id: "inventory/availability/v1",
    description: "Omnichannel Inventory's stock, by SKU and location. It takes the tenant group's id.",
    scopes: "sfcc.inventory.availability.rw sfcc_inventory_availability_rw",
    operations: &[
        special("skuAvailabilityByLocationAndOrGroup", "POST /availability-records/actions/get-availability",
            read).scopes("sfcc.inventory.availability sfcc_inventory_availability").only_reads(),
        special("batchInventoryUpdate", "POST /availability-records/actions/batch-update", write_batch),
        special("batchInventoryPatch", "PATCH /availability-records/actions/batch-update", write_batch),
        special("replaceSkuLocation",
            "PUT /locations/{locationId}/availability-records/skus/{sku}/{requestId}", write_one),
        special("updateSkuLocation",
            "PATCH /locations/{locationId}/availability-records/skus/{sku}/{requestId}", write_one),
        special("deleteLocationSku",
            "DELETE /locations/{locationId}/availability-records/skus/{sku}/{requestId}",
            |call| Resource::of(call, &LOCATION_RECORDS)?.delete(call)),
    ],
};

/// Why a record was not written.
struct Rejection {
    code: &'static str,
    message: &'static str,
}

/// This API's errors have no `detail`, unlike the others'.
fn bad_request(code: &str, message: &str) -> Reply {
    Reply::json(400, &json!({"errorCode": code, "message": message, "type": "BadRequest"}))
}

fn read(call: &mut Call) -> Answer {
    let body = call.body()?;
    let names = |list: &str| items(&body[list]).iter().map(|name| text(name).to_owned()).collect::<Vec<_>>();
    let all_locations = call.store.table(&LOCATIONS, "").ids();
    let (skus, locations, groups) = match body["sku"].as_str() {
        // One SKU alone covers the locations outside every group, and there are none.
        Some(sku) if body["group"] == LOCATION_GROUP => (vec![sku.into()], all_locations.clone(), Vec::new()),
        Some(sku) => (vec![sku.into()], Vec::new(), Vec::new()),
        None => (names("skus"), names("locations"), names("groups")),
    };
    if skus.is_empty() || skus.len() * (locations.len() + groups.len()) > MAX_RECORDS {
        return Err(bad_request(
            "InvalidRequest",
            "Give 'sku' or 'skus', for 100 pairs of SKU and place at most.",
        ));
    }
    if locations.iter().any(|id| !all_locations.contains(id)) || groups.iter().any(|id| id != LOCATION_GROUP)
    {
        let known =
            format!("The locations are {}, in the group {LOCATION_GROUP}.", all_locations.join(" and "));
        return Err(bad_request("InvalidLocation", &known));
    }
    let mut place = |id: &String, members: &[String]| {
        let records: Vec<_> = skus.iter().map(|sku| total(call, sku, members)).collect();
        json!({"id": id, "records": records})
    };
    let locations: Vec<_> = locations.iter().map(|id| place(id, std::slice::from_ref(id))).collect();
    let groups: Vec<_> = groups.iter().map(|id| place(id, &all_locations)).collect();
    Reply::ok(&json!({"locations": locations, "groups": groups}))
}

/// A SKU's stock over some locations. An unknown SKU gives zeros.
fn total(call: &mut Call, sku: &str, locations: &[String]) -> Value {
    let records: Vec<_> =
        locations.iter().filter_map(|id| call.store.table(&LOCATION_RECORDS, id).get(sku)).collect();
    let sum = |field: &str| records.iter().filter_map(|record| record[field].as_f64()).sum::<f64>();
    let futures: Vec<_> = records.iter().flat_map(|record| items(&record["futures"])).collect();
    let to_fulfil = (sum("onHand") - sum("safetyStockCount")).max(0.0);
    let incoming: f64 = futures.iter().filter_map(|future| future["quantity"].as_f64()).sum();
    let mut total = json!({
        "sku": sku,
        "exists": !records.is_empty(),
        "onHand": number(sum("onHand")),
        "safetyStockCount": number(sum("safetyStockCount")),
        "reserved": 0,
        "atf": number(to_fulfil),
        "ato": number(to_fulfil + incoming),
        "futures": futures,
    });
    if let Some(date) = records.iter().map(|record| text(&record["effectiveDate"])).max() {
        total["effectiveDate"] = date.into();
    }
    total
}

/// Answers 204 if every record was written, and otherwise 200 with those that were not.
fn write_batch(call: &mut Call) -> Answer {
    let body = call.body()?;
    let records = items(&body["records"]);
    let is_named = |record: &Value| ["id", "location", "sku"].iter().all(|name| record[name].is_string());
    if !(1..=MAX_RECORDS).contains(&records.len()) || !records.iter().all(is_named) {
        return Err(bad_request(
            "InvalidRequest",
            "Give 1 to 100 'records', each with 'id', 'location' and 'sku'.",
        ));
    }
    let mut errors = Vec::new();
    for record in records {
        let resource = Resource::new(&LOCATION_RECORDS, text(&record["location"]), text(&record["sku"]));
        if let Err(Rejection { code, message }) = write(call, &resource, text(&record["id"]), record) {
            let details = json!({"id": record["id"], "locationId": record["location"], "sku": record["sku"]});
            errors.push(json!({"errorCode": code, "message": message, "details": details}));
        }
    }
    if errors.is_empty() { Ok(Reply::empty(204)) } else { Reply::ok(&json!({"errors": errors})) }
}

fn write_one(call: &mut Call) -> Answer {
    let (resource, key) = (Resource::new(&LOCATION_RECORDS, call.param(0), call.param(1)), call.param(2));
    let body = call.object()?.into();
    write(call, &resource, &key, &body)
        .map_err(|rejection| bad_request(rejection.code, rejection.message))?;
    Ok(Reply::empty(204))
}

/// Writes a record, unless this key was used for its SKU before. Only a PUT resets what it leaves out.
fn write(call: &mut Call, record: &Resource, key: &str, given: &Value) -> Result<(), Rejection> {
    if call.store.table(&LOCATIONS, "").get(&record.owner).is_none() {
        return Err(Rejection { code: "InvalidLocation", message: "There is no such location." });
    }
    let is_quantity = |value: &Value| value.is_null() || value.as_f64() >= Some(0.0);
    if !is_quantity(&given["onHand"]) || !is_quantity(&given["safetyStockCount"]) {
        return Err(Rejection { code: "InvalidQuantity", message: "A quantity must be a number from 0." });
    }
    if !call.store.used_keys.insert((key.into(), record.id.clone())) {
        return Ok(());
    }
    let mut document = match record.find(call).filter(|_| call.request.method != "PUT") {
        Some(before) => Value::clone(&before),
        None => json!({"onHand": 0, "safetyStockCount": 0, "futures": []}),
    };
    let mut changes = fields(json!({
        "onHand": given["onHand"],
        "safetyStockCount": given["safetyStockCount"],
        "futures": given["futureStock"],
        "effectiveDate": given["effectiveDate"].as_str().map_or_else(|| call.time(), String::from),
    }));
    changes.retain(|_, value| !value.is_null());
    merge(&mut document, changes);
    record.save(call, document);
    Ok(())
}
