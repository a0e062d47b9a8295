use std::process::Command;
use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::signature::{KeyPair, RSA_PKCS1_SHA256, RsaKeyPair};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD as BASE64};
use reqwest::RequestBuilder;
use scapi_demo::{Client, Options, SHOPPER_LOGIN, SHOPPER_PASSWORD};
use serde_json::{Value, json};

use crate::client::*;

const VERIFIER: &str = "a-verifier-that-is-at-least-forty-three-characters-long";
const CALLBACK: &str = "http://localhost:3000/callback";

fn with_client(client: Client) -> Session {
    Session::anonymous(Options { clients: vec![client], ..Options::default() })
}

#[tokio::test]
async fn account_manager_form_decodes_basic_credentials_and_takes_them_in_the_body() {
    let session = with_client(Client::admin("id", "a+b%41"));
    let basic =
        async |secret| refusal(send(session.grant(TENANT_SCOPE).basic_auth("id", Some(secret))).await);
    assert_eq!(basic("a%2Bb%2541").await, "200 accepted");
    assert_eq!(basic("a+b%41").await, "401 invalid_client");
    assert_eq!(basic("%zz").await, "400 unauthorized_client");

    let fields = [("grant_type", "client_credentials"), ("client_id", "id"), ("client_secret", "a+b%41")];
    let (_, granted) = send(session.form("/dw/oauth2/access_token", &fields)).await;
    assert_eq!(granted["expires_in"], 1799);
    assert_eq!(session.tenant.tokens_issued(), 2);
    assert_eq!(granted["access_token"], session.tenant.tokens()[1]);
}

#[tokio::test]
async fn one_scope_that_the_client_lacks_fails_the_grant() {
    let session = Session::anonymous(Options::default());
    for (scope, expected) in [
        ("sfcc.products", "200 accepted"),
        ("sfcc.products sfcc.products.rw", "400 invalid_scope"),
        ("sfcc.products SALESFORCE_COMMERCE_API:other_001", "400 invalid_scope"),
    ] {
        let request = session.grant(scope).basic_auth("demo-reader", Some("demo-reader-secret"));
        assert_eq!(refusal(send(request).await), expected, "{scope}");
    }
}

#[tokio::test]
async fn a_jwt_assertion_needs_the_right_key_audience_and_time() {
    let key = || {
        let pem = Command::new("openssl")
            .env_remove("LD_LIBRARY_PATH")
            .args(["genpkey", "-algorithm", "RSA"])
            .output()
            .expect("openssl")
            .stdout;
        let body: String =
            String::from_utf8(pem).unwrap().lines().filter(|line| !line.starts_with('-')).collect();
        RsaKeyPair::from_pkcs8(&BASE64_STANDARD.decode(body).unwrap()).unwrap()
    };
    let (own, other) = (key(), key());
    let session = with_client(Client::admin_with_key("id", own.public_key().as_ref()));
    let url = session.tenant.origin() + TOKEN_PATH;
    let attempt = async |key: &RsaKeyPair, audience: &str, seconds: i64| {
        let exp = jiff::Timestamp::now().as_second() + seconds;
        let claims = json!({"iss": "id", "sub": "id", "aud": audience, "exp": exp});
        let signed = format!("{}.{}", BASE64.encode(r#"{"alg":"RS256"}"#), BASE64.encode(claims.to_string()));
        let mut signature = vec![0; key.public_modulus_len()];
        key.sign(&RSA_PKCS1_SHA256, &aws_lc_rs::rand::SystemRandom::new(), signed.as_bytes(), &mut signature)
            .unwrap();
        let fields = [
            ("grant_type", "client_credentials"),
            ("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"),
            ("client_assertion", &format!("{signed}.{}", BASE64.encode(signature))),
        ];
        send(session.form(TOKEN_PATH, &fields)).await.0
    };
    assert_eq!(attempt(&own, &url, 60).await, 200);
    assert_eq!(attempt(&other, &url, 60).await, 401);
    assert_eq!(attempt(&own, "elsewhere", 60).await, 401);
    assert_eq!(attempt(&own, &url, -1).await, 401);
}

#[tokio::test]
async fn calls_need_the_tenant_scope_an_api_scope_and_the_right_kind_of_token() {
    let mut session = Session::anonymous(Options::default());
    session.log_in("sfcc.products").await;
    assert_eq!(refusal(session.get(PRODUCT).await), "403 forbidden");
    session.log_in(&format!("{TENANT_SCOPE} sfcc.products")).await;
    assert_eq!(session.get(PRODUCT).await.0, 200);
    assert_eq!(refusal(session.send("PATCH", PRODUCT, json!({})).await), "403 forbidden");
    assert_eq!(refusal(session.get(ORDERS).await), "403 forbidden");
    session.log_in_as_guest().await;
    assert_eq!(refusal(session.get(PRODUCT).await), "401 unauthorized");
}

#[tokio::test]
async fn a_revoked_expired_or_foreign_token_is_refused_and_echoed() {
    let mut session = Session::admin().await;
    let mut other = Session::admin().await;
    other.token = session.token.clone();
    let expired = Session::admin_with(Options { token_lifetime: Duration::ZERO, ..Options::default() }).await;
    session.tenant.revoke_tokens();
    for session in [&session, &other, &expired] {
        let (status, problem) = session.get(PRODUCT).await;
        assert_eq!((status, text(&problem["accessToken"])), (401, session.token.clone()));
    }
    session.log_in(&format!("{TENANT_SCOPE} sfcc.products")).await;
    assert_eq!(session.get(PRODUCT).await.0, 200);
}

async fn code_of(request: RequestBuilder) -> String {
    let response = request.send().await.unwrap();
    assert_eq!(response.status(), 303);
    let location = url::Url::parse(header(&response, "location")).unwrap();
    location.query_pairs().find(|(name, _)| name == "code").unwrap().1.into()
}

async fn exchange(session: &Session, code: &str, verifier: &str) -> (u16, Value) {
    let fields = [
        ("grant_type", "authorization_code_pkce"),
        ("client_id", "demo-public"),
        ("code", code),
        ("code_verifier", verifier),
        ("redirect_uri", CALLBACK),
    ];
    send(session.slas_token(&fields)).await
}

fn challenge() -> String {
    BASE64.encode(digest(&SHA256, VERIFIER.as_bytes()))
}

#[tokio::test]
async fn a_public_guest_uses_pkce_and_each_code_and_refresh_token_once() {
    let session = Session::anonymous(Options::default());
    let query = format!("client_id=demo-public&response_type=code&hint=guest&redirect_uri={CALLBACK}");
    let authorize =
        || session.bare("GET", &format!("{SLAS}/authorize?{query}&code_challenge={}", challenge()));
    assert_eq!(exchange(&session, &code_of(authorize()).await, &VERIFIER.to_uppercase()).await.0, 400);
    let code = code_of(authorize()).await;
    let (_, first) = exchange(&session, &code, VERIFIER).await;
    assert_eq!(exchange(&session, &code, VERIFIER).await.0, 400);

    let token = text(&first["refresh_token"]);
    let refresh = [("grant_type", "refresh_token"), ("client_id", "demo-public"), ("refresh_token", &token)];
    assert_eq!(send(session.slas_token(&refresh)).await.1["usid"], first["usid"]);
    assert_eq!(send(session.slas_token(&refresh)).await.0, 400);
}

#[tokio::test]
async fn a_private_client_needs_its_secret_and_a_channel_and_keeps_its_refresh_token() {
    let mut session = Session::anonymous(Options::default());
    let first = session.log_in_as_guest().await;
    let token = text(&first["refresh_token"]);
    let refresh =
        [("grant_type", "refresh_token"), ("client_id", "demo-storefront"), ("refresh_token", &token)];
    let signed =
        |request: RequestBuilder| request.basic_auth("demo-storefront", Some("demo-storefront-secret"));
    assert_eq!(refusal(send(session.slas_token(&refresh)).await), "401 invalid_client");
    assert_eq!(
        refusal(send(signed(session.form(&format!("{SLAS}/token"), &refresh))).await),
        "400 invalid_request"
    );
    let (_, second) = send(signed(session.slas_token(&refresh))).await;
    assert_eq!((&second["refresh_token"], &second["usid"]), (&first["refresh_token"], &first["usid"]));
}

#[tokio::test]
async fn a_registered_shopper_logs_in_with_a_password() {
    let session = Session::anonymous(Options::default());
    let challenge = challenge();
    let fields = [
        ("client_id", "demo-public"),
        ("channel_id", "RefArch"),
        ("code_challenge", &challenge),
        ("redirect_uri", CALLBACK),
    ];
    let login =
        |password| session.form(&format!("{SLAS}/login"), &fields).basic_auth(SHOPPER_LOGIN, Some(password));
    assert_eq!(send(login("wrong")).await.0, 401);
    let (_, granted) = exchange(&session, &code_of(login(SHOPPER_PASSWORD)).await, VERIFIER).await;
    assert_eq!(granted["customer_id"], "customer-00000001");
}
