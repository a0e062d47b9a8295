use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use scapi_demo::{Options, Tenant};
use serde_json::json;

use crate::client::*;

fn options(path: &Path, keeps_new_writes: bool) -> Options {
    Options { kept_writes: Some(path.into()), keeps_new_writes, ..Options::default() }
}

#[tokio::test]
async fn a_later_tenant_continues_from_the_accepted_admin_writes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/writes.jsonl");
    let mut session = Session::admin_with(options(&path, true)).await;
    let (_, written) = session.send("PATCH", PRODUCT, json!({"brand": "Kept"})).await;
    assert_eq!(session.send("PATCH", PRODUCT, json!({"name": "refused"})).await.0, 400);
    session.send("POST", PRODUCT_SEARCH, json!({"query": {"matchAllQuery": {}}})).await;
    session.log_in_as_guest().await;
    assert_eq!(
        session.send("POST", "checkout/shopper-baskets/v2/baskets?siteId=RefArch", json!({})).await.0,
        200
    );
    act(&session.tenant, "POST operation/jobs/v1/jobs/ExportOrders/executions", json!({}));
    let kept = fs::read_to_string(&path).unwrap();
    assert_eq!((kept.lines().count(), fs::metadata(&path).unwrap().permissions().mode() & 0o777), (2, 0o600));
    assert!(!kept.contains(&session.token));

    let later = Tenant::start(options(&path, false)).unwrap();
    assert_eq!(read(&later, PRODUCT), written);
    assert!(later.snapshot() == session.tenant.snapshot());
    assert_eq!(act(&later, &format!("PATCH {PRODUCT}"), json!({"brand": "Not kept"})).0, 200);
    assert_eq!(fs::read_to_string(&path).unwrap(), kept);
}

#[test]
fn a_torn_last_line_is_dropped_and_any_other_bad_line_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("writes.jsonl");
    let first = concat!(
        r#"{"version":1,"at":"2026-01-02T03:04:05Z","client":"demo-admin","method":"PATCH","#,
        r#""target":"/product/products/v1/organizations/f_ecom_demo_001/products/SKU-00001","body":{"brand":"A"}}"#
    );
    fs::write(&path, format!("{first}\n{}", &first[..40])).unwrap();
    act(&Tenant::start(options(&path, true)).unwrap(), &format!("PATCH {PRODUCT}"), json!({"ean": "1"}));
    let product = read(&Tenant::start(options(&path, false)).unwrap(), PRODUCT);
    assert_eq!((&product["brand"], &product["ean"]), (&json!("A"), &json!("1")));

    for bad in [&first[..40], &first.replace(r#""version":1"#, r#""version":2"#)] {
        fs::write(&path, format!("{first}\n{bad}\n")).unwrap();
        let error = Tenant::start(options(&path, true)).err().unwrap().to_string();
        assert!(error.contains("writes.jsonl: line 2") && error.contains("delete the file"), "{error}");
    }
}
