//! Shopper baskets. A shopper has one at most, and sees no other's.

use serde_json::{Value, json};

use super::storefront;
use crate::call::Call;
use crate::json::{items, text};
use crate::reply::{Answer, Reply};
use crate::resource::Resource;
use crate::route::{Api, Operation, special};
use crate::store::Kind;

/// Owned by `site/customerId`.
const BASKETS: Kind = Kind { name: "basket", id_field: "basketId", ..Kind::DEFAULT };

pub const API_V2: Api = Api {
    id: "checkout/shopper-baskets/v2",
    description: "A shopper's basket and the products in it.",
    scopes: "sfcc.shopper-baskets-orders sfcc.shopper-baskets-orders.rw sfcc.shopper-standard",
    operations: &operations(
        "POST /baskets?siteId! taxMode temporary populateCustomerDetails locale",
        "GET /baskets/{basketId}?siteId! locale expand",
    ),
};

pub const API_V1: Api = Api {
    id: "checkout/shopper-baskets/v1",
    operations: &operations("POST /baskets?siteId! taxMode locale", "GET /baskets/{basketId}?siteId! locale"),
    ..API_V2
};

/// The two versions differ here only in the query parameters of two routes.
#[rustfmt::skip]
const fn operations(create_route: &'static str, get_route: &'static str) -> [Operation; 6] {
    [
        special("createBasket", create_route, create),
        special("getBasket", get_route, |call| basket(call).get(call)),
        special("deleteBasket", "DELETE /baskets/{basketId}?siteId!", |call| basket(call).delete(call)),
        special("addItemToBasket", "POST /baskets/{basketId}/items?siteId! locale", add_items),
        special("updateItemInBasket", "PATCH /baskets/{basketId}/items/{itemId}?siteId! removeExternalTax locale",
            |call| set_quantity(call, quantity(&call.body()?)?)),
        special("removeItemFromBasket", "DELETE /baskets/{basketId}/items/{itemId}?siteId! locale",
            |call| set_quantity(call, 0.0)),
    ]
}

fn customer_id<'a>(call: &'a Call) -> &'a str {
    call.claims.shopper.as_ref().map_or("", |shopper| &shopper.customer_id)
}

fn basket(call: &Call) -> Resource {
    Resource::new(&BASKETS, format!("{}/{}", call.site(), customer_id(call)), call.param(0))
}

pub fn own_baskets(call: &mut Call) -> Answer {
    if call.param(0) != customer_id(call) {
        return Err(Reply::problem(400, "invalid-customer", "The customer id is not the token's."));
    }
    let owner = basket(call).owner;
    let baskets: Vec<_> = call.store.table(&BASKETS, &owner).all().collect();
    Reply::ok(&json!({"total": baskets.len(), "baskets": baskets}))
}

fn create(call: &mut Call) -> Answer {
    let owner = basket(call).owner;
    if let Some(open) = call.store.table(&BASKETS, &owner).all().next() {
        let id = text(&open["basketId"]);
        let detail = format!("The shopper already has the basket '{id}'.");
        return Err(Reply::problem_with(
            400,
            "customer-baskets-quota-exceeded",
            &detail,
            &[("basketIds", id)],
        ));
    }
    let mut basket = json!({
        "basketId": format!("basket-{:06}", call.store.next_serial(&BASKETS)),
        "currency": "USD",
        "taxation": "net",
        "channelType": "storefront",
        "creationDate": call.time(),
        "customerInfo": {"customerId": customer_id(call)},
        "shipments": [{"shipmentId": "me"}],
    });
    let body = call.body()?;
    basket["productItems"] = with_items(call, Vec::new(), items(&body["productItems"]))?.into();
    save(call, basket)
}

fn add_items(call: &mut Call) -> Answer {
    let mut basket = Value::clone(&*basket(call).read(call)?);
    let Value::Array(added) = call.body()? else {
        return Err(Reply::bad_request("The body must be an array of {productId, quantity}."));
    };
    basket["productItems"] = with_items(call, items(&basket["productItems"]).to_vec(), &added)?.into();
    save(call, basket)
}

/// Adds products to a basket's lines; one that is there already gains in quantity.
fn with_items(call: &mut Call, mut lines: Vec<Value>, added: &[Value]) -> Answer<Vec<Value>> {
    for item in added {
        let id = text(&item["productId"]);
        match lines.iter_mut().find(|line| line["productId"] == id) {
            Some(line) => *line = priced_line(call, id, quantity(line)? + quantity(item)?)?,
            None => lines.push(priced_line(call, id, quantity(item)?)?),
        }
    }
    Ok(lines)
}

fn set_quantity(call: &mut Call, quantity: f64) -> Answer {
    let mut basket = Value::clone(&*basket(call).read(call)?);
    let item_id = call.param(1);
    let line =
        basket["productItems"].as_array_mut().into_iter().flatten().find(|line| line["itemId"] == item_id);
    let line =
        line.ok_or_else(|| Reply::problem(404, "product-item-not-found", "The basket has no such item."))?;
    *line = match line["productId"].as_str() {
        Some(id) if quantity > 0.0 => priced_line(call, id, quantity)?,
        _ => Value::Null,
    };
    save(call, basket)
}

fn priced_line(call: &mut Call, id: &str, quantity: f64) -> Answer<Value> {
    let refuse = |slug, why| {
        Reply::problem_with(400, slug, &format!("The product '{id}' {why}."), &[("productId", id)])
    };
    let product =
        storefront::product(call, id).map_err(|_| refuse("invalid-product-item", "is unknown or offline"))?;
    if product["inventory"]["ats"].as_f64() < Some(quantity) {
        return Err(refuse("product-item-not-available", "is not in stock in that quantity"));
    }
    let price = to_cents(product["price"].as_f64().unwrap_or(0.0) * quantity);
    let item_id: String = id.bytes().map(|byte| format!("{byte:02x}")).collect();
    Ok(json!({
        "itemId": item_id,
        "productId": id,
        "productName": product["name"],
        "quantity": quantity,
        "basePrice": product["price"],
        "price": price,
        "priceAfterItemDiscount": price,
        "shipmentId": "me",
    }))
}

/// Drops emptied lines, totals the rest and stores the basket.
fn save(call: &mut Call, mut document: Value) -> Answer {
    let lines: Vec<_> = items(&document["productItems"])
        .iter()
        .filter(|line| line["quantity"].as_f64() > Some(0.0))
        .cloned()
        .collect();
    let total =
        to_cents(lines.iter().filter_map(|line| line["price"].as_f64()).fold(0.0, |sum, price| sum + price));
    document["productItems"] = lines.into();
    document["productSubTotal"] = total.into();
    document["productTotal"] = total.into();
    document["lastModified"] = call.time().into();
    let owner = basket(call).owner;
    call.store.table(&BASKETS, &owner).put(text(&document["basketId"]), document.clone());
    Reply::ok(&document)
}

fn quantity(item: &Value) -> Answer<f64> {
    let quantity = item["quantity"].as_f64().filter(|quantity| *quantity >= 0.0);
    quantity.ok_or_else(|| Reply::bad_request("Each item needs a 'quantity' of 0 or more."))
}

fn to_cents(dollars: f64) -> f64 {
    (dollars * 100.0).round() / 100.0
}
