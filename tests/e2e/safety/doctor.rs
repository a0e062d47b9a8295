//! `scapi-run doctor` on the configuration, the policy and the credentials.

use scapi_demo::Options;
use serde_json::{Value, json};

use super::{assert_has, assert_lacks, items, journal_folder, set_policy, text};
use crate::support::{World, finish};

/// The report's line that begins with `name`, with single spaces.
#[track_caller]
fn line(report: &str, name: &str) -> String {
    let line = report.lines().find(|line| line.trim_start().starts_with(name));
    line.unwrap_or_else(|| panic!("no {name} in:\n{report}")).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn error_codes(findings: &Value) -> Vec<&str> {
    items(&findings["errors"]).iter().map(|error| text(&error["code"])).collect()
}

#[test]
fn it_shows_each_setting_with_its_source_and_masks_secrets() {
    let world = World::new();
    let entry =
        json!({ "site-id": "Overridden", "client-id": "demo-admin", "client-secret": "demo-admin-secret" });
    world.write("dw.json", entry.to_string());
    world.write(".env", "SFCC_SITE_ID=RefArchGlobal\n");
    let doctor = |flags: &[&str]| {
        let mut command = world.command();
        command.env_remove("SFCC_SITE_ID").env_remove("SFCC_CLIENT_ID").env_remove("SFCC_CLIENT_SECRET");
        finish(command.arg("doctor").args(flags))
    };
    let report = doctor(&[]);
    assert_eq!(report.code, Some(0), "{report:?}");
    for (name, value, source) in [
        ("tenant-id", "demo_001", "SFCC_TENANT_ID"),
        ("site-id", "RefArchGlobal", ".env"),
        ("client-secret", "********", "dw.json"),
        ("slas-client-secret", "********", "SFCC_SLAS_CLIENT_SECRET"),
    ] {
        let line = line(&report.stdout, name);
        assert!(line.starts_with(&format!("{name} {value} ")) && line.contains(source), "{line}");
    }
    for output in [report.stdout, doctor(&["--json"]).stdout] {
        assert_lacks(&output, "demo-admin-secret");
        assert_lacks(&output, "demo-storefront-secret");
    }
    assert_eq!(world.tenant.api_requests().len(), 0);
}

#[test]
fn it_shows_both_policies_and_the_rules_that_match_nothing() {
    let world = World::new();
    let rules =
        json!([{ "path": "/products/*", "action": "block" }, { "api": "pricing/**", "action": "confirm" }]);
    set_policy(&world, json!({ "level": "NO_UPDATE", "rules": rules }));
    let report = finish(world.command().env("SFCC_SAFETY_LEVEL", "NO_DELETE").arg("doctor"));
    assert_eq!(report.code, Some(0));
    let (shown, warnings) = report.stdout.split_once("warning:").unwrap();
    for part in
        ["level NO_DELETE", "SFCC_SAFETY_LEVEL", "level NO_UPDATE", "dw.json", "/products/*", "pricing/**"]
    {
        assert_has(shown.split_once("Policy").unwrap().1, part);
    }
    assert_has(warnings, "matches no known operation. Did you mean `**/products/*`?");
    assert_has(warnings, "PUT and PATCH");
    assert_lacks(warnings, "pricing/**");
}

#[test]
fn it_shows_the_default_policy_of_a_production_tenant() {
    let policy = |tenant_id: &str| {
        let world = World::with(Options { tenant_id: tenant_id.into(), ..Options::default() });
        let report = world.run(&["doctor"]).stdout;
        report.split("\n\n").find(|section| section.starts_with("Policy")).unwrap().to_owned()
    };
    assert_has(&policy("demo_001"), "every request is sent");
    assert_has(&policy("demo_prd"), "production");
}

#[test]
fn it_shows_which_scopes_the_credentials_get() {
    let world = World::new();
    let mut command = world.command();
    command.env("SFCC_CLIENT_ID", "demo-reader").env("SFCC_CLIENT_SECRET", "demo-reader-secret");
    let findings = finish(command.args(["doctor", "--json"])).json();
    let has = |list: &Value, scope: &str| items(list).contains(&scope.into());
    let (granted, refused) = (&findings["adminScopes"]["granted"], &findings["adminScopes"]["refused"]);
    assert!(has(granted, "sfcc.products") && !has(granted, "sfcc.products.rw"), "{granted}");
    assert!(has(refused, "sfcc.products.rw") && !has(refused, "sfcc.products"), "{refused}");
    assert!(has(&findings["guestScopes"], "sfcc.shopper-products"));
}

#[test]
fn it_reports_every_problem_at_once_and_fails() {
    let world = World::new();
    let mut command = world.command();
    command.env("SFCC_CLIENT_SECRET", "a-wrong-secret").env("SFCC_SLAS_CLIENT_SECRET", "a-wrong-secret");
    let report = finish(command.env("XDG_DATA_HOME", world.write("file", "")).args(["doctor", "--json"]));
    assert_eq!(report.code, Some(2));
    assert_eq!(
        error_codes(&report.json()),
        ["SCAPI_ADMIN_CREDENTIALS_REJECTED", "SCAPI_SHOPPER_AUTH_FAILED", "SCAPI_JOURNAL_FAILED"]
    );
}

#[test]
fn it_checks_the_sandbox_with_no_configuration_or_a_broken_one() {
    let world = World::new();
    for (file, code) in [("{}", "SCAPI_CONFIG_MISSING"), ("{", "SCAPI_CONFIG_INVALID")] {
        world.write("dw.json", file);
        let findings = finish(world.bare_command().args(["doctor", "--json"])).json();
        assert_eq!(error_codes(&findings), [code]);
        assert!(text(&findings["worker"]["v8"]).starts_with(|first: char| first.is_ascii_digit()));
    }
}

#[test]
fn it_says_where_the_journal_is_or_that_it_is_off() {
    let world = World::new();
    assert_has(&line(&world.run(&["doctor"]).stdout, "folder"), journal_folder(&world).to_str().unwrap());
    assert_eq!(line(&world.run(&["doctor", "--no-journal"]).stdout, "off"), "off no run is recorded");
}
