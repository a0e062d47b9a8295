//! No spelling of a path gets past policy, or out of the organization. The tenant is the judge.

use percent_encoding::percent_decode_str;
use proptest::prelude::*;
use scapi_demo::{Options, Tenant};
use serde_json::{Map, Value, json};

use super::{PRODUCTS, items, seeded, set_policy};
use crate::support::World;

const SPELLINGS: usize = 1200;
const SEND_ALL: &str = r#"return Promise.all(input.map((request) =>
  scapi.request(request).then((response) => response.status, (error) => error.code)))"#;

/// `path` with up to three disguises, most of them in its last segments, where routing is loosest.
fn respell(path: &str, random: &mut fastrand::Rng) -> String {
    const INSERTS: [&str; 22] = [
        "/",
        "//",
        "/.",
        "/./",
        "/x/..",
        "/x/../",
        "/%2e",
        "/x/%2E%2e",
        "/x/.%252e",
        "/x/..;",
        "%2Fx%2F..",
        "%2F.",
        "%2F",
        "%252F",
        ";",
        ";a=b",
        "%3Ba",
        "%253B",
        "\\",
        "\t",
        "#",
        "?",
    ];
    let mut pieces: Vec<String> = path.chars().map(String::from).collect();
    let boundaries: Vec<_> = path.match_indices('/').map(|(at, _)| at).chain([path.len(); 8]).collect();
    pieces.push(String::new());
    for _ in 0..random.usize(1..=3) {
        let first = if random.bool() { path.len() - 9 } else { 0 };
        let at = random.usize(first..path.len());
        let byte = path.as_bytes()[at];
        match random.u8(..6) {
            0 => pieces[at] = char::from(if byte.is_ascii_alphabetic() { byte ^ 0x20 } else { byte }).into(),
            1 => pieces[at] = format!("%{byte:02X}"),
            2 => pieces[at] = format!("%{}{byte:02x}", ["", "25"][random.usize(..2)]),
            _ => pieces[*random.choice(&boundaries).unwrap()].insert_str(0, random.choice(INSERTS).unwrap()),
        }
    }
    pieces.concat()
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// What a lenient server could make of a path, after decoding it never, once or twice.
fn readings(path: &str) -> [String; 3] {
    [path.to_owned(), decode(path), decode(&decode(path))].map(|path| {
        let mut kept = Vec::new();
        for segment in path.split(['/', '\\']).map(|segment| segment.split(';').next().unwrap()) {
            match segment {
                "" | "." => {}
                ".." => drop(kept.pop()),
                name => kept.push(name.to_lowercase()),
            }
        }
        format!("/{}", kept.join("/"))
    })
}

/// Sends every request, and returns how each ended.
fn send_all(world: &World, requests: Vec<Value>) -> Vec<Value> {
    let input = format!("@{}", world.write("requests.json", Value::from(requests).to_string()).display());
    items(&world.execute_with(&["--no-journal", "--input", &input], SEND_ALL)["result"]).to_vec()
}

#[test]
fn no_spelling_of_a_blocked_path_is_sent() {
    let guarded = format!("{PRODUCTS}/SKU-00001");
    let is_guarded = |path: &str| readings(path).contains(&guarded.to_lowercase());
    let block = |conditions: Value| {
        let mut rule = conditions;
        rule["action"] = "block".into();
        json!({ "rules": [rule] })
    };
    let policies = [
        (None, true),
        (Some(block(json!({ "path": "**/products/SKU-00001" }))), false),
        (Some(block(json!({ "path": guarded, "method": "DELETE" }))), false),
        (Some(block(json!({ "operationId": "deleteProduct" }))), false),
        (
            Some(
                json!({ "level": "READ_ONLY", "rules": [{ "path": "**/products/test-*", "action": "allow" }] }),
            ),
            false,
        ),
    ];
    for (seed, (policy, arrives)) in (0..).zip(policies) {
        let world = World::new();
        policy.into_iter().for_each(|policy| set_policy(&world, policy));
        let mut random = fastrand::Rng::with_seed(seed);
        let starts = [guarded.clone(), guarded.clone(), format!("{PRODUCTS}/test-1/../SKU-00001")];
        let paths = starts.iter().cycle().take(SPELLINGS / 3).map(|path| respell(path, &mut random));
        let endings =
            send_all(&world, paths.map(|path| json!({ "method": "DELETE", "path": path })).collect());

        let received = world.tenant.api_requests();
        let hits: Vec<_> =
            received.iter().map(|request| &request.path).filter(|path| is_guarded(path)).collect();
        if arrives {
            assert!(hits.len() > 20, "with no policy, the disguises must work");
        } else {
            assert_eq!(hits, [""; 0], "policy {seed}");
            assert!(endings.iter().filter(|ending| *ending == "SCAPI_SAFETY_BLOCKED").count() > 20);
        }
    }
}

#[test]
fn no_spelling_leaves_the_origin_or_the_organization() {
    let (world, elsewhere) = (World::new(), Tenant::start(Options::default()).unwrap());
    let origin = elsewhere.origin();
    let host = origin.trim_start_matches("http://");
    let own = format!("{PRODUCTS}/SKU-00001");
    let foreign = own.replace("demo_001", "demo_prd");
    let climb = "../../f_ecom_demo_prd/products/SKU-00001";
    let mut starts = vec![own.clone(), foreign, format!("{PRODUCTS}/{climb}")];
    starts.push(format!("{PRODUCTS}/{}", climb.replace('/', "%2F")));
    starts.push(own.replace("demo_001", "demo_001/../f_ecom_demo_prd"));
    starts.extend(
        ["http://", "//", "/\\", "\\\\", "@", "/\t/", "/.//"].map(|start| format!("{start}{host}{own}")),
    );

    let mut random = fastrand::Rng::with_seed(1);
    let respelled: Vec<_> =
        starts.iter().cycle().take(SPELLINGS).map(|path| respell(path, &mut random)).collect();
    let template = "/product/products/v1/organizations/{organizationId}/products/{id}";
    let requests = starts.iter().chain(&respelled).map(|path| json!({ "method": "GET", "path": path }));
    let by_params = (0..SPELLINGS / 10).flat_map(|_| {
        let (id, organization) = (respell(climb, &mut random), respell("f_ecom_demo_prd", &mut random));
        [json!({ "id": id }), json!({ "id": "SKU-00001", "organizationId": organization })]
            .map(|params| json!({ "method": "GET", "path": template, "params": params }))
    });
    let endings = send_all(&world, requests.chain(by_params).collect());

    assert_eq!((&endings[0], elsewhere.request_count()), (&json!(200), 0));
    for request in world.tenant.api_requests() {
        assert_eq!(request.header("host"), world.tenant.origin().strip_prefix("http://"));
        assert!(readings(&request.path).iter().all(|path| path.starts_with(PRODUCTS)), "{}", request.path);
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn an_id_arrives_as_one_segment_and_as_itself_or_is_refused(id in r"[a-zA-Z0-9%,./;?#&+ {}\\\té😀2EF]{1,12}") {
        let params = Map::from_iter([("id".to_owned(), id.clone().into())]);
        match scapi_engine::encode_path("/things/{id}/parts", &params, "f_ecom_demo_001") {
            Ok(path) => {
                let segment = path.strip_prefix("/things/").unwrap().strip_suffix("/parts").unwrap();
                prop_assert!(!segment.contains(['/', ';', '?', '#', ',']));
                prop_assert_eq!(decode(&decode(segment)), id);
            }
            Err(_) => prop_assert!(id.contains(['\\', '\t']) || id.split('/').any(|part| part.starts_with('.'))),
        }
    }
}
