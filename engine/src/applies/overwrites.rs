//! What an apply that overwrites conflicts would destroy, for the person who is to approve it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use scapi_protocol::Failure;
use scapi_spec::behaviour::EffectKind;

use super::order::{ancestors, key_of};
use crate::plans::plan_file::site_in;
use crate::plans::review::{Review, checked};
use crate::writes::drift::{Baseline, compare};
use crate::writes::earlier_values::{Reader, Standing};
use crate::writes::{Conflict, ConflictCause};

const READS_AT_ONCE: usize = 8;

/// A write that would overwrite somebody's edit.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Overwrite {
    /// Its place in the plan, from 1.
    pub number: usize,
    /// The path and query.
    pub path: String,
    /// With the other person's values.
    pub conflict: Conflict,
}

impl Review {
    /// Reads each write's resource, and gives the conflicts that an apply would meet now.
    pub async fn overwrites(&self) -> Result<Vec<Overwrite>, Failure> {
        let context = Arc::new(self.changes.context(self.changes.config.clone()));
        let (reader, catalog) =
            (&Reader::new(context.clone(), Standing::Unapproved), context.target.routes.catalog());
        let read = async |planned: Result<_, Failure>| {
            let planned = planned?;
            let (intent, effect) = checked(&context, &planned)?;
            let document = match effect.reading() {
                Some(reading) => Some(reader.read_before(&effect, reading, &intent).await),
                None => None,
            };
            Ok::<_, Failure>((planned, intent, effect, document))
        };
        let mut writes = stream::iter(self.file.writes())
            .map(read)
            .buffered(READS_AT_ONCE.min(context.limits.max_concurrency));
        let (mut found, mut left_by_plan, mut emptied) = (Vec::new(), HashMap::new(), HashSet::new());
        while let Some(next) = writes.next().await {
            let (planned, intent, effect, Some(document)) = next? else { continue };
            let resource = key_of(&(&planned.path, site_in(&planned.query)));
            let mut note = |conflict: Conflict| {
                let scrubber = &context.target.scrubber;
                found.push(Overwrite {
                    number: planned.number,
                    path: intent.shown_path(scrubber).0,
                    conflict: conflict.redacted(scrubber),
                });
            };
            let document = match document {
                Ok(document) => left_by_plan.remove(&resource).unwrap_or(document.content),
                Err(cause) => {
                    note(Conflict::new(ConflictCause::Unread(cause.to_string())));
                    continue;
                }
            };
            let is_approximate = planned.reverses.as_ref().is_some_and(|reversed| reversed.is_approximate);
            let baseline = Baseline { before: planned.before.as_ref(), left_by_plan: None, is_approximate };
            compare(&catalog, &planned.request(), &effect, baseline, document.as_ref())
                .conflict
                .into_iter()
                .for_each(&mut note);
            if self.summary.undoes.is_some() && effect.kind() == EffectKind::Deletes {
                let below = reader.added_below(&effect, document.as_ref(), &intent).await;
                match below
                    .unwrap_or_else(|cause| Some(Conflict::new(ConflictCause::Unread(cause.to_string()))))
                {
                    // What it holds now includes what earlier steps will take out.
                    Some(_) if emptied.contains(&key_of(&planned.path)) => {
                        note(Conflict::new(ConflictCause::MayHaveContents(
                            "whatever others have put into it goes with it".to_owned(),
                        )));
                    }
                    below => below.into_iter().for_each(note),
                }
            }
            emptied.extend(ancestors(&planned.path).map(|path| key_of(&path)));
            if self.rewritten.contains(&key_of(&planned.path)) {
                left_by_plan.insert(resource, effect.applied_to(document.as_ref()));
            }
        }
        Ok(found)
    }
}
