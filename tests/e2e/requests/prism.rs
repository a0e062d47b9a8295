//! A check that we didn't write: Stoplight Prism holds our requests against the real contracts.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::node::{node_command, tools_dir};
use crate::support::{World, finish, shared_contracts};

const APIS: [&str; 11] = [
    "checkout/orders/v1",
    "configuration/cors/v1",
    "customer/customers/v1",
    "operation/jobs/v1",
    "pricing/campaigns/v1",
    "pricing/coupons/v1",
    "pricing/promotions/v1",
    "product/catalogs/v1",
    "product/products/v1",
    "product/shopper-products/v1",
    "site/sites/v1",
];

#[test]
fn prism_accepts_a_request_for_every_operation_of_eleven_apis() {
    let Some(contracts) = shared_contracts() else { return };
    let world = World::new();
    let mut gateway = node_command();
    gateway.arg(tools_dir().join("prism-gateway.js")).arg(world.tenant.origin());
    gateway.arg(&contracts).args(APIS);
    let mut gateway = gateway.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let origin =
        BufReader::new(gateway.stdout.take().unwrap()).lines().next().expect("the gateway starts").unwrap();

    let mut command = world.command();
    command.env("SFCC_SCAPI_BASE_URL", origin).arg("--scapi-schemas").arg(&contracts);
    let run = finish(command.args([
        "--input",
        &json!({ "apis": APIS }).to_string(),
        "-e",
        include_str!("every-operation.js"),
    ]));
    gateway.wait().unwrap();

    let result = run.json();
    let passes =
        |verdict: &Value| verdict["status"].as_u64().unwrap() < 300 && verdict["violations"] == json!([]);
    assert!(!passes(&result["control"]), "Prism let a wrong request pass");
    let verdicts = result["verdicts"].as_array().unwrap();
    let refused: Vec<_> = verdicts.iter().filter(|verdict| !passes(verdict)).map(Value::to_string).collect();
    assert!(refused.is_empty(), "{}", refused.join("\n"));
    let apis: BTreeSet<_> = verdicts.iter().map(|verdict| verdict["api"].as_str().unwrap()).collect();
    eprintln!("Prism accepted {} operations of {} APIs", verdicts.len(), apis.len());
    assert!(verdicts.len() >= 40 && apis.len() == APIS.len());
}
