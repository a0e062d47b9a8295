//! Admin customers.

use std::sync::Arc;

use serde_json::json;

use crate::call::Call;
use crate::constants::SITE_ID;
use crate::reply::{Answer, Reply};
use crate::resource::Resource;
use crate::route::{Api, special};
use crate::search::search_as;
use crate::seed::CUSTOMERS;

#[rustfmt::skip]
pub const API: Api = Api {
    id: "customer/customers/v1",
    description: "Registered customers, by customer list.",
    scopes: "sfcc.customerlists sfcc.customerlists.rw",
    operations: &[
        special("searchCustomerInCustomerList", "POST /customer-lists/{customerListId}/customer-search", search),
        special("getCustomerFromCustomerList", "GET /customer-lists/{customerListId}/customers/{customerNo}",
            |call| customer(call)?.get(call)).document("Customer"),
        special("createCustomerInCustomerList", "PUT /customer-lists/{customerListId}/customers/{customerNo}",
            |call| customer(call)?.put(call, call.object()?)).document("Customer"),
        special("updateCustomerInCustomerList", "PATCH /customer-lists/{customerListId}/customers/{customerNo}",
            |call| Reply::ok(&customer(call)?.update(call, call.object()?)?)).document("Customer"),
        special("deleteCustomerFromCustomerList", "DELETE /customer-lists/{customerListId}/customers/{customerNo}",
            |call| customer(call)?.delete(call)),
    ],
};

/// Both sites share one customer list, named after the first.
fn customer(call: &Call) -> Answer<Resource> {
    if call.param(0) != SITE_ID {
        return Err(Reply::problem(404, "customer-list-not-found", &format!("The one list is '{SITE_ID}'.")));
    }
    Ok(Resource::new(&CUSTOMERS, SITE_ID, call.param(1)))
}

fn search(call: &mut Call) -> Answer {
    let list = customer(call)?.owner;
    search_as(call, &CUSTOMERS, &list, |customer| Arc::new(json!({"data": customer, "relevance": 1.0})))
}
