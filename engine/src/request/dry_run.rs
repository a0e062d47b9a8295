//! Stands in for a write, and finds out what it would have changed.

use reqwest::Method;
use serde_json::{Map, Value};

use super::Pipeline;
use super::arguments::Arguments;
use super::entry::Entry;
use super::plan::{MAX_CHANGES, Plan, PlannedWrite, compare};
use super::prepare::{Body, Prepared, prepare};
use super::query::declared;
use super::response::Response;
use crate::policy::{Action, Verdict};
use crate::secrets::Scrubber;
use crate::secrets::named as redact;

const LISTED_FIELDS: usize = 20;
const NO_ROOM: &str = "The plan is too large to hold all of this write's body and changes.";

/// What the write's path holds today.
enum Present {
    /// The path has no GET of one document.
    NotReadable,
    Absent,
    Document(Value),
}

impl Pipeline<'_> {
    pub(super) async fn rehearse(
        &self,
        request: &Prepared,
        verdict: Verdict,
        place: usize,
        plan: &Plan,
    ) -> Response {
        let body = request.body.clone().unwrap_or_default();
        let mut write = PlannedWrite {
            operation: request.operation.call_id().to_string(),
            method: request.method.to_string(),
            path: request.shown_target(&self.run.scrubber).0,
            body: None,
            verdict: verdict.action,
            reason: verdict.reason,
            exists: None,
            changes: None,
            warnings: self.unknown_fields(request).into_iter().collect(),
        };
        let shown = request.shown_body(&self.run.scrubber).0;
        if shown.as_ref().is_none_or(|body| plan.admits_body(body)) {
            write.body = shown;
            // Listed first, in case the run ends during the read.
            plan.put(place, write.clone());
            match self.read_present(request).await {
                Ok(present) => describe_changes(&mut write, request, present, &self.run.scrubber),
                Err(cause) => write.warnings.push(format!("The present values are unknown: {cause}")),
            }
            if write.changes.take_if(|changes| !plan.admits_changes(changes)).is_some() {
                write.warnings.push(NO_ROOM.to_owned());
            }
        } else {
            write.warnings.push(NO_ROOM.to_owned());
        }
        plan.put(place, write);
        Response::stand_in(body.into())
    }

    fn unknown_fields(&self, request: &Prepared) -> Option<String> {
        let body = serde_json::from_slice(request.body.as_ref()?).ok()?;
        let unknown = self.routes.catalog().unknown_body_fields(&request.operation, &body);
        let unknown: Vec<_> = unknown.iter().map(|field| redact::text(field, &self.run.scrubber)).collect();
        warn_of_fields("The contract doesn't know these body fields", &unknown)
    }

    async fn read_present(&self, write: &Prepared) -> Result<Present, String> {
        let catalog = self.routes.catalog();
        let route = catalog.route("GET", write.url.path()).ok();
        let Some(getter) =
            route.map(|route| route.operation).filter(|getter| getter.path == write.operation.path)
        else {
            return Ok(Present::NotReadable);
        };
        // A POST to a list adds to it, and has no earlier values.
        if write.method == Method::POST && declared(&getter.parameters, "limit").is_some() {
            return Ok(Present::NotReadable);
        }
        let mut query = write.query.clone();
        query.retain(|name, _| declared(&getter.parameters, name).is_some());
        let arguments =
            Arguments { method: Method::GET, path: write.url.path().to_owned(), params: Map::new(), query };
        let read = prepare(&arguments, Body::default(), self.run.config, self.run.limits, &catalog);
        let read = read.map_err(|failure| failure.to_string())?;
        let verdict = read.judge(&self.run.config.policy, &catalog);
        let mut entry = Entry::unlisted(&self.run);
        entry.describe(&read, &verdict);
        if verdict.action != Action::Allow {
            return Err(format!("reading them is {}.", verdict.reason));
        }
        let response =
            self.send(&read, &mut entry).await.map_err(|failure| entry.fail(failure).to_string())?;
        match response.status {
            404 => Ok(Present::Absent),
            200 => Ok(Present::Document(
                serde_json::from_slice(&response.body).map_err(|_| "they are not JSON.")?,
            )),
            status => Err(format!("reading them gave HTTP {status}.")),
        }
    }
}

fn warn_of_fields(warning: &str, fields: &[String]) -> Option<String> {
    let listed = fields.get(..fields.len().min(LISTED_FIELDS)).filter(|listed| !listed.is_empty())?;
    let unlisted = fields.len() - listed.len();
    let more = if unlisted > 0 { format!(" and {unlisted} more") } else { String::new() };
    Some(crate::text::cut(&format!("{warning}: {}{more}.", listed.join(", ")), 2000).into_owned())
}

fn describe_changes(write: &mut PlannedWrite, request: &Prepared, present: Present, scrubber: &Scrubber) {
    let method = &request.method;
    let mut before = match present {
        Present::NotReadable => return,
        Present::Absent => None,
        Present::Document(document) => Some(document),
    };
    let (puts, deletes) = (method == Method::PUT, method == Method::DELETE);
    let replaces = deletes || (puts && request.body.is_some());
    let sent: Option<Value> = request.body.as_ref().and_then(|body| serde_json::from_slice(body).ok());
    let actual = compare(before.as_ref(), sent.as_ref().filter(|_| !deletes), replaces);
    if let Some(document) = &mut before {
        redact::json(document, scrubber);
    }
    let mut changes = compare(before.as_ref(), write.body.as_ref().filter(|_| !deletes), replaces);
    // Redaction keeps a document's shape, so both lists have the same fields.
    let masked: Vec<_> = (actual.into_iter().zip(&changes))
        .filter(|(actual, shown)| actual.before != actual.after && shown.before == shown.after)
        .map(|(_, shown)| shown.field.clone())
        .collect();
    write.warnings.extend(warn_of_fields("These fields change where they are redacted", &masked));
    if changes.len() > MAX_CHANGES {
        changes.truncate(MAX_CHANGES);
        write.warnings.push(format!("Only the first {MAX_CHANGES} fields are compared; it touches more."));
    }
    if puts && changes.iter().any(|change| change.after.is_none()) {
        write
            .warnings
            .push("PUT replaces the document: fields left out may be reset. PATCH keeps them.".to_owned());
    }
    if before.is_none() && (deletes || method == Method::PATCH) {
        write.warnings.push(
            "Nothing is at this path now, so the write would fail unless an earlier one creates it."
                .to_owned(),
        );
    }
    (write.exists, write.changes) = (Some(before.is_some()), Some(changes));
}
