//! Runs of category rules. There is one rule: the category `sale` takes the products on clearance.

use serde_json::{Map, Value, json};

use super::assignments::assign;
use crate::call::Call;
use crate::paging::{USUAL_LIMIT, Window};
use crate::reply::{Answer, Reply};
use crate::resource::Resource;
use crate::seed::{CATEGORIES, CATEGORY_ASSIGNMENTS, PRODUCTS};
use crate::store::Kind;
use crate::world;

/// The last run of each category, owned by its catalog.
const RUNS: Kind = Kind { name: "rules-run", ..Kind::DEFAULT };

pub fn run(call: &mut Call) -> Answer {
    let category = Resource::existing(call, &CATEGORIES)?;
    let missing = || Reply::bad_request("The body needs 'evaluation': true to preview, false to assign.");
    let evaluation = call.body()?["evaluation"].as_bool().ok_or_else(missing)?;
    let matching =
        call.store.table(&PRODUCTS, "").all().filter(|it| category.id == "sale" && it["c_clearance"] == true);
    let ids: Vec<String> = matching.filter_map(|product| product["id"].as_str().map(Into::into)).collect();
    let mut assigned = 0;
    for id in ids.iter().filter(|_| !evaluation) {
        let assignment = Resource::new(&CATEGORY_ASSIGNMENTS, category.path(), id);
        if assignment.read(call).is_err() {
            assign(call, &assignment, Map::new())?;
            assigned += 1;
        }
    }
    let run = json!({
        "type": if evaluation { "evaluation" } else { "execution" },
        "jobStatus": "success",
        "lastRunDate": world::now(),
        "matchedCount": ids.len(),
        "assignedCount": assigned,
        "unassignedCount": 0,
        "productIds": ids,
    });
    call.store.table(&RUNS, &category.owner).put(&category.id, run);
    Ok(Reply::empty(202))
}

pub fn status(call: &mut Call) -> Answer {
    let category = Resource::existing(call, &CATEGORIES)?;
    let window = Window::of_query(call, USUAL_LIMIT)?;
    let Some(run) = call.store.table(&RUNS, &category.owner).get(&category.id) else {
        return Reply::ok(&json!({"jobStatus": "unavailable"}));
    };
    let mut page = Value::clone(&run);
    page["productIds"] = run["productIds"].as_array().map(|ids| &ids[window.range(ids.len())]).into();
    page["limit"] = window.limit.into();
    page["offset"] = window.offset.into();
    Reply::ok(&page)
}
