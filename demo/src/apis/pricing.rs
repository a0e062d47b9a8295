//! Admin campaigns, promotions, coupons, and the assignments that join them.

use std::sync::Arc;

use serde_json::Value;

use crate::call::Call;
use crate::collection::Collection;
use crate::reply::Answer;
use crate::route::{Api, special, standard};
use crate::search::search_as;
use crate::seed::{CAMPAIGN_ASSIGNMENTS, CAMPAIGNS, COUPONS, PROMOTIONS};

const CAMPAIGN: Collection = Collection { created_status: 200, ..Collection::of(&CAMPAIGNS) };
const PROMOTION: Collection = Collection { created_status: 200, ..Collection::of(&PROMOTIONS) };
const COUPON: Collection = Collection { created_status: 200, ..Collection::of(&COUPONS) };

#[rustfmt::skip]
pub const CAMPAIGNS_API: Api = Api {
    id: "pricing/campaigns/v1",
    description: "Campaigns: when a set of promotions runs, and for whom.",
    scopes: "sfcc.promotions sfcc.promotions.rw",
    operations: &[
        standard("campaignsSearch", "POST /campaigns?siteId!", &CAMPAIGN),
        standard("getCampaign", "GET /campaigns/{campaignId}?siteId!", &CAMPAIGN),
        standard("createCampaign", "PUT /campaigns/{campaignId}?siteId!", &CAMPAIGN),
        standard("updateCampaign", "PATCH /campaigns/{campaignId}?siteId!", &CAMPAIGN),
        standard("deleteCampaign", "DELETE /campaigns/{campaignId}?siteId!", &CAMPAIGN),
    ],
};

#[rustfmt::skip]
pub const PROMOTIONS_API: Api = Api {
    id: "pricing/promotions/v1",
    description: "Promotions: discounts on products, shipping and whole orders.",
    scopes: "sfcc.promotions sfcc.promotions.rw",
    operations: &[
        standard("promotionsSearch", "POST /promotions?siteId!", &PROMOTION),
        standard("getPromotion", "GET /promotions/{id}?siteId!", &PROMOTION),
        standard("createPromotion", "PUT /promotions/{id}?siteId!", &PROMOTION),
        standard("updatePromotion", "PATCH /promotions/{id}?siteId!", &PROMOTION),
        standard("deletePromotion", "DELETE /promotions/{id}?siteId!", &PROMOTION),
    ],
};

#[rustfmt::skip]
pub const COUPONS_API: Api = Api {
    id: "pricing/coupons/v1",
    description: "Coupons: the codes that unlock promotions.",
    scopes: "sfcc.promotions sfcc.promotions.rw",
    operations: &[
        standard("couponsSearch", "POST /coupons?siteId!", &COUPON),
        standard("getCoupon", "GET /coupons/{couponId}?siteId!", &COUPON),
        standard("createCoupon", "PUT /coupons/{couponId}?siteId!", &COUPON),
        standard("updateCoupon", "PATCH /coupons/{couponId}?siteId!", &COUPON),
        standard("deleteCoupon", "DELETE /coupons/{couponId}?siteId!", &COUPON),
    ],
};

pub const ASSIGNMENTS_API: Api = Api {
    id: "pricing/assignments/v1",
    description: "Which promotions belong to which campaign.",
    scopes: "sfcc.promotions sfcc.promotions.rw",
    operations: &[special("assignmentsSearch", "POST /assignments?siteId!", search_assignments)],
};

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
