//! Files that programs write for the caller, and the links that serve them.

use base64::Engine;
use serde_json::{Value, json};

use super::{mcp, text};
use crate::support::{Client, EVERY_WAY, Era, HttpServer, TOKENS, World, envelope, execution, initialize};

fn export(client: &mut Client, name: &str) -> Value {
    let code = format!(r#"async () => files.write({}, [{{ sku: "0042", name: "Café" }}])"#, json!(name));
    client.result("tools/call", execution(&code))
}

#[test]
fn an_export_comes_with_its_path_and_a_link_that_serves_the_same_bytes() {
    let world = World::new();
    for way in EVERY_WAY {
        let mut client = Client::connect(mcp(&world), way);
        for name in ["März 100% #1.csv", "orders.xlsx"] {
            let result = export(&mut client, name);
            let on_disk = std::fs::read(text(&envelope(&result)["files"][0]["path"])).unwrap();
            let link = &result["content"][1];
            assert_eq!((text(&link["name"]), &link["size"]), (name, &json!(on_disk.len())), "{result}");
            let served = &client.result("resources/read", json!({ "uri": link["uri"] }))["contents"][0];
            let bytes = match name {
                "orders.xlsx" => {
                    base64::engine::general_purpose::STANDARD.decode(text(&served["blob"])).unwrap()
                }
                _ => text(&served["text"]).into(),
            };
            assert_eq!((bytes, &served["mimeType"]), (on_disk, &link["mimeType"]));
        }
    }
}

#[test]
fn a_link_serves_its_owner_alone_and_leads_nowhere_else() {
    let world = World::new();
    let server = HttpServer::start(mcp(&world));
    let [mut owner, mut other] = TOKENS.map(|token| Client::http(&server, token, Era::Stateless).ready());
    let [own, others] = [&mut owner, &mut other].map(|client| export(client, "a.csv"));
    let read = |client: &mut Client, uri: &str| client.request("resources/read", json!({ "uri": uri }));
    let uri = text(&own["content"][1]["uri"]);
    assert!(read(&mut owner, uri)["result"].is_object());
    let path = text(&envelope(&own)["files"][0]["path"]).to_owned();
    let others_folder = text(&others["content"][1]["uri"]).trim_end_matches("/a.csv");
    let climbing = format!("{others_folder}/{}{}", "..%2F".repeat(20), &path[1..]);
    for foreign in [uri, &climbing, &format!("scapi-run://exports/{path}"), &format!("file://{path}")] {
        assert!(read(&mut other, foreign)["error"].is_object(), "{foreign}");
    }
}

#[test]
fn a_client_from_before_links_gets_the_path_alone() {
    let world = World::new();
    let mut client = Client::stdio(mcp(&world), Era::Handshake);
    client.result("initialize", initialize("2025-03-26", &json!({})));
    let result = export(&mut client, "a.csv");
    assert!(envelope(&result)["files"][0]["path"].is_string() && result["content"][1].is_null(), "{result}");
}
