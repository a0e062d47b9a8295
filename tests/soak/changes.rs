//! A change from start to finish: a sheet becomes a plan, which is approved in a form or on the page, and undone.

use std::fs;

use serde_json::{Value, json};

use crate::client::execution;
use crate::session::Session;
use crate::tally::{Ending, expect, was_killed};

const WRITES: usize = 3;
/// The programs keep to the products before it.
const FIRST_PRODUCT: usize = 201;

const REBRAND: &str = r#"async ({ sheet }) => {
  for await (const { SKU: productId, Brand: brand } of files.read(sheet))
    await scapi.call("product/products/updateProduct", { params: { productId }, body: { brand } });
  return sheet;
}"#;

const IMPORT: &str = r#"async ({ sheet }) =>
  (await codemode.run("builtin/import", { kind: "products", file: sheet })).ok && sheet"#;

type Brands = [String; WRITES];

/// Each lane has products of its own, so that what they hold is this change's doing alone.
pub struct Change<'a> {
    session: &'a Session<'a>,
    number: usize,
    products: [String; WRITES],
}

impl<'a> Change<'a> {
    pub fn new(session: &'a Session<'a>, lane: usize, number: usize) -> Self {
        let products =
            std::array::from_fn(|index| format!("SKU-{:05}", FIRST_PRODUCT + lane * WRITES + index));
        Self { session, number, products }
    }

    pub async fn run(self, random: &mut fastrand::Rng) -> Ending {
        let (old, planned) = (self.brands("old"), self.brands("planned"));
        self.products
            .iter()
            .zip(&old)
            .for_each(|(product, brand)| self.edit_as_somebody_else(product, brand));

        let plan = self.plan(&planned, if random.bool() { REBRAND } else { IMPORT }).await?;
        self.expect_stored(&old)?;
        if was_killed(&plan) {
            if plan["planId"].is_string() {
                expect(&self.apply(&plan).await, json!({ "code": "SCAPI_PLAN_INVALID" }))?;
            }
            return Ok("a dry run whose worker was killed, and which left no plan to apply");
        }

        let report =
            if random.bool() { self.apply(&plan).await } else { self.approve_on_page(&plan).await? };
        expect(
            &report,
            json!({ "status": "completed", "planId": plan["planId"], "summary": { "applied": WRITES } }),
        )?;
        self.expect_applied(&planned, &planned)?;
        match random.usize(..8) {
            0 => {
                let again = self.apply(&plan).await;
                expect(&again, json!({ "status": "completed", "summary": { "unchanged": WRITES } }))?;
                self.undo(&again, json!({ "code": null, "summary": { "applied": WRITES } })).await?;
                self.expect_applied(&old, &old).map(|()| "a plan applied twice, and undone")
            }
            1 => {
                let mut spared = old.clone();
                spared[0] = format!("theirs-{}", self.number);
                self.edit_as_somebody_else(&self.products[0], &spared[0]);
                let summary = json!({ "applied": WRITES - 1, "conflict": 1 });
                self.undo(&report, json!({ "code": "SCAPI_PLAN_CONFLICT", "summary": summary })).await?;
                self.expect_applied(&old[1..], &spared)
                    .map(|()| "a plan applied, and undone but for a later edit")
            }
            _ => {
                self.undo(&report, json!({ "code": null, "summary": { "applied": WRITES } })).await?;
                self.expect_applied(&old, &old).map(|()| "a plan applied and undone")
            }
        }
    }

    async fn plan(&self, brands: &Brands, program: &str) -> Result<Value, String> {
        let sheet = format!("in/brands-{}.csv", self.number);
        let rows: String =
            self.products.iter().zip(brands).map(|(product, brand)| format!("{product},{brand}\n")).collect();
        let path = self.session.world.write(&sheet, format!("SKU,Brand\n{rows}"));
        let mut call = execution(program);
        call["arguments"]["input"] = json!({ "sheet": sheet });
        call["arguments"]["dryRun"] = true.into();
        let plan = self.session.execute(call).await;
        fs::remove_file(path).unwrap();
        if !was_killed(&plan) {
            let summary = json!({ "writes": WRITES, "byField": { "brand": WRITES }, "obstacles": [] });
            expect(&plan, json!({ "result": sheet, "summary": summary }))?;
        }
        Ok(plan)
    }

    async fn apply(&self, plan: &Value) -> Value {
        self.session.call("scapi_apply", json!({ "planId": plan["planId"] })).await
    }

    /// As the App in a chat does. Gives the report that the assistant then gets.
    async fn approve_on_page(&self, plan: &Value) -> Result<Value, String> {
        let shown = self.session.ask_page("plan", json!({ "planId": plan["planId"] })).await;
        expect(&shown, json!({ "writes": WRITES, "state": "waiting" }))?;
        let approval = json!({
            "planId": plan["planId"], "ticket": shown["ticket"], "overwrites": false,
            "accepted": [], "leftOutFindings": [], "leftOutWrites": [],
        });
        let started = self.session.ask_page("approve", approval).await;
        Ok(self
            .session
            .call("scapi_changes", json!({ "executionId": started["runId"], "waitSeconds": 30 }))
            .await)
    }

    async fn undo(&self, report: &Value, wanted: Value) -> Result<(), String> {
        let arguments = json!({ "executionId": report["executionId"], "undo": true });
        let plan = self.session.call("scapi_changes", arguments).await;
        expect(&plan, json!({ "summary": { "writes": WRITES, "notRestored": null } }))?;
        expect(&self.apply(&plan).await, wanted)
    }

    fn brands(&self, word: &str) -> Brands {
        std::array::from_fn(|index| format!("{word}-{}-{index}", self.number))
    }

    fn expect_applied(&self, sent: &[String], stored: &Brands) -> Result<(), String> {
        sent.iter().for_each(|brand| self.session.writes.borrow_mut().note_applied(brand));
        self.expect_stored(stored)
    }

    fn expect_stored(&self, brands: &Brands) -> Result<(), String> {
        let mut products = self.products.iter().zip(brands);
        products.try_for_each(|(product, brand)| {
            expect(&self.ask_tenant("GET", product, None)["brand"], json!(brand))
        })
    }

    fn edit_as_somebody_else(&self, product: &str, brand: &str) {
        self.ask_tenant("PATCH", product, Some(json!({ "brand": brand })));
    }

    fn ask_tenant(&self, method: &str, product: &str, body: Option<Value>) -> Value {
        let tenant = &self.session.world.tenant;
        let path =
            format!("/product/products/v1/organizations/{}/products/{product}", tenant.organization_id());
        let (status, document) = tenant.admin_request(method, &path, body);
        assert_eq!(status, 200, "{document}");
        document
    }
}
