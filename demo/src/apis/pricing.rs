//! Admin campaigns, promotions, coupons, and the assignments that join them.

use std::sync::Arc;

use serde_json::Value;

use crate::call::Call;
use crate::reply::{Answer, Reply};
use crate::resource::Resource;
use crate::route::{Api, Handler, Operation, Scopes, operation};
use crate::search::{search, search_as};
use crate::seed::{CAMPAIGN_ASSIGNMENTS, CAMPAIGNS, COUPONS, PROMOTIONS};
use crate::store::Kind;

const READ: Scopes = &["sfcc.promotions", "sfcc.promotions.rw"];

pub const CAMPAIGNS_API: Api = Api {
    id: "pricing/campaigns/v1",
    description: "Campaigns: when a set of promotions runs, and for whom.",
    operations: &[
        read("campaignsSearch", "POST /campaigns", |call| search(call, &CAMPAIGNS, &call.site())),
        read("getCampaign", "GET /campaigns/{campaignId}", |call| campaign(call).get(call)),
        write("createCampaign", "PUT /campaigns/{campaignId}", |call| create(call, &CAMPAIGNS)),
        write("updateCampaign", "PATCH /campaigns/{campaignId}", |call| campaign(call).patch(call)),
        write("deleteCampaign", "DELETE /campaigns/{campaignId}", |call| campaign(call).delete(call)),
    ],
};

pub const PROMOTIONS_API: Api = Api {
    id: "pricing/promotions/v1",
    description: "Promotions: discounts on products, shipping and whole orders.",
    operations: &[
        read("promotionsSearch", "POST /promotions", |call| search(call, &PROMOTIONS, &call.site())),
        read("getPromotion", "GET /promotions/{id}", |call| promotion(call).get(call)),
        write("createPromotion", "PUT /promotions/{id}", |call| create(call, &PROMOTIONS)),
        write("updatePromotion", "PATCH /promotions/{id}", |call| promotion(call).patch(call)),
        write("deletePromotion", "DELETE /promotions/{id}", |call| promotion(call).delete(call)),
    ],
};

pub const COUPONS_API: Api = Api {
    id: "pricing/coupons/v1",
    description: "Coupons: the codes that unlock promotions.",
    operations: &[
        read("couponsSearch", "POST /coupons", |call| search(call, &COUPONS, &call.site())),
        read("getCoupon", "GET /coupons/{couponId}", |call| coupon(call).get(call)),
        write("createCoupon", "PUT /coupons/{couponId}", |call| create(call, &COUPONS)),
        write("updateCoupon", "PATCH /coupons/{couponId}", |call| coupon(call).patch(call)),
        write("deleteCoupon", "DELETE /coupons/{couponId}", |call| coupon(call).delete(call)),
    ],
};

pub const ASSIGNMENTS_API: Api = Api {
    id: "pricing/assignments/v1",
    description: "Which promotions belong to which campaign.",
    operations: &[read("assignmentsSearch", "POST /assignments", search_assignments)],
};

const fn read(id: &'static str, route: &'static str, handler: Handler) -> Operation {
    operation(id, route, READ, handler).query("siteId!")
}

const fn write(id: &'static str, route: &'static str, handler: Handler) -> Operation {
    operation(id, route, &["sfcc.promotions.rw"], handler).query("siteId!")
}

fn campaign(call: &Call) -> Resource {
    Resource::in_site(&CAMPAIGNS, call)
}

fn promotion(call: &Call) -> Resource {
    Resource::in_site(&PROMOTIONS, call)
}

fn coupon(call: &Call) -> Resource {
    Resource::in_site(&COUPONS, call)
}

/// These APIs answer 200 to a creation too.
fn create(call: &mut Call, kind: &'static Kind) -> Answer {
    let fields = call.object()?;
    Ok(Reply { status: 200, ..Resource::in_site(kind, call).put(call, fields)? })
}

/// Each hit carries its campaign and its promotion as they are now.
fn search_assignments(call: &mut Call) -> Answer {
    let site = call.site();
    let campaigns: Vec<_> = call.store.table(&CAMPAIGNS, &site).all().collect();
    let promotions: Vec<_> = call.store.table(&PROMOTIONS, &site).all().collect();
    search_as(call, &CAMPAIGN_ASSIGNMENTS, &site, |assignment| {
        let mut hit = Value::clone(&assignment);
        let campaign = campaigns.iter().find(|it| it["campaignId"] == assignment["campaignId"]);
        let promotion = promotions.iter().find(|it| it["id"] == assignment["promotionId"]);
        hit["campaign"] = campaign.map(|it| Value::clone(it)).into();
        hit["promotion"] = promotion.map(|it| Value::clone(it)).into();
        Arc::new(hit)
    })
}
