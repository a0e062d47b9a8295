//! Which source and which instance win.

use scapi_engine::config::{ClientAuthMethod, Folders, SchemaSource, Tenant};

use super::*;

#[test]
fn each_source_beats_the_weaker_ones() {
    let mut home = Home::new();
    type Step = fn(Home) -> Home;
    let steps: [(Step, &str); 5] = [
        (|home| home.json("shop/package.json", json!({"b2c": {"siteId": "package"}})), "package"),
        (|home| home.env("PUBLIC__app__defaultSiteId", "storefront"), "storefront"),
        (|home| home.dw(json!({"site-id": "dw"})), "dw"),
        (|home| home.dotenv("SFCC_SITE_ID=dotenv"), "dotenv"),
        (|home| home.env("SFCC_SITE_ID", "process"), "process"),
    ];
    for (step, site) in steps {
        home = step(home);
        assert_eq!(home.config().site_id.as_deref(), Some(site));
    }
    assert_eq!(home.env("SFCC_SITE_ID", " ").config().site_id.as_deref(), Some("dotenv"));
}

#[test]
fn nothing_configured_fails_only_when_a_target_is_needed() {
    let config = Home::new().env("SFCC_TENANT_ID", "abcd_001").config();
    let failure = config.target().unwrap_err();
    assert_eq!(failure.code, Code::ConfigMissing);
    assert_has(&failure.message, "No short code");
    assert_eq!(config.resolution.configuration.source, "none");
}

#[test]
fn parent_folders_are_not_searched() {
    let home = Home::new().json("dw.json", json!({"tenant-id": "abcd_001"})).file(".env", "SFCC_SITE_ID=a");
    assert_eq!(home.config().settings, []);
}

#[test]
fn every_alias_sets_its_field() {
    let value = |home: Home, name: &str| {
        home.config().settings.into_iter().find(|setting| setting.name == name).map(|setting| setting.value)
    };
    let aliases: [(&str, &[&str], &[&str]); 6] = [
        (
            "short-code",
            &["shortCode", "scapi-shortcode", "scapiShortcode"],
            &["SFCC_SHORTCODE", "SFCC_SHORT_CODE", "PUBLIC__app__commerce__api__shortCode"],
        ),
        ("tenant-id", &["tenantId"], &["SFCC_TENANT_ID", "PUBLIC__app__commerce__api__organizationId"]),
        ("client-id", &["clientId"], &["SFCC_CLIENT_ID", "SFCC_OAUTH_CLIENT_ID"]),
        (
            "slas-client-id",
            &["slasClientId"],
            &["SFCC_SLAS_CLIENT_ID", "PUBLIC__app__commerce__api__clientId"],
        ),
        ("account-manager-host", &["accountManagerHost"], &["SFCC_ACCOUNT_MANAGER_HOST", "SFCC_LOGIN_URL"]),
        ("hostname", &["server"], &["SFCC_SERVER"]),
    ];
    for (name, keys, variables) in aliases {
        let by_key = keys.iter().chain([&name]).map(|key| (key, Home::new().dw(json!({*key: "x1"}))));
        let by_variable = variables.iter().flat_map(|variable| {
            [Home::new().env(variable, "x1"), Home::new().dotenv(&format!("{variable}=x1"))]
                .map(|home| (variable, home))
        });
        for (alias, home) in by_key.chain(by_variable) {
            assert_eq!(value(home, name).as_deref(), Some("x1"), "{alias}");
        }
    }
    let both = Home::new().env("SFCC_SHORT_CODE", "weak").env("SFCC_SHORTCODE", "strong");
    assert_eq!(value(both, "short-code").unwrap(), "strong");
    assert_eq!(
        value(Home::new().dw(json!({"siteId": "first", "site-id": "second"})), "site-id").unwrap(),
        "first"
    );
}

#[test]
fn every_spelling_of_a_tenant_is_one_tenant() {
    for text in
        ["abcd_001", "abcd-001", " f_ecom_abcd_001 ", "ABCD-001", "abcd-001.dx.commercecloud.salesforce.com"]
    {
        let tenant = Tenant::parse(text).unwrap();
        assert_eq!((tenant.id(), tenant.organization_id()), ("abcd_001", "f_ecom_abcd_001"));
    }
    for text in ["f_ecom_", "abcd/001", "abcd 001", "abcd_001%2f", "https://abcd-001.example"] {
        assert_has(&Home::new().env("SFCC_TENANT_ID", text).error(), "SFCC_TENANT_ID is not a tenant id");
    }
    assert!(Tenant::parse("ABCD-PRD").unwrap().is_production());
    assert!(!Tenant::parse("prd_001").unwrap().is_production());
}

#[test]
fn a_tenant_groups_id_is_safe_in_a_path() {
    let home = Home::new().dw(json!({"tenantGroupId": "Group-1_a"}));
    assert_eq!(home.config().tenant_group_id(), Some("Group-1_a"));
    assert_eq!(home.env("SFCC_TENANT_GROUP_ID", " b ").config().tenant_group_id(), Some("b"));
    for text in ["..", "a/b", "a%2Fb", "a?b", "a b"] {
        assert_has(&Home::new().env("SFCC_TENANT_GROUP_ID", text).error(), "is not a tenant group's id");
    }
}

#[test]
fn an_id_and_its_secret_stay_together() {
    let stored = || Home::new().dw(json!({"client-id": "dw", "client-secret": "dw-secret"}));
    assert_eq!(client(&stored().config()), Some(("dw", Some("dw-secret"))));
    assert_eq!(client(&stored().env("SFCC_CLIENT_ID", "dw").config()), Some(("dw", Some("dw-secret"))));
    assert_eq!(client(&stored().env("SFCC_CLIENT_SECRET", "own").config()), Some(("dw", Some("own"))));
    assert_eq!(client(&stored().env("SFCC_CLIENT_ID", "other").config()), Some(("other", None)));
    assert_eq!(client(&stored().dotenv("SFCC_CLIENT_SECRET=own").config()), None);

    let config = stored().dotenv("SFCC_CLIENT_ID=dotenv").config();
    assert_eq!(client(&config), Some(("dotenv", None)));
    assert_has(&config.warnings[0], "dw.json line 3 is not used");
}

#[test]
fn so_do_those_of_slas() {
    let slas = |home: Home| {
        let slas = home.config().slas.unwrap();
        (slas.id, slas.secret.map(|secret| secret.expose_secret().to_owned()))
    };
    let storefront = || {
        Home::new().dotenv("PUBLIC__app__commerce__api__clientId=next").env("COMMERCE_API_SLAS_SECRET", "s")
    };
    assert_eq!(slas(storefront()), ("next".into(), Some("s".into())));
    assert_eq!(slas(storefront().dw(json!({"slas-client-id": "dw"}))), ("dw".into(), None));
}

#[test]
fn the_first_usable_auth_method_is_taken() {
    let home =
        || Home::new().dw(json!({"client-id": "a", "client-secret": "s", "jwt-key-path": "~/key.pem"}));
    let credential = |home: &Home| home.config().admin.unwrap().credential;
    assert!(matches!(credential(&home()), AdminCredential::Secret { method: ClientAuthMethod::Basic, .. }));
    let in_body = home().env("SFCC_CLIENT_AUTH_METHOD", "body");
    assert!(matches!(credential(&in_body), AdminCredential::Secret { method: ClientAuthMethod::Body, .. }));
    let jwt = home().env("SFCC_AUTH_METHODS", "implicit, jwt, client-credentials");
    assert!(
        matches!(credential(&jwt), AdminCredential::Jwt { key_path, .. } if key_path == jwt.path("key.pem"))
    );
    assert!(matches!(credential(&home().env("SFCC_CLIENT_ID", "b")), AdminCredential::BrowserOnly));
    let browser = Home::new().dw(json!({"client-id": "a", "client-secret": "s", "user-auth": true}));
    assert!(matches!(credential(&browser), AdminCredential::BrowserOnly));

    assert_has(&home().env("SFCC_AUTH_METHODS", "oauth").error(), "lists an unknown method");
    assert_has(&Home::new().dw(json!({"user-auth": true, "auth-methods": ["jwt"]})).error(), "together with");
}

#[test]
fn lists_are_arrays_or_separated_by_commas() {
    let mut home = Home::new()
        .dw(json!({"client-id": "a", "scapi-schemas": ["a,b", "https://example.com/v1.json"]}))
        .env("SFCC_OAUTH_SCOPES", " mail, roles  tenantFilter,");
    let config = home.config();
    assert_eq!(config.admin.unwrap().scopes, ["mail", "roles", "tenantFilter"]);
    let url = SchemaSource::Url("https://example.com/v1.json".parse().unwrap());
    assert_eq!(config.schemas, [SchemaSource::Path(home.path("shop/a,b")), url]);
    home.launch.scapi_schemas = vec!["flag".into()];
    assert_eq!(home.config().schemas, [SchemaSource::Path(home.path("shop/flag"))]);
}

fn instances() -> Home {
    Home::new().dw(json!({
        "name": "root", "tenant-id": "abcd_001", "site-id": "RootSite",
        "configs": [
            {"name": "dev", "tenant-id": "abcd_dev", "hostname": "dev.example", "active": true},
            {"name": "stg", "tenant-id": "abcd_stg"},
        ],
    }))
}

#[test]
fn one_entry_is_used_and_inherits_nothing() {
    let home = instances();
    let config = home.config();
    assert_eq!((tenant(&config), config.site_id.as_deref()), (Some("abcd_dev"), None));
    let path = |relative| home.path(relative).to_str().unwrap().to_owned();
    let resolution = json!({
        "projectDirectory": {"path": path("shop"), "source": "cwd"},
        "configuration":
            {"path": path("shop/dw.json"), "source": "projectDirectory", "instanceName": "dev", "hostname": "dev.example"},
    });
    assert_eq!(json!(config.resolution), resolution);
    assert_eq!(tenant(&home.call(&instance("root")).unwrap()), Some("abcd_001"));
    assert_eq!(tenant(&instances().dotenv("SFCC_INSTANCE=stg").config()), Some("abcd_stg"));
    let both = instances().dotenv("SFCC_INSTANCE=stg").env("SFCC_INSTANCE", "root");
    assert_eq!(tenant(&both.config()), Some("abcd_001"));
}

#[test]
fn an_unknown_instance_is_refused() {
    let error = refusal(instances().call(&instance("Stg")));
    assert_has(&error, r#"instanceName names the unknown instance "Stg""#);
    assert_has(&error, "root, dev, stg");
    let unnamed = Home::new().dw(json!({"tenant-id": "abcd_prd"}));
    assert_has(&refusal(unnamed.call(&instance("dev"))), "has a name");
    assert_has(&Home::new().env("SFCC_INSTANCE", "dev").error(), "There is no dw.json");
}

#[test]
fn a_file_with_no_default_entry_selects_none_and_says_so() {
    let config = Home::new().dw(json!({"configs": [{"name": "prd", "tenant-id": "abcd_prd"}]})).config();
    assert_eq!(tenant(&config), None);
    assert_has(&config.warnings[0], "No instance is selected");
    assert_eq!(tenant(&Home::new().dw(json!({"tenant-id": "abcd_prd", "active": false})).config()), None);
}

#[test]
fn the_file_is_chosen_by_call_flag_variable_project_or_global_default() {
    let chosen =
        |config: Config| (tenant(&config).map(str::to_owned), config.resolution.configuration.source);
    let is = |tenant: &str, source| (Some(tenant.to_owned()), source);
    let mut home = Home::new().global(json!({"tenant-id": "global"}));
    for name in ["dotenv", "process", "flag", "call"] {
        home = home.json(&format!("shop/{name}.json"), json!({"tenant-id": name}));
    }
    assert_eq!(chosen(home.config()), is("global", "globalDefault"));
    home = home.dw(json!({"tenant-id": "dw"}));
    assert_eq!(chosen(home.config()), is("dw", "projectDirectory"));
    home = home.dotenv("SFCC_CONFIG=dotenv.json");
    assert_eq!(chosen(home.config()), is("dotenv", "projectEnvironment"));
    home = home.env("SFCC_CONFIG", "");
    assert_eq!(chosen(home.config()), (None, "none"));
    home = home.env("SFCC_CONFIG", "process.json");
    assert_eq!(chosen(home.config()), is("process", "server"));
    assert_eq!(chosen(home.call(&config_path("call.json")).unwrap()), is("call", "argument"));
    home.launch.selection = config_path("flag.json");
    assert_eq!(chosen(home.config()), is("flag", "server"));
    home.launch.selection = config_path("gone.json");
    assert_has(&home.error(), "gone.json, which doesn't exist");
}

#[test]
fn a_source_for_another_server_gives_only_its_policy() {
    let entry = json!({"hostname": "a.example", "tenant-id": "abcd_001", "safety": {"level": "NO_DELETE"}});
    let home = Home::new().dw(entry).env("SFCC_SERVER", "A.example");
    assert_eq!(tenant(&home.config()), Some("abcd_001"));
    let config = home.env("SFCC_SERVER", "b.example").config();
    assert_eq!((tenant(&config), action(&config, "DELETE")), (None, Action::Block));
    assert_has(&config.warnings[0], "differs from SFCC_SERVER");
}

#[test]
fn a_package_supplies_only_public_values() {
    let b2c = json!({"clientId": "a", "clientSecret": "s", "tenantId": "abcd_001"});
    let config = Home::new().json("shop/package.json", json!({"b2c": b2c})).config();
    assert_eq!((client(&config), tenant(&config)), (Some(("a", None)), None));
    assert_eq!(Home::new().file("shop/package.json", "{not ours").config().settings, []);
}

#[test]
fn an_isolated_launch_reads_no_file() {
    let mut home = Home::new().file("shop/dw.json", "{").dotenv("?").file(SAFETY_JSON, "{");
    home.launch.isolated = true;
    assert_eq!(home.config().settings, []);
}

#[test]
fn a_project_moves_no_folder() {
    let home = Home::new().dotenv("XDG_DATA_HOME=/elsewhere\nB2C_CONFIG_DIR=/elsewhere");
    let home = home.env("XDG_DATA_HOME", "relative").json(SAFETY_JSON, json!({"level": "READ_ONLY"}));
    assert_eq!(Folders::of(&home.launch).snippets, Some(home.path(".local/share/b2c/scapi/snippets")));
    assert_eq!(action(&home.config(), "PUT"), Action::Block);
}
