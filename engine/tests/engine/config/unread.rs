//! Settings that can't have the effect that their writer meant: placeholders, and other tools' names.

use super::*;

const UNEXPANDED: &str = "holds an unexpanded placeholder";

fn both_clients() -> Home {
    Home::new()
        .dw(json!({"client-id": "a", "client-secret": "s", "slas-client-id": "b", "slas-client-secret": "t"}))
}

#[test]
fn every_spelling_of_a_placeholder_is_named_and_never_used() {
    let spellings = [
        "${SFCC_CLIENT_SECRET}",
        "$SFCC_CLIENT_SECRET",
        "$SECRET",
        "%B2C_SECRET%",
        "${env:SFCC_CLIENT_SECRET}",
        "${input:sfcc-secret}",
        "${user_config.secret}",
        "${SFCC_CLIENT_SECRET:-}",
        "${{ secrets.SFCC_CLIENT_SECRET }}",
        "{{ secret }}",
        "$(sfccSecret)",
        "{env:SFCC_CLIENT_SECRET}",
        "$env:SFCC_CLIENT_SECRET",
    ];
    for text in spellings {
        let homes = [
            (both_clients().env("SFCC_CLIENT_SECRET", text), "SFCC_CLIENT_SECRET holds"),
            (
                both_clients().dotenv(&format!("SFCC_CLIENT_ID=a\nSFCC_CLIENT_SECRET={text}")),
                ".env line 2 holds",
            ),
            (Home::new().dw(json!({"client-id": "a", "client-secret": text})), "dw.json line 3 holds"),
        ];
        for (home, place) in homes {
            let config = home.config();
            assert_eq!(client(&config), None, "{text}");
            assert_has(&config.check_admin().unwrap_err().message, place);
            assert_has(&config.warnings[0], place);
        }
    }
}

#[test]
fn a_secret_that_only_resembles_one_is_used() {
    for text in ["$ecret", "$3CR3T", "$A1B2", "%41%", "%s%", "a${B}c", "${a#b}", "$", "${}", "%"] {
        let config = both_clients().env("SFCC_CLIENT_SECRET", text).config();
        assert_eq!((client(&config), config.warnings.len()), (Some(("a", Some(text))), 0));
    }
}

#[test]
fn a_placeholder_stops_only_what_needs_that_value() {
    let working = |variable: &str| {
        let config = both_clients().env(variable, "${X}").config();
        assert_has(&config.warnings.join("\n"), &format!("{variable} {UNEXPANDED}"));
        assert_eq!(config.check_admin().is_ok(), config.admin.is_some());
        assert_eq!(config.check_slas().is_ok(), config.slas.is_some());
        (config.admin.is_some(), config.slas.is_some())
    };
    for variable in ["SFCC_CLIENT_ID", "SFCC_OAUTH_CLIENT_SECRET", "SFCC_OAUTH_SCOPES"] {
        assert_eq!(working(variable), (false, true));
    }
    for variable in ["SFCC_SLAS_CLIENT_ID", "SFCC_SLAS_CLIENT_SECRET"] {
        assert_eq!(working(variable), (true, false));
    }
    for variable in ["SFCC_JWT_KEY", "SFCC_JWT_PASSPHRASE", "SFCC_JWT_CERT", "SFCC_SERVER"] {
        assert_eq!(working(variable), (true, true));
    }
    let signing = Home::new().env("SFCC_CLIENT_ID", "a").env("SFCC_JWT_KEY", "${workspaceFolder}/key.pem");
    assert_has(&signing.config().check_admin().unwrap_err().message, "SFCC_JWT_KEY holds");
}

#[test]
fn one_in_the_target_or_the_policy_stops_every_run() {
    let variables = "SFCC_SHORTCODE SFCC_TENANT_ID SFCC_TENANT_GROUP_ID SFCC_SITE_ID SFCC_SCAPI_BASE_URL \
        SFCC_ACCOUNT_MANAGER_HOST SFCC_AUTH_METHODS SFCC_CLIENT_AUTH_METHOD SFCC_SCAPI_SCHEMAS SFCC_SAFETY_LEVEL \
        SFCC_SAFETY_CONFIRM SFCC_SAFETY_CONFIG B2C_CONFIG_DIR";
    for variable in variables.split_whitespace() {
        for text in ["${X}", "$X", "a_${X}_b"] {
            assert_has(&Home::new().env(variable, text).error(), &format!("{variable} {UNEXPANDED}"));
        }
    }
}

#[test]
fn other_tools_settings_draw_a_warning_with_what_to_write() {
    let variables = [
        ("SFCC_SCAPI_SHORTCODE", "SFCC_SHORTCODE: set that"),
        ("SFCC_SCAPI_TENANTID", "SFCC_TENANT_ID: set that"),
        ("SFCC_EXTRA_HEADERS", "its own `headers`"),
        ("SFCC_EXTRA_QUERY", "its own `query`"),
        ("SFCC_SITEID", "Did you mean SFCC_SITE_ID?"),
    ];
    let by_variable = variables.into_iter().flat_map(|(name, advice)| {
        [Home::new().env(name, "c4nary"), Home::new().dotenv(&format!("{name}=c4nary"))]
            .map(|home| (home, name, advice))
    });
    let others = [
        (Home::new().file("shop/dw.js", "module.exports = {siteId: 'c4nary'}"), "dw.js", "in dw.json"),
        (Home::new().dw(json!({"scapi-tenantid": "c4nary"})), "scapi-tenantid", "`tenant-id`: write that"),
        (Home::new().dotenv("HTTPS_PROXY=c4nary"), "HTTPS_PROXY", "only in the process environment"),
    ];
    for (home, name, advice) in by_variable.chain(others) {
        let config = home.config();
        let [warning] = &config.warnings[..] else { panic!("{name}: {:?}", config.warnings) };
        assert_has(warning, name);
        assert_has(warning, advice);
        assert!(config.settings.is_empty() && !warning.contains("c4nary"), "{warning}");
    }
}

#[test]
fn none_is_drawn_where_nothing_is_lost() {
    let home = Home::new()
        .env("SFCC_SCAPI_TENANTID", "abcd-001")
        .env("SFCC_EXTRA_HEADERS", "")
        .env("HTTPS_PROXY", "a")
        .dotenv("HTTPS_PROXY=a")
        .dw(json!({"tenant-id": "abcd_001", "scapi-tenantid": "abcd_001"}));
    assert_eq!(home.config().warnings, [""; 0]);
    assert_has(
        &home.env("SFCC_SCAPI_TENANTID", "abcd_prd").config().warnings[0],
        "SFCC_SCAPI_TENANTID is ignored",
    );
}

#[test]
fn the_manual_names_every_variable() {
    let manual = include_str!("../../../../docs/configuration.md");
    let quoted = include_str!("../../../src/config/settings.rs").split('"').skip(1).step_by(2);
    let variables: Vec<_> = quoted.filter(|text| text.starts_with(char::is_uppercase)).collect();
    assert!(variables.len() > 40);
    for variable in variables {
        assert!(manual.contains(&format!("`{variable}`")), "{variable}");
    }
}
