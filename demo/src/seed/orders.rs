//! Orders, numbered in the order of their creation, over the 45 days before today.

use fastrand::Rng;
use serde_json::{Value, json};

use super::customers;
use super::products::product;
use crate::constants::SITE_ID;
use crate::store::{Kind, Owner, Seed};
use crate::world::{DAY, World, dollars, pick, row_random};

const HISTORY: i64 = 45 * DAY;
const TAX_PERCENT: i64 = 8;
const FREE_SHIPPING_CENTS: i64 = 15_000;

pub const ORDERS: Kind = Kind {
    name: "order",
    owner: Owner::Site,
    id_field: "orderNo",
    seed: |world, site| Seed::Generated(count(world, site), |_, row| number(row), document),
    ..Kind::DEFAULT
};

/// One for each seeded order that used a coupon.
pub const COUPON_REDEMPTIONS: Kind = Kind {
    name: "coupon-redemption",
    id_field: "orderNo",
    searchable: "code couponId customerEmail orderNo",
    owner: Owner::Site,
    seed: |world, site| {
        let redemptions = (0..count(world, site)).map(|row| document(world, row)).filter_map(|order| {
            let code = order["couponItems"][0].get("code")?;
            Some(json!({
                "orderNo": order["orderNo"],
                "code": code,
                "couponId": code,
                "customerEmail": order["customerInfo"]["email"],
                "creationDate": order["creationDate"],
            }))
        });
        Seed::Documents(redemptions.collect())
    },
};

fn count(world: World, site: &str) -> usize {
    if site == SITE_ID && world.products > 0 { world.orders } else { 0 }
}

fn number(row: usize) -> String {
    format!("{:08}", row + 1001)
}

fn document(world: World, row: usize) -> Value {
    let mut random = row_random(5, row);
    let slot = (HISTORY / world.orders as i64).max(1);
    let age = (world.orders - row) as i64 * slot - random.i64(0..slot);
    let status = match random.u8(..100) {
        ..4 => "cancelled",
        4..6 => "failed",
        _ if age < 3 * DAY => "new",
        6..9 => "new",
        _ => "completed",
    };
    let is_live = matches!(status, "new" | "completed");
    let shipping_status = if status == "completed" { "shipped" } else { "not_shipped" };
    let export_status = match status {
        "completed" => "exported",
        "new" if age < 3 * DAY => "ready",
        "new" => "failed",
        _ => "not_exported",
    };

    let discount_percent = if random.u8(..100) < 15 { 10 } else { 0 };
    let line_count = pick(&mut random, &[1, 1, 1, 2, 2, 3, 4]);
    let lines: Vec<_> =
        (1..=line_count).map(|position| line(world, &mut random, position, discount_percent)).collect();
    let subtotal: i64 = lines.iter().map(|line| line.cents).sum();
    let total: i64 = lines.iter().map(|line| line.discounted).sum();
    let tax: i64 = lines.iter().map(|line| line.tax).sum();
    let shipping = if total >= FREE_SHIPPING_CENTS { 0 } else { 795 };

    // Shoppers past the registered ones are guests.
    let shopper = random.u32(..customers::COUNT as u32 * 3 / 2) as usize;
    let mut customer = json!({"email": customers::email(shopper), "guest": shopper >= customers::COUNT});
    if shopper < customers::COUNT {
        customer["customerNo"] = customers::number(shopper).into();
    }
    let mut order = json!({
        "orderNo": number(row),
        "siteId": SITE_ID,
        "status": status,
        "confirmationStatus": if is_live { "confirmed" } else { "not_confirmed" },
        "paymentStatus": if is_live { "paid" } else { "not_paid" },
        "shippingStatus": shipping_status,
        "exportStatus": export_status,
        "channelType": pick(&mut random, &["storefront", "storefront", "storefront", "storefront", "callcenter"]),
        "creationDate": world.ago(age),
        "lastModified": world.ago(if status == "completed" { age - 2 * DAY } else { age }),
        "currency": "USD",
        "taxation": "net",
        "customerInfo": customer,
        "billingAddress": customers::address(shopper),
        "productItems": lines.into_iter().map(|line| line.document).collect::<Vec<_>>(),
        "shipments": [{
            "shipmentId": "me",
            "shipmentNo": format!("S{}", number(row)),
            "shippingStatus": shipping_status,
            "shippingAddress": customers::address(shopper),
        }],
        "productSubTotal": dollars(subtotal),
        "productTotal": dollars(total),
        "shippingTotal": dollars(shipping),
        "taxTotal": dollars(tax),
        "orderTotal": dollars(total + shipping + tax),
        "c_giftWrap": random.u8(..100) < 8,
    });
    if discount_percent > 0 {
        order["couponItems"] = json!([{"code": "WELCOME10", "statusCode": "applied", "valid": true}]);
        order["orderPriceAdjustments"] = json!([{
            "promotionId": "welcome-10",
            "campaignId": "welcome",
            "couponCode": "WELCOME10",
            "netPrice": dollars(total - subtotal),
        }]);
    }
    order
}

struct Line {
    cents: i64,
    discounted: i64,
    tax: i64,
    document: Value,
}

fn line(world: World, random: &mut Rng, position: u8, discount_percent: i64) -> Line {
    // Squaring makes a few best sellers and a long tail; the stride spreads them over the catalog.
    let roll = random.f64();
    let rank = (roll * roll * world.products as f64) as usize;
    let product = product(world, (rank * 37 + 4) % world.products);
    let quantity = pick(random, &[1, 1, 1, 1, 1, 2, 2, 3]);
    let cents = product.cents * quantity;
    let discounted = cents - cents * discount_percent / 100;
    let tax = discounted * TAX_PERCENT / 100;
    let document = json!({
        "itemId": format!("item-{position}"),
        "position": position,
        "productId": product.id,
        "productName": product.name,
        "quantity": quantity,
        "basePrice": dollars(product.cents),
        "netPrice": dollars(cents),
        "priceAfterItemDiscount": dollars(cents),
        "priceAfterOrderDiscount": dollars(discounted),
        "adjustedTax": dollars(tax),
        "taxRate": dollars(TAX_PERCENT),
        "shipmentId": "me",
    });
    Line { cents, discounted, tax, document }
}
