//! A shopper's own account. Only the baskets are open to a guest.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::baskets::own_baskets;
use super::customers::{ADDRESS, add_address};
use crate::call::Call;
use crate::constants::SITE_ID;
use crate::json::{fields, lists, merge};
use crate::paging::Window;
use crate::reply::{Answer, Reply};
use crate::resource::Resource;
use crate::route::{Api, special};
use crate::seed::{ADDRESSES, CUSTOMERS, ORDERS};

const ADDRESS_READ: &str =
    "sfcc.shopper-myaccount.addresses sfcc.shopper-myaccount.addresses.rw sfcc.shopper-standard";
const ADDRESS_WRITE: &str = "sfcc.shopper-myaccount.addresses.rw sfcc.shopper-standard";
/// What a shopper may change, besides `c_*`.
const PROFILE_FIELDS: &str = "birthday companyName email fax firstName gender jobTitle lastName phoneBusiness \
    phoneHome phoneMobile preferredLocale salutation secondName suffix title";
const DEFAULT_ORDER_LIMIT: usize = 10;

#[rustfmt::skip]
pub const API: Api = Api {
    id: "customer/shopper-customers/v1",
    description: "A shopper's own account.",
    scopes: "sfcc.shopper-myaccount sfcc.shopper-myaccount.rw sfcc.shopper-standard",
    operations: &[
        special("getCustomer", "GET /customers/{customerId}?siteId! expand", read),
        special("updateCustomer", "PATCH /customers/{customerId}?siteId!", update),
        special("createCustomerAddress", "POST /customers/{customerId}/addresses?siteId!",
            |call| add_address(call, account(call)?.path())).scopes(ADDRESS_WRITE),
        special("getCustomerAddress", "GET /customers/{customerId}/addresses/{addressName}?siteId!", address)
            .scopes(ADDRESS_READ),
        special("updateCustomerAddress", "PATCH /customers/{customerId}/addresses/{addressName}?siteId!",
            address).scopes(ADDRESS_WRITE),
        special("removeCustomerAddress", "DELETE /customers/{customerId}/addresses/{addressName}?siteId!",
            address).scopes(ADDRESS_WRITE),
        special("getCustomerBaskets", "GET /customers/{customerId}/baskets?siteId!", own_baskets)
            .scopes("sfcc.shopper-myaccount.baskets sfcc.shopper-standard"),
        special("getCustomerOrders",
            "GET /customers/{customerId}/orders?siteId! crossSites from until status expand limit offset",
            orders).scopes("sfcc.shopper-myaccount.orders sfcc.shopper-standard"),
    ],
};

/// The customer of the token, who must be registered and be the one in the path.
fn account(call: &Call) -> Answer<Resource> {
    let shopper = call.claims.shopper.as_ref();
    let Some((shopper, number)) = shopper.and_then(|it| Some((it, it.customer_no.as_ref()?))) else {
        return Err(Reply::forbidden(
            "This operation needs a registered shopper, and the token is a guest's.",
        ));
    };
    if shopper.customer_id != call.param(0) {
        return Err(Reply::problem(400, "invalid-customer", "The customer id is not the token's."));
    }
    Ok(Resource::new(&CUSTOMERS, SITE_ID, number))
}

fn read(call: &mut Call) -> Answer {
    let account = account(call)?;
    let mut customer = Value::clone(&*account.read(call)?);
    let as_shopper = json!({
        "authType": "registered",
        "login": customer["credentials"]["login"],
        "enabled": customer["credentials"]["enabled"],
        "addresses": call.store.table(&ADDRESSES, &account.path()).all().collect::<Vec<_>>(),
        "credentials": null,
        "primaryAddress": null,
    });
    merge(&mut customer, fields(as_shopper));
    Reply::ok(&customer)
}

fn update(call: &mut Call) -> Answer {
    let (account, mut changes) = (account(call)?, call.object()?);
    changes.retain(|name, _| name.starts_with("c_") || lists(PROFILE_FIELDS, name));
    account.update(call, changes.into())?;
    read(call)
}

fn address(call: &mut Call) -> Answer {
    ADDRESS.answer_for(call, &Resource::new(&ADDRESSES, account(call)?.path(), call.param(1)))
}

/// The newest first.
fn orders(call: &mut Call) -> Answer {
    let (account, window, site) = (account(call)?, Window::of_query(call, DEFAULT_ORDER_LIMIT)?, call.site());
    let (from, until) = (call.parsed::<Timestamp>("from")?, call.parsed::<Timestamp>("until")?);
    let status = call.query("status").map(String::from);
    let is_wanted = |order: &Value| {
        let created = order["creationDate"].as_str().and_then(|it| it.parse().ok());
        order["customerInfo"]["customerNo"] == account.id
            && status.as_ref().is_none_or(|status| order["status"] == *status)
            && created >= from
            && (until.is_none() || created <= until)
    };
    let mut all: Vec<_> = call.store.table(&ORDERS, &site).all().filter(|order| is_wanted(order)).collect();
    all.reverse();
    window.list(Some(all.len()), window.part_of(&all))
}
