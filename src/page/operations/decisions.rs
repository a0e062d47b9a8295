//! Approving and rejecting. Each takes the ticket that came with the plan, so it holds only for what was shown.

use std::collections::BTreeSet;
use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use scapi_engine::applies::{ApplyOptions, OnConflict};
use scapi_engine::history::PlanState;
use scapi_engine::plans::{Level, Review};
use scapi_engine::{Code, Failure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Visit;
use super::plans::PlanStanding;
use crate::page::secret::new_secret;

const TICKET_KIND: &str = "page-decision";
const TICKET_LIFE: Duration = Duration::from_secs(2 * 60 * 60);

/// What a person was shown. The plan's id is the hash of its writes, but findings depend on the store too.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ShownPlan {
    viewer: String,
    plan_id: String,
    stamp: String,
    checks_sha256: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Choices {
    plan_id: String,
    accepted: Vec<String>,
    left_out_findings: Vec<String>,
    left_out_writes: Vec<usize>,
}

#[derive(Deserialize)]
pub struct ApprovalRequest {
    ticket: String,
    overwrites: bool,
    #[serde(flatten)]
    choices: Choices,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RejectionRequest {
    plan_id: String,
    ticket: String,
    reason: String,
}

impl Visit {
    /// What the choices come to. It decides nothing.
    pub(super) async fn weigh(&self, choices: Choices) -> Result<Value, Failure> {
        let review = self.open_plan(&choices.plan_id).await?;
        let options = choices.into_options(&review).await?;
        let writes = review.summary().writes.saturating_sub(options.skip.len());
        Ok(json!({ "writes": writes, "openChecks": review.open_checks(&options) }))
    }

    pub(super) async fn approve(&self, request: ApprovalRequest) -> Result<Value, Failure> {
        let (_, review) = self.redeem_ticket(&request.ticket, &request.choices.plan_id).await?;
        let mut options = request.choices.into_options(&review).await?;
        options.approver = self.visitor.way;
        options.on_conflict = if request.overwrites { OnConflict::Overwrite } else { OnConflict::Skip };
        // The apply goes on without us.
        let application = review.apply(options).await?;
        Ok(json!({ "runId": application.monitor().id() }))
    }

    pub(super) async fn reject(&self, request: RejectionRequest) -> Result<Value, Failure> {
        let (standing, review) = self.redeem_ticket(&request.ticket, &request.plan_id).await?;
        review.reject(self.visitor.way, Some(request.reason)).await?;
        // A plan that is half applied would go on waiting for the rest.
        if standing.heading.state == PlanState::Incomplete {
            self.in_history(move |history| history.withdraw(&standing.heading.id)).await?;
        }
        Ok(json!({}))
    }

    pub(super) async fn new_ticket(
        &self,
        standing: &PlanStanding,
        review: &Review,
    ) -> Result<String, Failure> {
        let ticket = new_secret()?;
        self.page
            .engine
            .tickets()
            .put(TICKET_KIND, &ticket, &self.shown(standing, review), TICKET_LIFE)
            .await?;
        Ok(ticket)
    }

    /// Spends the ticket, and gives the plan as it is now, if that is still what the visitor saw.
    async fn redeem_ticket(&self, ticket: &str, plan_id: &str) -> Result<(PlanStanding, Review), Failure> {
        let out_of_date = || {
            Failure::new(Code::ApprovalExpired, "This page was out of date, so nothing was decided.")
                .with_hint("Look at the plan as it is now, and decide again.")
        };
        let seen: ShownPlan =
            self.page.engine.tickets().take(TICKET_KIND, ticket).await?.ok_or_else(out_of_date)?;
        let review = self.review_of(&self.standing_of(plan_id).await?.heading).await?;
        // A review takes a while, in which somebody else may decide.
        let standing = self.standing_of(plan_id).await?;
        if seen != self.shown(&standing, &review) {
            return Err(out_of_date());
        }
        self.page.tables.forget_plan(review.id());
        Ok((standing, review))
    }

    fn shown(&self, standing: &PlanStanding, review: &Review) -> ShownPlan {
        let checks = review.summary().findings.iter().filter(|finding| finding.level == Level::Check);
        let checks: Vec<_> = checks.map(|check| (check.code, &check.text, &check.writes)).collect();
        ShownPlan {
            viewer: self.visitor.caller.name().to_owned(),
            plan_id: review.id().to_owned(),
            stamp: standing.stamp(),
            checks_sha256: data_encoding::HEXLOWER
                .encode(digest(&SHA256, json!(checks).to_string().as_bytes()).as_ref()),
        }
    }
}

impl Choices {
    async fn into_options(self, review: &Review) -> Result<ApplyOptions, Failure> {
        let mut left_out: BTreeSet<_> = self.left_out_writes.into_iter().collect();
        for finding in &review.summary().findings {
            if self.left_out_findings.iter().any(|code| code == finding.code.as_str()) {
                left_out.extend(&finding.writes);
            }
        }
        let mut options = ApplyOptions::default();
        options.skip = review.with_dependents(left_out).await?;
        options.accepted = self.accepted;
        Ok(options)
    }
}
