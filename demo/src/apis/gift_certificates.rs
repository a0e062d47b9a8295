//! Gift certificates. Nothing redeems them here.

use serde_json::Value;

use crate::call::Call;
use crate::collection::Collection;
use crate::reply::{Answer, Reply};
use crate::resource::Resource;
use crate::route::{Api, special, standard};
use crate::seed::GIFT_CERTIFICATES;

const CERTIFICATE: Collection = Collection {
    read_only: "balance maskedGiftCertificateCode transactions",
    defaults: r#"{"enabled": true, "status": "issued"}"#,
    created_status: 200,
    before_save: |_, _, certificate| {
        if certificate["amount"]["value"].as_f64() <= Some(0.0) {
            return Err(Reply::bad_request("A gift certificate needs an 'amount' with a 'value' above 0."));
        }
        certificate["balance"] = certificate["amount"].clone();
        Ok(())
    },
    ..Collection::of(&GIFT_CERTIFICATES)
};

#[rustfmt::skip]
pub const API: Api = Api {
    id: "pricing/gift-certificates/v1",
    description: "Gift certificates and their balances.",
    scopes: "sfcc.gift-certificates sfcc.gift-certificates.rw",
    operations: &[
        special("createGiftCertificate", "PUT /gift-certificates?siteId!", create),
        standard("giftCertificatesSearch", "POST /gift-certificates?siteId!", &CERTIFICATE),
        standard("getGiftCertificate", "GET /gift-certificates/{merchantId}?siteId!", &CERTIFICATE),
        standard("updateGiftCertificate", "PATCH /gift-certificates/{merchantId}?siteId!", &CERTIFICATE),
        standard("deleteGiftCertificate", "DELETE /gift-certificates/{merchantId}?siteId!", &CERTIFICATE),
    ],
};

/// The tenant gives the id, unless the body has one. A certificate that had that id is replaced.
fn create(call: &mut Call) -> Answer {
    let body = call.object()?;
    let id = match body.get("merchantId").and_then(Value::as_str) {
        Some(id) => id.into(),
        None => format!("gift-{:06}", call.store.next_serial(&GIFT_CERTIFICATES)),
    };
    CERTIFICATE.put(call, &Resource::new(&GIFT_CERTIFICATES, call.site(), id), body)
}
