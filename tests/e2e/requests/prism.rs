//! A check that we didn't write: Stoplight Prism holds our requests against the contracts.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::node::{node_command, tools_dir};
use crate::support::{World, finish, shared_contracts};

const PUBLISHED_APIS: [&str; 18] = [
    "checkout/shopper-payments/v1",
    "custom-object/shopper-custom-objects/v1",
    "merchant/roles/v1",
    "merchant/users/v1",
    "observability/metrics/v1",
    "operation/replications/v1",
    "shopper/shopper-agents/v1",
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

/// We have no published file of these, so Prism reads the bundle's.
const BUNDLED_APIS: [&str; 18] = [
    "configuration/timeouts/v1",
    "custom-object/custom-objects/v1",
    "dx/object-definitions/v1",
    "experience/experiences/v1",
    "intelligence/analytics/v1",
    "inventory/availability/v1",
    "inventory/impex/v1",
    "inventory/reservation/v1",
    "inventory/segmentation/v1",
    "product/inventory-lists/v1",
    "product/price-books/v1",
    "product/shopper-delivery-estimates/v1",
    "shopper/consents/v1",
    "store/store-redirect-mappings/v1",
    "store/stores/v1",
    "storefront/deployments/v1",
    "storefront/environments/v1",
    "storefront/storefronts/v1",
];

#[test]
fn prism_accepts_a_request_for_every_operation_of_published_apis() {
    let Some(contracts) = shared_contracts() else { return };
    assert_eq!(accepted_operations(&contracts, &contracts, &PUBLISHED_APIS), 163);
}

#[test]
fn prism_accepts_a_request_for_every_operation_of_the_other_apis() {
    let bundle = Path::new(env!("CARGO_MANIFEST_DIR")).join("spec-bundle/bundle/scapi");
    // With no examples, Prism makes up responses that it then faults at great length. Only requests matter here.
    let requests_only = tempfile::tempdir().unwrap();
    for name in BUNDLED_APIS.map(|api| format!("{api}.json")) {
        let mut contract: Value =
            serde_json::from_slice(&std::fs::read(bundle.join(&name)).unwrap()).unwrap();
        let paths = contract["paths"].as_object_mut().unwrap().values_mut();
        for operation in paths.flat_map(|path| path.as_object_mut().unwrap().values_mut()) {
            if let Some(responses) = operation.get_mut("responses") {
                *responses = json!({ "204": { "description": "" } });
            }
        }
        let file = requests_only.path().join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, contract.to_string()).unwrap();
    }
    assert_eq!(accepted_operations(&bundle, requests_only.path(), &BUNDLED_APIS), 182);
}

/// Calls every operation of `apis` that the Admin client or a guest can, and fails if Prism refuses one.
fn accepted_operations(contracts: &Path, prisms_contracts: &Path, apis: &[&str]) -> usize {
    let world = World::new();
    let mut gateway = node_command();
    gateway.arg(tools_dir().join("prism-gateway.js")).arg(world.tenant.origin());
    gateway.arg(prisms_contracts).args(apis);
    let mut gateway = gateway.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let origin =
        BufReader::new(gateway.stdout.take().unwrap()).lines().next().expect("the gateway starts").unwrap();

    let mut command = world.command();
    command.env("SFCC_SCAPI_BASE_URL", origin).arg("--scapi-schemas").arg(contracts);
    let run = finish(command.args([
        "--input",
        &json!({ "apis": apis }).to_string(),
        "-e",
        include_str!("every-operation.js"),
    ]));
    gateway.wait().unwrap();

    let result = run.json();
    let passes =
        |verdict: &Value| verdict["status"].as_u64().unwrap() < 300 && verdict["violations"] == json!([]);
    assert!(result["control"]["status"].is_u64(), "{run:?}");
    assert!(!passes(&result["control"]), "Prism let a wrong request pass");
    let verdicts = result["verdicts"].as_array().unwrap();
    let refused: Vec<_> = verdicts.iter().filter(|verdict| !passes(verdict)).map(Value::to_string).collect();
    assert!(refused.is_empty(), "{}", refused.join("\n"));
    let called: BTreeSet<_> = verdicts.iter().map(|verdict| verdict["api"].as_str().unwrap()).collect();
    assert_eq!(called.len(), apis.len());
    verdicts.len()
}
