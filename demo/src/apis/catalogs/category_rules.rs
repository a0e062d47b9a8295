//! The rules that fill a category, the products that they pass over, and their runs.

use serde_json::{Map, Value, json};

use super::assignments::ASSIGNMENT;
use crate::call::Call;
use crate::json::{items, text};
use crate::paging::{USUAL_LIMIT, Window, unpaged};
use crate::reply::{Answer, Reply};
use crate::resource::Resource;
use crate::seed::{CATEGORIES, CATEGORY_ASSIGNMENTS, CATEGORY_RULES, EXCLUDED_PRODUCTS, PRODUCTS};
use crate::store::{Document, Kind, Table};

/// The last run of each category, owned by its catalog: `{result, pollsLeft}`.
const RUNS: Kind = Kind { name: "rules-run", ..Kind::DEFAULT };

/// The table of this kind that the path's category owns.
fn table<'a>(call: &'a mut Call, kind: &'static Kind) -> Answer<&'a mut Table> {
    let category = Resource::existing(call, &CATEGORIES)?;
    Ok(call.store.table(kind, &category.path()))
}

/// The body's `data`, in which each item must have this id.
fn given_items(call: &Call, id_field: &str) -> Answer<Vec<Value>> {
    match call.body()?.get("data") {
        Some(Value::Array(all)) if all.iter().all(|item| item[id_field].is_string()) => Ok(all.clone()),
        _ => Err(Reply::bad_request(&format!(
            "The body needs 'data', a list in which each item has '{id_field}'."
        ))),
    }
}

pub fn exclusions(call: &mut Call) -> Answer {
    unpaged(&table(call, &EXCLUDED_PRODUCTS)?.all().collect::<Vec<_>>())
}

pub fn exclude(call: &mut Call) -> Answer {
    let given = given_items(call, "productId")?;
    let ids: Vec<_> = given.iter().map(|item| text(&item["productId"])).collect();
    ids.iter().try_for_each(|id| Resource::new(&PRODUCTS, "", *id).read(call).map(drop))?;
    let excluded = table(call, &EXCLUDED_PRODUCTS)?;
    ids.iter().for_each(|id| excluded.put(id, json!({"productId": id})));
    exclusions(call)
}

pub fn stop_excluding(call: &mut Call) -> Answer {
    let (given, excluded) = (given_items(call, "productId")?, table(call, &EXCLUDED_PRODUCTS)?);
    for item in given {
        excluded.remove(text(&item["productId"]));
    }
    Ok(Reply::empty(204))
}

pub fn list(call: &mut Call) -> Answer {
    unpaged(&table(call, &CATEGORY_RULES)?.all().collect::<Vec<_>>())
}

/// Drops every rule that the category had.
pub fn replace(call: &mut Call) -> Answer {
    let (given, rules) = (given_items(call, "id")?, table(call, &CATEGORY_RULES)?);
    rules.clear();
    given.iter().for_each(|rule| rules.put(text(&rule["id"]), rule.clone()));
    list(call)
}

pub fn delete(call: &mut Call) -> Answer {
    table(call, &CATEGORY_RULES)?.clear();
    Ok(Reply::empty(204))
}

/// Whether a product meets every condition of some rule that includes, and of none that excludes.
fn is_taken(product: &Value, rules: &[Document]) -> bool {
    let met = rules.iter().filter(|rule| {
        rule["enabled"] == true && items(&rule["conditions"]).iter().all(|it| meets(product, it))
    });
    let excludes: Vec<_> = met.map(|rule| rule["exclusion"] == true).collect();
    !excludes.is_empty() && !excludes.contains(&true)
}

fn meets(product: &Value, condition: &Value) -> bool {
    let stored = &product[text(&condition["attributeKey"])];
    let stored = stored.get("default").unwrap_or(stored);
    let value = stored.as_str().map_or_else(|| stored.to_string(), String::from);
    let mut given = items(&condition["attributeValue"]).iter().map(text);
    match text(&condition["operator"]) {
        "is_defined" => !stored.is_null(),
        "is_not_defined" => stored.is_null(),
        "equals" | "is_one_of" => given.any(|it| it == value),
        "not_equals" | "not_one_of" => given.all(|it| it != value),
        "starts_with" => given.any(|it| value.starts_with(it)),
        "contains" => given.any(|it| value.contains(it)),
        "greater_than" => {
            given.any(|it| stored.as_f64().zip(it.parse::<f64>().ok()).is_some_and(|(a, b)| a > b))
        }
        "less_than" => {
            given.any(|it| stored.as_f64().zip(it.parse::<f64>().ok()).is_some_and(|(a, b)| a < b))
        }
        _ => false,
    }
}

/// Evaluates the rules, and unless it is a preview assigns what they take. It unassigns nothing.
pub fn run(call: &mut Call) -> Answer {
    let category = Resource::existing(call, &CATEGORIES)?;
    let missing = || Reply::bad_request("The body needs 'evaluation': true to preview, false to assign.");
    let evaluation = call.body()?["evaluation"].as_bool().ok_or_else(missing)?;
    let rules: Vec<_> = table(call, &CATEGORY_RULES)?.all().collect();
    let excluded = table(call, &EXCLUDED_PRODUCTS)?.ids();
    let taken = call.store.table(&PRODUCTS, "").all().filter(|product| is_taken(product, &rules));
    let ids: Vec<_> =
        taken.map(|it| text(&it["id"]).to_owned()).filter(|id| excluded.binary_search(id).is_err()).collect();
    let mut assigned = 0;
    for id in ids.iter().filter(|_| !evaluation) {
        let assignment = Resource::new(&CATEGORY_ASSIGNMENTS, category.path(), id);
        if assignment.find(call).is_none() {
            ASSIGNMENT.put(call, &assignment, Map::new())?;
            assigned += 1;
        }
    }
    let result = json!({
        "type": if evaluation { "evaluation" } else { "execution" },
        "jobStatus": "success",
        "lastRunDate": call.time(),
        "matchedCount": ids.len(),
        "assignedCount": assigned,
        "unassignedCount": 0,
        "productIds": ids,
    });
    let run = json!({"result": result, "pollsLeft": call.options.rule_run_polls});
    call.store.table(&RUNS, &category.owner).put(&category.id, run);
    Ok(Reply::empty(202))
}

pub fn status(call: &mut Call) -> Answer {
    let category = Resource::existing(call, &CATEGORIES)?;
    let window = Window::of_query(call, USUAL_LIMIT)?;
    let last_run = Resource::new(&RUNS, category.owner, category.id);
    let Some(run) = last_run.find(call) else { return Reply::ok(&json!({"jobStatus": "unavailable"})) };
    let result = &run["result"];
    if let Some(polls_left @ 1..) = run["pollsLeft"].as_u64() {
        last_run.set_derived(call, json!({"pollsLeft": polls_left - 1}));
        // The contract says `inProgress`, but the live service is reported to say this.
        return Reply::ok(&json!({"type": result["type"], "jobStatus": "in_progress"}));
    }
    let mut page = result.clone();
    page["productIds"] = result["productIds"].as_array().map(|ids| &ids[window.range(ids.len())]).into();
    page["limit"] = window.limit.into();
    page["offset"] = window.offset.into();
    Reply::ok(&page)
}
