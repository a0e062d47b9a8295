//! A second instance, beside the one that a run selects.

use Action::{Allow, Block};
use scapi_engine::config::resolve_other_instance;

use super::*;

fn entries() -> Value {
    let blocked = |method: &str| json!({"rules": [{"method": method, "action": "block"}]});
    json!({"configs": [
        {"name": "dev", "active": true, "short-code": "aaaa", "tenant-id": "abcd_dev", "client-id": "a",
         "client-secret": "dev-secret", "safety": blocked("GET")},
        {"name": "staging", "short-code": "bbbb", "tenant-id": "abcd_stg", "hostname": "stg.example",
         "client-id": "a", "client-secret": "stg-secret", "safety": blocked("PUT")},
        {"name": "bare", "short-code": "bbbb", "tenant-id": "abcd_002"},
    ]})
}

fn other(home: &Home, name: &str) -> Result<Config, Failure> {
    resolve_other_instance(&home.launch, &Selection::default(), name)
}

#[test]
fn its_tenant_site_and_credentials_come_only_from_its_entry() {
    let variables = "SFCC_SHORTCODE SFCC_TENANT_ID SFCC_TENANT_GROUP_ID SFCC_SITE_ID SFCC_CLIENT_ID SFCC_CLIENT_SECRET \
        SFCC_SLAS_CLIENT_ID SFCC_OAUTH_SCOPES SFCC_SERVER PUBLIC__app__defaultSiteId";
    let variables = || variables.split_whitespace();
    let clean = || Home::new().dw(entries());
    let homes = [
        variables().fold(clean(), |home, name| home.env(name, "first")),
        clean().dotenv(&variables().map(|name| format!("{name}=first\n")).collect::<String>()),
        clean().json("shop/package.json", json!({"b2c": {"siteId": "first"}})),
    ];
    for home in homes {
        assert_eq!(home.config().site_id.as_deref(), Some("first"));
        let config = other(&home, "staging").unwrap();
        assert_eq!((tenant(&config), client(&config)), (Some("abcd_stg"), Some(("a", Some("stg-secret")))));
        assert!(config.settings.iter().all(|setting| setting.source.contains("dw.json")), "{config:?}");
        assert_eq!(config.resolution.configuration.instance_name.as_deref(), Some("staging"));
    }
}

#[test]
fn the_hosts_of_the_process_apply_and_those_of_dotenv_do_not() {
    let hosts = |home: &Home| {
        let config = other(home, "staging").unwrap();
        [config.scapi_origin.unwrap(), config.admin.unwrap().token_url]
            .map(|url| url.host_str().unwrap().to_owned())
    };
    let home = Home::new().dw(entries()).dotenv("SFCC_SCAPI_BASE_URL=https://c.example");
    assert_eq!(hosts(&home), ["bbbb.api.commercecloud.salesforce.com", "account.demandware.com"]);
    let home =
        home.env("SFCC_SCAPI_BASE_URL", "https://a.example").env("SFCC_ACCOUNT_MANAGER_HOST", "b.example");
    assert_eq!(hosts(&home), ["a.example", "b.example"]);
}

#[test]
fn it_has_its_own_policy_and_the_users() {
    let mut home = Home::new().dw(entries()).env("SFCC_SAFETY_LEVEL", "NO_DELETE");
    home.launch.selection = instance("dev");
    let config = other(&home, "staging").unwrap();
    assert_eq!(
        ["GET", "PATCH", "PUT", "DELETE"].map(|method| action(&config, method)),
        [Allow, Allow, Block, Block]
    );
    home.launch.read_only = true;
    assert_eq!(action(&other(&home, "staging").unwrap(), "PATCH"), Block);
}

#[test]
fn a_call_sheds_no_policy_and_leaves_no_pin_by_bringing_its_own_entry() {
    let lax = json!({"name": "staging", "short-code": "bbbb", "tenant-id": "abcd_stg", "client-id": "z"});
    let mut home = Home::new().dw(entries()).json("other/dw.json", lax);
    let through_other = |home: &Home| resolve_other_instance(&home.launch, &home.project("other"), "staging");
    assert_eq!(action(&through_other(&home).unwrap(), "PUT"), Block);
    home.launch.selection = config_path("dw.json");
    assert_eq!(client(&through_other(&home).unwrap()), Some(("a", Some("stg-secret"))));
    let by_path = resolve_other_instance(&home.launch, &config_path("../other/dw.json"), "staging");
    assert_has(&refusal(by_path), "--config pins");
}

#[test]
fn an_unknown_or_incomplete_entry_is_refused() {
    let mut home = Home::new().dw(entries()).env("SFCC_CLIENT_ID", "a");
    assert_has(&refusal(other(&home, "stg")), r#"--with-instance names the unknown instance "stg""#);
    assert_eq!(
        other(&home, "bare").unwrap_err().to_string(),
        r#"SCAPI_CONFIG_MISSING: The instance "bare" has no `client-id`."#
    );
    home.launch.isolated = true;
    assert_eq!(other(&home, "staging").unwrap().resolution.configuration.instance_name, None);
}
