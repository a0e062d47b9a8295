//! Which hosts can be named, and whose credentials they get. Nothing here makes a connection.

use std::os::unix::fs::symlink;

use super::*;

const HOST_KEYS: [(&str, &str); 2] =
    [("scapi-base-url", "SFCC_SCAPI_BASE_URL"), ("account-manager-host", "SFCC_ACCOUNT_MANAGER_HOST")];
const HOST: &str = "https://other.example";
const OWN_ONLY: &str = "may receive only credentials from that project's own files";

fn users_client() -> Home {
    Home::new().env("SFCC_CLIENT_ID", "a").env("SFCC_CLIENT_SECRET", "c4nary")
}

#[test]
fn the_default_hosts_are_salesforces() {
    let config = users_client().dw(json!({"short-code": "kv7kzm78"})).config();
    assert_eq!(config.scapi_origin.unwrap().as_str(), "https://kv7kzm78.api.commercecloud.salesforce.com/");
    assert_eq!(
        config.admin.unwrap().token_url.as_str(),
        "https://account.demandware.com/dwsso/oauth2/access_token"
    );
}

#[test]
fn a_short_code_cannot_lead_to_another_domain() {
    for code in ["other.example/", "other.example#", "a@b", "a:1", "a b", "a\\b"] {
        assert_has(&Home::new().dw(json!({"short-code": code})).error(), "is not a short code");
    }
}

#[test]
fn a_host_is_an_https_or_loopback_origin() {
    for (_, variable) in HOST_KEYS {
        for origin in
            ["https://a.example:8443/", "http://127.0.0.1:1", "http://localhost:1", "http://[::1]:1"]
        {
            assert!(users_client().env(variable, origin).call(&Selection::default()).is_ok(), "{origin}");
        }
        let refused = [
            ("http://a.example", "must use https"),
            ("http://localhost.a.example", "must use https"),
            ("http://127.0.0.1.a.example", "must use https"),
            ("ftp://a.example", "must use https"),
            ("https://a.example/path", "must be an origin"),
            ("https://a.example?x", "must be an origin"),
            ("https://user@a.example", "user name or password"),
        ];
        for (origin, problem) in refused {
            assert_has(&Home::new().env(variable, origin).error(), problem);
        }
    }
    let bare = users_client().env("SFCC_ACCOUNT_MANAGER_HOST", "a.example:8443").config();
    assert_eq!(bare.admin.unwrap().token_url.as_str(), "https://a.example:8443/dwsso/oauth2/access_token");
}

#[test]
fn a_projects_host_gets_none_of_the_users_credentials() {
    for (key, variable) in HOST_KEYS {
        let line = format!("{variable}={HOST}");
        let shop = json!({"client-id": "a", "client-secret": "c4nary"});
        let linked = Home::new().json("real/dw.json", shop.clone()).dotenv(&line);
        symlink("../real/dw.json", linked.path("shop/dw.json")).unwrap();
        let homes = [
            users_client().dw(json!({key: HOST})),
            users_client().dotenv(&line),
            Home::new()
                .env("SFCC_CLIENT_SECRET", "c4nary")
                .dw(json!({key: HOST, "client-id": "a", "client-secret": "s"})),
            Home::new().global(shop.clone()).dotenv(&line),
            Home::new().json("real/dw.json", shop).dotenv(&format!("{line}\nSFCC_CONFIG=../real/dw.json")),
            linked,
        ];
        for home in homes {
            let error = home.error();
            assert_has(&error, OWN_ONLY);
            assert!(!error.contains("c4nary"), "{error}");
        }
    }
    let package = json!({"b2c": {"accountManagerHost": "other.example"}});
    assert_has(&users_client().json("shop/package.json", package).error(), OWN_ONLY);
    let slas = Home::new().env("COMMERCE_API_SLAS_SECRET", "s");
    let slas = slas.dotenv(&format!("PUBLIC__app__commerce__api__clientId=a\nSFCC_SCAPI_BASE_URL={HOST}"));
    assert_has(&slas.error(), OWN_ONLY);
}

#[test]
fn nor_a_key_from_outside_the_project() {
    let named = |key: &str| {
        let entry = json!({"account-manager-host": HOST, "client-id": "a", "jwt-key-path": key});
        Home::new().dw(entry).file("key.pem", "").file("shop/own.pem", "")
    };
    assert!(matches!(named("own.pem").config().admin.unwrap().credential, AdminCredential::Jwt { .. }));
    assert_has(&named("own.pem").env("SFCC_JWT_PASSPHRASE", "s").error(), OWN_ONLY);
    for key in ["../key.pem", "~/key.pem", "link.pem"] {
        let home = named(key);
        symlink("../key.pem", home.path("shop/link.pem")).unwrap();
        assert_has(&home.error(), OWN_ONLY);
    }
}

#[test]
fn a_call_cannot_pair_one_projects_host_with_anothers_secret() {
    let home = Home::new()
        .dotenv("SFCC_CLIENT_ID=a\nSFCC_CLIENT_SECRET=s")
        .json("shop/dw.json", json!({"client-id": "a", "client-secret": "s"}))
        .json("shop/vendor/dw.json", json!({"scapi-base-url": HOST}))
        .json("other/dw.json", json!({"scapi-base-url": HOST}))
        .file("other/.env", format!("SFCC_SCAPI_BASE_URL={HOST}"));
    assert_has(&refusal(home.call(&config_path("../other/dw.json"))), OWN_ONLY);
    assert_has(&refusal(home.call(&config_path("vendor/dw.json"))), OWN_ONLY);
    let swapped = Selection { config_path: Some(home.path("shop/dw.json")), ..home.project("other") };
    assert_has(&refusal(home.call(&swapped)), OWN_ONLY);
    assert_eq!(client(&home.call(&home.project("other")).unwrap()), None);
}

#[test]
fn own_credentials_the_users_hosts_and_salesforces_hosts_pass() {
    for (key, variable) in HOST_KEYS {
        let own = Home::new().dw(json!({key: HOST})).dotenv("SFCC_CLIENT_ID=a\nSFCC_CLIENT_SECRET=s");
        assert_eq!(client(&own.config()), Some(("a", Some("s"))));
        let trusted = Home::new().env(variable, HOST).dw(json!({"client-id": "a", "client-secret": "s"}));
        assert_eq!(client(&trusted.config()), Some(("a", Some("s"))));
    }
    let named = |origin: &str| {
        users_client().dw(json!({"account-manager-host": "account.demandware.com", "scapi-base-url": origin}))
    };
    assert!(named("https://kv7kzm78.api.commercecloud.salesforce.com").config().admin.is_some());
    assert_has(&named("https://kv7kzm78.api.commercecloud.salesforce.com.other.example").error(), OWN_ONLY);
}
