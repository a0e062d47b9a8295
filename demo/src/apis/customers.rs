//! Admin customers.

use std::sync::Arc;

use serde_json::json;

use crate::SITE_ID;
use crate::call::Call;
use crate::reply::{Answer, Reply};
use crate::resource::Resource;
use crate::route::{Api, Scopes, operation};
use crate::search::search_as;
use crate::seed::CUSTOMERS;

const READ: Scopes = &["sfcc.customerlists", "sfcc.customerlists.rw"];
const WRITE: Scopes = &["sfcc.customerlists.rw"];

#[rustfmt::skip]
pub const API: Api = Api {
    id: "customer/customers/v1",
    description: "Registered customers, by customer list.",
    operations: &[
        operation("searchCustomerInCustomerList", "POST /customer-lists/{customerListId}/customer-search", READ,
            search),
        operation("getCustomerFromCustomerList", "GET /customer-lists/{customerListId}/customers/{customerNo}",
            READ, |call| customer(call)?.get(call)).document("Customer"),
        operation("createCustomerInCustomerList", "PUT /customer-lists/{customerListId}/customers/{customerNo}",
            WRITE, |call| customer(call)?.put(call, call.object()?)).document("Customer"),
        operation("updateCustomerInCustomerList", "PATCH /customer-lists/{customerListId}/customers/{customerNo}",
            WRITE, |call| customer(call)?.patch(call)).document("Customer"),
        operation("deleteCustomerFromCustomerList", "DELETE /customer-lists/{customerListId}/customers/{customerNo}",
            WRITE, |call| customer(call)?.delete(call)),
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
