//! Token exports, which are counted and recorded like requests but judged by no policy rule.

use scapi_protocol::{Code, Failure};
use serde_json::Value;

use super::entry::Entry;
use super::{Pipeline, Refusal, Reply};
use crate::journal::{CallKind, CallStatus};
use crate::secrets::named as redact;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Export {
    Slas,
    AccountManager,
}

impl Pipeline<'_> {
    /// `ban` is a reason to refuse it, if the caller knows of one.
    pub fn export<'s>(
        &'s self,
        kind: Export,
        options: &str,
        ban: Option<&str>,
    ) -> Result<impl Future<Output = Result<Reply<'s>, Refusal>> + Send + use<'s>, Failure> {
        self.count()?;
        let this: &'s Pipeline<'s> = self;
        let run = &this.run;
        let name = if kind == Export::Slas { "auth.slas" } else { "auth.accountManager" };
        // Unreadable options are refused with all other bad ones.
        let options: Value = serde_json::from_str(options).unwrap_or(Value::Bool(false));
        let mut entry = Entry::open(run, CallKind::Auth);
        entry.describe_export(name, redact::json(&mut options.clone(), &run.scrubber));
        let ban = ban
            .or(run.plan.map(|_| "this is a dry run"))
            .or(run.reads_only.then_some("the run is held to reads"));
        if let Some(ban) = ban {
            let failure = Failure::new(Code::SafetyBlocked, format!("{name}() is blocked: {ban}."))
                .with_hint(
                    "An exported token is bound by no policy. scapi.request needs none: it adds its own.",
                );
            return Err(entry.fail(failure));
        }
        Ok(async move {
            drop(this.order.lock().await);
            let turn = this.concurrency.acquire().await.ok();
            entry.sending();
            let exported = match kind {
                Export::Slas => Box::pin(run.tokens.export_slas(run.config, &options)).await,
                Export::AccountManager => {
                    Box::pin(run.tokens.export_account_manager(run.config, &options)).await
                }
            };
            entry.set(if exported.is_ok() { CallStatus::Completed } else { CallStatus::Failed });
            let token = exported.map_err(|failure| entry.fail(failure))?;
            Ok(Reply { response: None, payload: token.to_string().into_bytes(), turn })
        })
    }
}
