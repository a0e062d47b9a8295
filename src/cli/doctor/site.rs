//! Asks the tenant whether it has the configured site.

use scapi_engine::config::Config;
use scapi_engine::{Code, Engine, Execution, Failure, Options};

use super::findings::SiteStatus;

/// Returns `null` if the site exists, and otherwise the ids of those that do.
const PROGRAM: &str = r#"async (siteId) => {
  const { ok, status } = await scapi.call("site/sites/getSiteById", { params: { siteId } });
  if (ok) return null;
  if (status !== 404) throw new Error(`The tenant answered ${status}.`);
  const ids = [];
  for await (const site of scapi.paginate("site/sites/getSites")) ids.push(site.id);
  return ids;
}"#;

/// Fails only if the tenant says that it has no such site. `granted` are the Admin client's scopes.
pub async fn look_up(
    engine: &Engine,
    config: &Config,
    id: &str,
    granted: &[String],
) -> Result<SiteStatus, Failure> {
    if !granted.iter().any(|scope| scope == "sfcc.sites" || scope == "sfcc.sites.rw") {
        return Ok(SiteStatus::Unchecked {
            reason: "that takes a SLAS client, or the scope sfcc.sites".into(),
        });
    }
    // A program's requests pass the policy like any others. It has an engine of its own, which keeps no journal.
    let engine = Engine::new(Options { journal: false, ..engine.options().clone() });
    let input = serde_json::value::to_raw_value(id).ok();
    let outcome = engine
        .execute(Execution { code: PROGRAM.into(), input, reads_only: true, ..Execution::default() })
        .await;
    engine.shutdown().await;
    let sites: Vec<String> = match outcome.result.map(|result| serde_json::from_str(result.get())) {
        Ok(Ok(None)) => return Ok(SiteStatus::Found),
        Ok(Ok(Some(sites))) => sites,
        Ok(Err(_)) => {
            return Ok(SiteStatus::Unchecked { reason: "the tenant listed a site with no id".into() });
        }
        Err(failure) => return Ok(SiteStatus::Unchecked { reason: failure.message }),
    };
    let setting = config.settings.iter().find(|setting| setting.name == "site-id");
    let source = setting.map_or("site-id", |setting| &setting.source);
    Err(Failure::new(
        Code::ConfigInvalid,
        format!("{source} names the site \"{id}\", which the tenant doesn't have."),
    )
    .with_hint(format!("Its sites are {}. Case counts.", sites.join(", "))))
}
