use scapi_demo::Options;
use serde_json::{Value, json};

use crate::client::*;

const SCHEMAS: &str = "dx/scapi-schemas/v1/schemas";

#[tokio::test]
async fn prose_and_custom_fields_come_only_with_expand() {
    let thing =
        json!({"description": "A thing.", "properties": {"description": {"type": "string"}, "c_own": {}}});
    let contract =
        json!({"info": {"title": "Things", "version": "1.2.3"}, "components": {"schemas": {"Thing": thing}}});
    let options =
        Options { contracts: vec![("custom/things/v1".into(), contract.clone())], ..Options::default() };
    let session = Session::admin_with(options).await;
    let (_, listed) = session.get(&format!("{SCHEMAS}?apiFamily=custom")).await;
    assert_eq!(column(&listed["data"], "apiName"), ["loyalty", "things"]);

    let read = async |query| session.get(&format!("{SCHEMAS}/custom/things/v1{query}")).await;
    let (_, bare) = read("").await;
    assert_eq!(
        bare["components"]["schemas"]["Thing"],
        json!({"properties": {"description": {"type": "string"}}})
    );
    assert_eq!(bare["info"], contract["info"]);
    assert_eq!(read("?expand=all").await.1, contract);
    assert_eq!(read("?expand=descriptions,custom_properties").await.1, contract);
    assert_eq!(read("?expand=descriptions&expand=titles").await.0, 400);
    assert_eq!(session.get(&format!("{SCHEMAS}/custom/things/v2")).await.0, 404);

    let (_, own) = session.get(&format!("{SCHEMAS}/product/products/v1?expand=all")).await;
    assert!(own["components"]["schemas"]["Product"]["properties"]["c_color"]["description"].is_string());
}

#[tokio::test]
async fn routes_scopes_and_parameters_are_those_of_the_real_contracts() {
    let Some(folder) = crate::skip::shared_contracts() else { return };
    let shared = folder.parent().unwrap();
    let session = Session::admin().await;
    let (_, listed) = session.get(SCHEMAS).await;
    let (mut compared, mut unpublished) = (0, Vec::new());
    for entry in listed["data"].as_array().unwrap().iter().filter(|entry| entry["apiFamily"] != "custom") {
        let id = ["apiFamily", "apiName", "apiVersion"].map(|name| text(&entry[name])).join("/");
        let read = |folder: &str| std::fs::read_to_string(shared.join(format!("{folder}/{id}.yaml")));
        let yaml = read("scapi-contracts").or_else(|_| read("scapi-facts")).unwrap();
        let real: Value = serde_saphyr::from_str(&yaml).unwrap();
        let (_, own) = session.get(&format!("{SCHEMAS}/{id}")).await;
        for (path, item) in own["paths"].as_object().unwrap() {
            for method in item.as_object().unwrap().keys() {
                assert!(scapi_demo::is_simulated(method, &format!("/{id}{path}")), "{method} {path}");
                if real["paths"][path][method]["operationId"] != item[method]["operationId"] {
                    unpublished.push(text(&item[method]["operationId"]));
                    continue;
                }
                assert_eq!(facts(&own, path, method), facts(&real, path, method), "{id} {method} {path}");
                compared += 1;
            }
        }
    }
    assert!(compared > 190, "{compared}");
    // The live service has these under names, or in a version, that the published contracts lack.
    assert_eq!(
        unpublished.join(" "),
        "getSchemaDetails getCampaignPromotionAssignments getCampaignPromotionAssignment \
        assignPromotionToCampaign updateCampaignPromotionAssignment unassignPromotionFromCampaign"
    );
}

#[test]
fn an_operation_is_simulated_by_its_method_and_its_path() {
    for (method, api, path, expected) in [
        ("patch", "product/products/v1", "products/{id}", true),
        ("POST", "product/products/v1", "products/{id}", false),
        ("GET", "cdn/zones/v1", "zones/info", false),
        ("GET", "customer/shopper-customers/v1", "customers/external-profile", false),
        ("POST", "shopper/auth/v1", "oauth2/trusted-system/token", true),
        ("GET", "shopper/auth/v1", "oauth2/logout", false),
    ] {
        let template = format!("/{api}/organizations/{{organizationId}}/{path}");
        assert_eq!(scapi_demo::is_simulated(method, &template), expected, "{method} {template}");
    }
    assert!(!scapi_demo::is_simulated("GET", ""));
}

/// An operation's id, its first way to authenticate, and its query parameters with whether each is required.
fn facts(contract: &Value, path: &str, method: &str) -> Value {
    let (item, operation) = (&contract["paths"][path], &contract["paths"][path][method]);
    let declared = [item, operation].into_iter().filter_map(|it| it["parameters"].as_array()).flatten();
    let resolved =
        declared.map(|it| it["$ref"].as_str().map_or(it, |target| contract.pointer(&target[1..]).unwrap()));
    let mut query: Vec<_> = resolved
        .filter(|it| it["in"] == "query")
        .map(|it| (text(&it["name"]), it["required"] == true))
        .collect();
    query.sort();
    let (scheme, scopes) = operation["security"][0].as_object().unwrap().iter().next().unwrap();
    let mut scopes: Vec<_> = scopes.as_array().unwrap().iter().map(text).collect();
    scopes.sort();
    json!([operation["operationId"], scheme, scopes, query])
}
