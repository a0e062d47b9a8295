//! Runs of category rules. There is one rule: the category `sale` takes the products on clearance.

use serde_json::{Map, Value, json};

use super::{assign, assignment_of, category};
use crate::call::Call;
use crate::paging::{USUAL_LIMIT, Window};
use crate::reply::{Answer, Reply};
use crate::seed::{self, PRODUCTS};
use crate::store::{Kind, Seed};

/// The last run of each category, owned by its catalog.
const RUNS: Kind =
    Kind { name: "rules-run", id_field: "", searchable: "", seed: |_, _| Seed::Documents(Vec::new()) };

pub fn run(call: &mut Call) -> Answer {
    let category = category(call)?;
    category.read(call)?;
    let missing = || Reply::bad_request("The body needs 'evaluation': true to preview, false to assign.");
    let evaluation = call.body()?["evaluation"].as_bool().ok_or_else(missing)?;
    let matching =
        call.store.table(&PRODUCTS, "").all().filter(|it| category.id == "sale" && it["c_clearance"] == true);
    let ids: Vec<String> = matching.filter_map(|product| product["id"].as_str().map(Into::into)).collect();
    let mut assigned = 0;
    for id in ids.iter().filter(|_| !evaluation) {
        let assignment = assignment_of(call, id);
        if assignment.read(call).is_err() {
            assign(call, &assignment, Map::new())?;
            assigned += 1;
        }
    }
    let run = json!({
        "type": if evaluation { "evaluation" } else { "execution" },
        "jobStatus": "success",
        "lastRunDate": seed::now(),
        "matchedCount": ids.len(),
        "assignedCount": assigned,
        "unassignedCount": 0,
        "productIds": ids,
    });
    call.store.table(&RUNS, &category.owner).put(&category.id, run);
    Ok(Reply::empty(202))
}

pub fn status(call: &mut Call) -> Answer {
    let category = category(call)?;
    category.read(call)?;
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
