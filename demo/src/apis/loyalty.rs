//! The tenant's Custom API, a loyalty scheme, and the API that lists its endpoints.

use serde_json::{Value, json};

use crate::call::Call;
use crate::constants::SITE_ID;
use crate::reply::{Answer, Reply};
use crate::resource::Resource;
use crate::route::{Api, special};
use crate::seed::{CODE_VERSIONS, CUSTOMERS};

const TIERS: [(&str, i64); 3] = [("bronze", 0), ("silver", 1000), ("gold", 2500)];

#[rustfmt::skip]
pub const API: Api = Api {
    id: "custom/loyalty/v1",
    description: "The store's own loyalty scheme: reward points and tiers for registered customers.",
    scopes: "c_loyalty",
    operations: &[
        special("getPoints", "GET /points?c_customer_no! siteId", |call| {
            Reply::ok(&balance(&*customer(call.query("c_customer_no").unwrap_or_default()).read(call)?))
        }).document("PointsBalance"),
        special("adjustPoints", "POST /points?siteId", adjust).scopes("c_loyalty.rw").document("PointsAdjustment"),
        special("getTiers", "GET /tiers?siteId!", |_| {
            Reply::ok(&json!({"data": TIERS.map(|(id, points)| json!({"id": id, "fromPoints": points}))}))
        }).scopes("c_shopper_loyalty"),
    ],
};

pub const ENDPOINTS_API: Api = Api {
    id: "dx/custom-apis/v1",
    description: "Whether each Custom API endpoint is registered, and why not.",
    scopes: "sfcc.custom-apis",
    operations: &[special("getEndpoints", "GET /endpoints?status", endpoints)],
};

fn customer(number: &str) -> Resource {
    Resource::new(&CUSTOMERS, SITE_ID, number)
}

fn points(customer: &Value) -> i64 {
    customer["c_loyaltyPoints"].as_i64().unwrap_or(0)
}

fn balance(customer: &Value) -> Value {
    let (tier, _) = TIERS.iter().rfind(|(_, from)| points(customer) >= *from).unwrap_or(&TIERS[0]);
    json!({"customerNo": customer["customerNo"], "points": points(customer), "tier": tier})
}

fn adjust(call: &mut Call) -> Answer {
    let body = call.body()?;
    let Some((number, change)) = body["customerNo"].as_str().zip(body["points"].as_i64()) else {
        return Err(Reply::bad_request("The body needs a 'customerNo' and a whole number of 'points'."));
    };
    let after = points(&*customer(number).read(call)?).saturating_add(change);
    if after < 0 {
        return Err(Reply::problem(409, "not-enough-points", "A balance cannot fall below zero."));
    }
    Reply::ok(&balance(&customer(number).update(call, json!({"c_loyaltyPoints": after}))?))
}

fn endpoints(call: &mut Call) -> Answer {
    let endpoint = |method: &str, path: &str, id: &str, scheme: &str, status: &str| {
        json!({
            "apiName": "loyalty",
            "apiVersion": "v1",
            "cartridgeName": "int_loyalty",
            "endpointPath": path,
            "httpMethod": method,
            "operationId": id,
            "securityScheme": scheme,
            "siteId": SITE_ID,
            "status": status,
        })
    };
    let active = API
        .operations
        .iter()
        .map(|it| endpoint(it.method(), it.template(), it.id, API.scheme_of(it), "active"));
    let mut broken = endpoint("POST", "vouchers", "issueVoucher", "AmOAuth2", "not_registered");
    broken["errorReason"] = "The script exports no function named issueVoucher.".into();
    let mut all: Vec<_> = active.chain([broken]).collect();
    all.retain(|endpoint| call.query("status").is_none_or(|status| endpoint["status"] == status));
    let code = call.store.table(&CODE_VERSIONS, "").all().find(|version| version["active"] == true);
    let code = code.map(|version| version["id"].clone());
    Reply::ok(&json!({"limit": all.len(), "total": all.len(), "activeCodeVersion": code, "data": all}))
}
