//! Registered customers. They have numbers for names, so that none is anybody.

use serde_json::{Value, json};

use crate::store::{Kind, Seed};
use crate::world::{DAY, World, pick, row_random};

pub const COUNT: usize = 120;

pub const CUSTOMERS: Kind = Kind {
    name: "customer",
    id_field: "customerNo",
    searchable: "customerNo firstName secondName lastName email companyName phoneHome phoneMobile \
        credentials.login credentials.enabled",
    seed: |_, _| Seed::Generated(COUNT, |_, row| number(row), document),
    ..Kind::DEFAULT
};

const CITIES: [(&str, &str, &str); 6] = [
    ("Denver", "CO", "80202"),
    ("Portland", "OR", "97205"),
    ("Burlington", "VT", "05401"),
    ("Boise", "ID", "83702"),
    ("Asheville", "NC", "28801"),
    ("Seattle", "WA", "98101"),
];

pub fn number(row: usize) -> String {
    format!("{:08}", row + 1)
}

pub fn email(row: usize) -> String {
    format!("shopper{}@example.com", row + 1)
}

pub fn address(row: usize) -> Value {
    let (city, state, postal_code) = pick(&mut row_random(3, row), &CITIES);
    json!({
        "firstName": "Shopper",
        "lastName": format!("No. {}", row + 1),
        "address1": format!("{} Example Street", row + 1),
        "city": city,
        "stateCode": state,
        "postalCode": postal_code,
        "countryCode": "US",
    })
}

fn document(world: World, row: usize) -> Value {
    let mut random = row_random(4, row);
    let mut address = address(row);
    address["addressId"] = "home".into();
    json!({
        "customerNo": number(row),
        "customerId": format!("customer-{}", number(row)),
        "firstName": address["firstName"],
        "lastName": address["lastName"],
        "email": email(row),
        "credentials": {"login": email(row), "enabled": true, "locked": false},
        "primaryAddress": address,
        "creationDate": world.ago(random.i64(60 * DAY..900 * DAY)),
        "lastLoginTime": world.ago(random.i64(1..60 * DAY)),
        "c_loyaltyPoints": random.u32(..300) * 10,
    })
}
