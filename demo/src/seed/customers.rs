//! Registered customers. They have numbers for names, so that none is anybody.

use serde_json::{Value, json};

use crate::constants::SITE_ID;
use crate::store::{Kind, Owner, Seed};
use crate::world::{DAY, World, pick, row_random};

pub const COUNT: usize = 120;

/// Both sites share one list, named after the first.
pub const CUSTOMER_LISTS: Kind =
    Kind { name: "customer-list", seed: |_, _| Seed::of(json!([{"id": SITE_ID}])), ..Kind::DEFAULT };

pub const CUSTOMERS: Kind = Kind {
    name: "customer",
    id_field: "customerNo",
    searchable: "customerNo firstName secondName lastName email companyName phoneHome phoneMobile \
        credentials.login credentials.enabled",
    seed: |_, _| Seed::Generated(COUNT, |_, row| number(row), document),
    owner: Owner::Document(&CUSTOMER_LISTS),
};

pub const ADDRESSES: Kind = Kind {
    name: "address",
    id_field: "addressId",
    owner: Owner::Document(&CUSTOMERS),
    seed: |world, customer| {
        let row = (0..COUNT).find(|&row| customer == format!("{SITE_ID}/{}", number(row)));
        Seed::Documents(row.map(|row| document(world, row)["primaryAddress"].take()).into_iter().collect())
    },
    ..Kind::DEFAULT
};

pub const CUSTOMER_GROUPS: Kind = Kind {
    name: "customer-group",
    searchable: "id description type",
    owner: Owner::Site,
    seed: |_, _| {
        Seed::of(json!([
            {"id": "Everyone", "type": "system"},
            {"id": "Registered", "type": "system"},
            {"id": "Unregistered", "type": "system"},
            {"id": "BigSpenders", "type": "dynamic", "description": "Spent over $1,000 this year"},
            {"id": "VIP", "type": "static", "description": "Invited to private sales"},
            {"id": "Staff", "type": "static", "description": "Employees"},
        ]))
    },
    ..Kind::DEFAULT
};

pub const GROUP_MEMBERS: Kind = Kind {
    name: "customer-group-member",
    id_field: "customerNo",
    owner: Owner::Document(&CUSTOMER_GROUPS),
    seed: |_, group| {
        Seed::when(group == "RefArch/VIP", (0..3).map(|row| json!({"customerNo": number(row)})).collect())
    },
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
