//! Makes a plan that was rehearsed on one tenant into a plan for another.

use std::collections::HashSet;
use std::sync::Arc;

use scapi_protocol::{Code, Failure};
use scapi_spec::Catalog;
use scapi_spec::behaviour::{Effect, Request};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::Uuid;

use super::dry_run::DryRun;
use super::obstacle::Obstacle;
use super::plan_file::{PlanEnd, PlanHeader, PlanLine, PlanWrite};
use super::review::Review;
use super::scope::Changes;
use crate::access::Permission;
use crate::request::check;
use crate::text::cut;
use crate::writes::field_change::field_changes;
use crate::writes::plain_write::Grounds;
use crate::writes::{Conflict, ConflictCause};

/// The plan that another was made from.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Rehearsal {
    plan: String,
    organization_id: String,
}

impl Rehearsal {
    /// Any file can name a rehearsal, so whether that was applied comes from our own history. It blocks.
    pub fn sentence(&self, changes: &Changes) -> String {
        let archive = &changes.journal.archive;
        let stored = archive
            .plan(&self.plan)
            .ok()
            .flatten()
            .filter(|plan| plan.organization_id == self.organization_id);
        let run = stored.and_then(|plan| archive.last_apply(&plan).ok().flatten());
        let plan: String = self.plan.chars().take(8).collect();
        let tenant = cut(&self.organization_id, 40);
        match run {
            Some(run) => format!(
                "It repeats plan {plan}, which run {:.8} applied to {tenant}.",
                run.start.execution_id.to_string()
            ),
            None => format!(
                "It repeats plan {plan}, which was made for {tenant}. No apply of that is recorded here."
            ),
        }
    }
}

impl Changes {
    /// Saves and opens a plan that makes the changes of `rehearsed` on this tenant, from this tenant's own values. It
    /// lacks the writes that were left out when `rehearsed` was applied.
    pub async fn plan_again(
        &self,
        rehearsed: &Review,
        title: Option<String>,
        time_zone: Option<String>,
    ) -> Result<Review, Failure> {
        self.caller.require(Permission::Plan)?;
        let summary = rehearsed.summary();
        if let Some(obstacle) =
            summary.obstacles.iter().find(|it| !matches!(it, Obstacle::OtherTenant { .. }))
        {
            return Err(Failure::new(
                Code::PlanInvalid,
                format!("That plan could not be applied anywhere. {obstacle}"),
            )
            .with_hint("Mend the cause, and rehearse it again."));
        }
        let left_out = rehearsed.left_out_earlier().await?;
        let mut header =
            PlanHeader::new(Uuid::new_v4().simple().to_string(), self.target()?, self.caller.name(), None);
        header.title = title.or_else(|| summary.title.clone());
        header.time_zone = time_zone.or_else(|| summary.time_zone.clone());
        header.planned_at = Some(jiff::Timestamp::now());
        header.rehearsal = Some(Rehearsal {
            plan: rehearsed.id().to_owned(),
            organization_id: summary.organization_id.clone(),
        });

        let context = Arc::new(self.context(self.config.clone()));
        let dry_run = DryRun::start(
            context.clone(),
            Arc::default(),
            context.limits.max_plan_writes,
            self.clone(),
            Some(header),
        );
        let mut end = PlanEnd::default();
        for line in rehearsed.file.lines() {
            match line? {
                PlanLine::Write(write) if !left_out.contains(&write.number) => {
                    let request = Request {
                        path: for_tenant(&write.path, check::organization_for(&write.path, &self.config)?),
                        ..write.request()
                    };
                    let intent = check::request(&context, &request, write.headers, None)?;
                    let expected = write.exists.map(|_| write.before.unwrap_or_default());
                    dry_run
                        .hold(dry_run.admit()?, intent, Grounds { answers_seen: 0, expected }, write.note)
                        .await?;
                }
                PlanLine::End(rehearsed_end) => end = rehearsed_end,
                _ => {}
            }
        }
        let ending = dry_run.finish(None, end).await?;
        let not_saved =
            || Failure::new(Code::StorageFailed, ending.warnings.join(" ")).with_hint("Nothing was sent.");
        ending.review.filter(|_| ending.is_saved).ok_or_else(not_saved)
    }
}

fn for_tenant(path: &str, organization_id: &str) -> String {
    let Some((api, rest)) = path.split_once("/organizations/") else { return path.to_owned() };
    let beneath = rest.find('/').map_or("", |slash| &rest[slash..]);
    format!("{api}/organizations/{organization_id}{beneath}")
}

/// Fits a write, which has this tenant's earlier values by now, to this tenant. It keeps the elements that only this
/// tenant has, such as a dated price, and notes what else differs from `rehearsed`: the other tenant's values, or
/// null if the resource was absent there.
pub(super) fn fit_to_tenant(catalog: &Catalog, write: &mut PlanWrite, effect: &Effect, rehearsed: &Value) {
    if write.exists.is_none() {
        return;
    }
    let (there, here) = (Some(rehearsed).filter(|state| state.is_object()), write.before.as_ref());
    if let Some(body) = effect.rebased(Some(there.unwrap_or(&json!({}))), here) {
        write.body = Some(body);
    }
    // A difference that the write leaves alone, or that is its goal already, needs no decision.
    let intended = catalog.effect(&write.request()).intended();
    let overwritten: HashSet<_> =
        field_changes(effect, here, intended.as_ref()).into_iter().map(|change| change.field).collect();
    let mut fields = field_changes(effect, there, here);
    fields.retain(|change| {
        overwritten.contains(&change.field) && effect.position_field() != Some(change.field.as_str())
    });
    write.differs = match (there, here) {
        (Some(_), None) if intended.is_some() => Some(Conflict::new(ConflictCause::Deleted)),
        (_, Some(_)) if !fields.is_empty() => {
            Some(Conflict { fields, ..Conflict::new(ConflictCause::Changed) })
        }
        _ => None,
    };
}
