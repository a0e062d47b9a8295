//! Price books. The list price book prices every product.

use serde_json::{Value, json};

use super::products::{self, product};
use crate::store::{Kind, Owner, Seed};
use crate::world::{DAY, SITES, World, dollars};

pub const LIST_PRICE_BOOK: &str = "usd-list-prices";

pub const PRICE_BOOKS: Kind = Kind {
    name: "price-book",
    searchable: "id displayName description currencyCode parent validFrom validTo online siteId=siteAssignments.id",
    seed: |world, _| {
        let book = |id, name| {
            json!({
                "id": id,
                "displayName": name,
                "currencyCode": "USD",
                "type": "standard",
                "online": true,
                "siteAssignments": SITES.map(|id| json!({"id": id})),
                "creationDate": world.ago(900 * DAY),
            })
        };
        Seed::Documents(vec![book(LIST_PRICE_BOOK, "List prices"), book("usd-sale-prices", "Sale prices")])
    },
    ..Kind::DEFAULT
};

pub const PRICE_ENTRIES: Kind = Kind {
    name: "price-book-entry",
    id_field: "productId",
    owner: Owner::Document(&PRICE_BOOKS),
    seed: |world, book| {
        Seed::Generated(if book == LIST_PRICE_BOOK { world.products } else { 0 }, products::id, entry)
    },
    ..Kind::DEFAULT
};

fn entry(world: World, row: usize) -> Value {
    let product = product(world, row);
    let amount = json!({"currencyMnemonic": "USD", "value": dollars(product.cents)});
    json!({
        "productId": product.id,
        "priceTables": [{"tiers": [{"type": "amount", "quantity": 1, "amount": amount}]}],
        "creationDate": world.ago(90 * DAY),
        "lastModified": world.ago(90 * DAY),
    })
}
