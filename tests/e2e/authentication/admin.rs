//! Account Manager.

use std::time::Duration;

use scapi_demo::{Client as ApiClient, Effect, Fault, Options};
use serde_json::json;

use super::{asked, execute, logins, server, with_clients};
use crate::support::{Client, Era, World, assert_fails, envelope, eventually, execution, statuses};

const READ: &str =
    "(await scapi.call('product/products/getProduct', {params: {productId: 'SKU-00001'}})).status";
const WRITE: &str =
    "(await scapi.call('updateProduct', {params: {productId: 'SKU-00001'}, body: {}})).status";
const TENANT: &str = "SALESFORCE_COMMERCE_API:demo_001";

#[test]
fn a_secret_arrives_as_written_by_each_method() {
    let awkward = "p$a+s%41s=w:o rd/é";
    for (method, secret, in_header) in [
        ("", awkward, true),
        ("basic", awkward, true),
        ("body", awkward, false),
        ("basic-unencoded", "p$ss=word/1", true),
    ] {
        let world = with_clients(vec![ApiClient::admin("client", secret)]);
        assert_eq!(execute(&world, &[("SFCC_CLIENT_AUTH_METHOD", method)], READ)["result"], 200, "{method}");
        let login = &logins(&world)[0];
        assert_eq!(
            (login.header("authorization").is_some(), login.form_value("client_secret").is_none()),
            (in_header, in_header)
        );
        if method == "basic-unencoded" {
            assert_eq!(login.header("authorization"), Some("Basic Y2xpZW50OnAkc3M9d29yZC8x"));
        }
    }
}

#[test]
fn a_signed_assertion_stands_in_for_a_secret() {
    let keys = World::new();
    keys.openssl("genpkey -algorithm RSA -out plain.pem");
    keys.openssl("genpkey -algorithm RSA -out other.pem");
    keys.openssl("rsa -in plain.pem -traditional -out traditional.pem");
    keys.openssl("pkcs8 -topk8 -in plain.pem -passout pass:open-sesame -out encrypted.pem");
    // The cipher of `openssl req -newkey` in OpenSSL 3.0.
    keys.openssl("pkcs8 -topk8 -v2 des3 -in plain.pem -passout pass:open-sesame -out des.pem");
    nix::unistd::mkfifo(&keys.project().join("pipe.pem"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    keys.openssl("rsa -in plain.pem -RSAPublicKey_out -outform DER -out public.der");
    let world = with_clients(vec![ApiClient::admin_with_key(
        "client",
        &std::fs::read(keys.project().join("public.der")).unwrap(),
    )]);
    let sign = |file: &str, passphrase: &str| {
        let path = keys.project().join(file);
        execute(
            &world,
            &[("SFCC_JWT_KEY", path.to_str().unwrap()), ("SFCC_JWT_PASSPHRASE", passphrase)],
            READ,
        )
    };
    for (file, passphrase) in [
        ("plain.pem", ""),
        ("traditional.pem", ""),
        ("encrypted.pem", "open-sesame"),
        ("des.pem", "open-sesame"),
    ] {
        assert_eq!(sign(file, passphrase)["result"], 200, "{file}");
    }
    assert!(logins(&world).iter().all(|login| login.header("authorization").is_none()));
    assert_fails(&sign("other.pem", ""), "SCAPI_ADMIN_CREDENTIALS_REJECTED", &[]);
    assert_fails(&sign("encrypted.pem", "wrong-sesame"), "SCAPI_CONFIG_INVALID", &["jwt-passphrase"]);
    assert_fails(&sign("public.der", ""), "SCAPI_CONFIG_INVALID", &["public.der"]);
    assert_fails(&sign("pipe.pem", ""), "SCAPI_CONFIG_INVALID", &["not a regular file"]);
}

#[test]
fn the_least_scope_is_asked_for_and_a_token_serves_every_run() {
    let world = World::new();
    let mut client = server(&world, &[]);
    for code in [
        READ,
        READ,
        "(await scapi.call('searchProducts', {body: {query: {matchAllQuery: {}}}})).status",
        WRITE,
        WRITE,
        READ,
    ] {
        assert_eq!(client.execute(code)["result"], 200);
    }
    assert_eq!(
        asked(&world, "scope"),
        [format!("sfcc.products {TENANT}"), format!("sfcc.products.rw {TENANT}")]
    );
}

#[test]
fn a_client_with_only_the_writing_scope_can_read() {
    let world =
        with_clients(vec![ApiClient::admin("client", "client-secret").with_scopes(&["sfcc.products.rw"])]);
    assert_eq!(world.result(&format!("[{READ}, {READ}, {WRITE}]")), json!([200, 200, 200]));
    assert_eq!(logins(&world).len(), 2);
}

#[test]
fn a_token_is_renewed_before_it_expires() {
    let world = World::with(Options { token_lifetime: Duration::from_secs(7), ..Options::default() });
    assert_eq!(world.result(&format!("{READ}; await sleep(3600); {READ}")), 200);
    assert_eq!((world.tenant.tokens_issued(), world.tenant.api_requests().len()), (2, 2));
}

#[test]
fn failures_stay_distinct_and_name_the_scopes() {
    let world = World::new();
    let needs = ["updateProduct", "sfcc.products.rw", TENANT];
    for (variables, code) in [
        (&[("SFCC_CLIENT_ID", ""), ("SFCC_CLIENT_SECRET", "")][..], "SCAPI_ADMIN_CONFIG_MISSING"),
        (&[("SFCC_CLIENT_SECRET", "")], "SCAPI_ADMIN_AUTH_UNSUPPORTED"),
        (&[("SFCC_CLIENT_SECRET", "not-the-secret")], "SCAPI_ADMIN_CREDENTIALS_REJECTED"),
        (
            &[("SFCC_CLIENT_ID", "demo-reader"), ("SFCC_CLIENT_SECRET", "demo-reader-secret")],
            "SCAPI_SCOPE_MISSING",
        ),
    ] {
        let ended = execute(&world, variables, WRITE);
        assert_fails(&ended, code, &needs);
        assert_eq!(
            (statuses(&ended), &ended["skillReferences"][0]["section"]),
            (vec!["not_sent"], &json!("authentication"))
        );
    }
    assert!(world.tenant.api_requests().is_empty());
}

#[test]
fn a_loop_over_bad_credentials_does_not_hammer_the_endpoint() {
    let world = World::new();
    execute(
        &world,
        &[("SFCC_CLIENT_SECRET", "not-the-secret")],
        &format!("for (let n = 0; n < 200; n++) try {{ {READ} }} catch {{}}"),
    );
    assert!((1..10).contains(&logins(&world).len()));
}

#[test]
fn a_403_keeps_its_status_and_body() {
    let world = World::new();
    world.tenant.inject(Fault::new(Effect::status(403, r#"{"detail":"The site is locked."}"#)));
    let response = world.result("await scapi.call('getCatalogs')");
    assert_eq!(
        (&response["status"], &response["data"]["detail"]),
        (&json!(403), &json!("The site is locked."))
    );
    assert_eq!(response["diagnostic"]["code"], "SCAPI_FORBIDDEN");
    let message = response["diagnostic"]["message"].as_str().unwrap();
    assert!(
        ["getCatalogs", "sfcc.catalogs", TENANT, "only one possible cause"]
            .iter()
            .all(|word| message.contains(word)),
        "{message}"
    );
    assert_eq!(world.tenant.tokens_issued(), 1);
}

#[test]
fn an_echoed_token_or_secret_never_reaches_the_program() {
    let world = World::new();
    world.tenant.inject(Fault::new(Effect::EchoCredentials(200)).times(1));
    world.tenant.inject(Fault::new(Effect::status(200, r#"{"leak":"demo-admin-secret"}"#)));
    // Reversed, so that scrubbing the output alone would not pass.
    let seen = world.result("[...JSON.stringify([await scapi.call('getCatalogs'), await scapi.call('getCatalogs')])].reverse().join('')");
    let seen: String = seen.as_str().unwrap().chars().rev().collect();
    assert!(seen.matches("[redacted]").count() >= 2, "{seen}");
    assert!(!seen.contains(&world.tenant.tokens()[0]) && !seen.contains("demo-admin-secret"), "{seen}");
}

#[test]
fn cancelling_one_run_during_a_shared_grant_does_not_fail_the_other() {
    let world = World::new();
    world.tenant.inject(Fault::new(Effect::Delay(Duration::from_secs(3))).path("/access_token"));
    let mut client = server(&world, &[]);
    let first = client.begin("tools/call", execution(READ));
    eventually("the grant is under way", || logins(&world).len() == 1);
    let second = client.begin("tools/call", execution(READ));
    client.execute("await sleep(300)");
    client.cancel(first);
    assert_eq!(envelope(&client.reply(second)["result"])["result"], 200);
    assert_eq!((logins(&world).len(), world.tenant.api_requests().len()), (1, 1));
}

#[test]
fn one_project_never_gets_anothers_token() {
    let world = World::new();
    let mut command = world.bare_command();
    command.arg("mcp");
    let mut client = Client::stdio(command, Era::Handshake).ready();
    let mut run_in = |project: &str, secret: &str| {
        let variables: String =
            world.tenant.environment().iter().map(|(name, value)| format!("{name}={value}\n")).collect();
        let file = world.write(format!("{project}/.env"), variables.replace("demo-admin-secret", secret));
        client.call(
            "scapi_execute",
            json!({ "skillRead": true, "code": READ, "projectDirectory": file.parent() }),
        )
    };
    assert_eq!(run_in("ours", "demo-admin-secret")["result"], 200);
    assert_fails(&run_in("theirs", "a-guessed-secret"), "SCAPI_ADMIN_CREDENTIALS_REJECTED", &[]);
}
