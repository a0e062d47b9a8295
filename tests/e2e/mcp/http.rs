//! What is particular to Streamable HTTP: who may call, what callers can't share, and the bounds.

use std::io::{Read, Write};
use std::net::TcpStream;

use reqwest::{RequestBuilder, Response};
use scapi_demo::{Effect, Fault};
use serde_json::{Value, json};

use super::approvals::{Dialogue, action};
use super::snippets::saving;
use super::{THREE_WRITES, confirming, mcp, read_then_write, text, writes};
use crate::support::{
    Client, Era, HttpServer, PATIENCE, RUNTIME, TOKENS, World, envelope, eventually, execution, http_client,
    initialize,
};

const VERSION: &str = "2025-11-25";

fn send(request: RequestBuilder) -> Response {
    RUNTIME.block_on(async { request.send().await }).unwrap()
}

fn status(request: RequestBuilder) -> u16 {
    send(request).status().as_u16()
}

fn greeting(version: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": initialize(version, &json!({})) })
}

fn open_session(server: &HttpServer, http: &reqwest::Client, version: &str) -> String {
    let response = send(server.post(http, &greeting(version)).bearer_auth(TOKENS[0]));
    response.headers()["mcp-session-id"].to_str().unwrap().into()
}

#[test]
fn it_won_t_start_unguarded() {
    let world = World::new();
    for (flags, tokens, advice) in [
        (&["--http", "0"][..], " , ", "SCAPI_MCP_TOKENS"),
        (&["--http", "0.0.0.0:0", "--no-auth"], TOKENS[0], "loopback"),
        (&["--http", "0"], "${SCAPI_MCP_TOKENS}", "placeholder"),
        (&["--no-auth"], TOKENS[0], "--http"),
        (&["--http", "99999"], TOKENS[0], "127.0.0.1:8787"),
        (&["--http", world.tenant.origin().trim_start_matches("http://")], TOKENS[0], "another address"),
    ] {
        let refused = mcp(&world).args(flags).env("SCAPI_MCP_TOKENS", tokens).output().unwrap();
        let errors = String::from_utf8_lossy(&refused.stderr);
        assert_eq!(refused.status.code(), Some(2), "{errors}");
        assert!(errors.contains(advice) && !errors.contains(TOKENS[0]), "{errors}");
    }
}

#[test]
fn a_call_needs_a_token_and_no_foreign_origin_but_health_needs_nothing() {
    let (world, http) = (World::new(), http_client());
    let server = HttpServer::start(mcp(&world));
    assert!(server.address().starts_with("127.0.0.1:"));
    let post = || server.post(&http, &greeting(VERSION));
    assert!(send(post()).headers()["www-authenticate"].to_str().unwrap().starts_with("Bearer"));
    for wrong in [
        "Bearer",
        "Bearer  ",
        TOKENS[0],
        &format!("Basic {}", TOKENS[0]),
        &format!("Bearer {}", &TOKENS[0][1..]),
    ] {
        assert_eq!(status(post().header("authorization", wrong)), 401, "{wrong}");
    }
    assert_eq!(status(post().header("authorization", format!("bearer {}", TOKENS[1]))), 200);
    for origin in [
        "https://shop.example",
        "null",
        "http://localhost:1",
        &format!("http://{}.example", server.address()),
    ] {
        assert_eq!(status(post().header("origin", origin).bearer_auth(TOKENS[0])), 403);
        assert_eq!(status(post().header("origin", origin)), 403);
    }
    assert_eq!(
        status(post().header("origin", format!("http://{}", server.address())).bearer_auth(TOKENS[0])),
        200
    );
    assert_eq!(status(post().header("host", "behind-a-proxy.example").bearer_auth(TOKENS[0])), 200);
    assert_eq!(status(http.get(server.url.replace("/mcp", "/health"))), 200);
}

#[test]
fn without_tokens_a_foreign_host_is_refused_too() {
    let (world, http) = (World::new(), http_client());
    let mut command = mcp(&world);
    command.arg("--no-auth");
    let server = HttpServer::start(command);
    let post = || server.post(&http, &greeting(VERSION));
    assert_eq!(status(post()), 200);
    assert_eq!(status(post().header("host", "rebound.example")), 403);
    assert_eq!(status(post().header("origin", "http://rebound.example")), 403);
}

#[test]
fn sessions_and_versions_are_validated() {
    let (world, http) = (World::new(), http_client());
    let server = HttpServer::start(mcp(&world));
    let list = |token: usize, session: Option<&str>, version: Option<&str>| {
        let body = json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/list" });
        let headers = [("mcp-session-id", session), ("mcp-protocol-version", version)];
        let given = headers.into_iter().filter_map(|(name, value)| Some((name, value?)));
        status(given.fold(server.post(&http, &body).bearer_auth(TOKENS[token]), |post, (name, value)| {
            post.header(name, value)
        }))
    };
    let session = open_session(&server, &http, VERSION);
    assert_eq!(list(0, Some(&session), Some(VERSION)), 200);
    assert_eq!(list(0, Some(&session), None), 200);
    assert_eq!(list(0, Some(&session), Some("2020-01-01")), 400);
    assert_eq!(list(0, None, Some(VERSION)), 400);
    assert_eq!(list(0, None, None), 400);
    assert_eq!(list(0, Some("unknown"), Some(VERSION)), 404);
    assert_eq!(list(1, Some(&session), Some(VERSION)), 404);
    assert_eq!(list(0, Some(&open_session(&server, &http, "2025-03-26")), None), 200);

    for (token, afterwards) in [(1, 200), (0, 404)] {
        let end = http
            .delete(&server.url)
            .header("mcp-session-id", &session)
            .header("mcp-protocol-version", VERSION);
        send(end.bearer_auth(TOKENS[token]));
        assert_eq!(list(0, Some(&session), Some(VERSION)), afterwards);
    }
}

#[test]
fn ending_a_session_stops_its_runs() {
    let (world, http) = (World::new(), http_client());
    world.tenant.inject(Fault::new(Effect::Stall));
    let mut command = mcp(&world);
    command.args(["--timeout", "10m"]);
    let server = HttpServer::start(command);
    let session = open_session(&server, &http, VERSION);
    let within = |request: RequestBuilder| {
        request
            .bearer_auth(TOKENS[0])
            .header("mcp-session-id", &session)
            .header("mcp-protocol-version", VERSION)
    };
    let call =
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": execution(&read_then_write()) });
    let _open = send(within(server.post(&http, &call)));
    eventually("the read arrives", || world.tenant.api_requests().len() == 1);
    assert!(send(within(http.delete(&server.url))).status().is_success());
    eventually("the request is aborted", || world.tenant.abandoned() == 1);
    assert_eq!(writes(&world), 0);
}

#[test]
fn a_malformed_or_huge_body_gets_a_json_rpc_error() {
    let (world, http) = (World::new(), http_client());
    let server = HttpServer::start(mcp(&world));
    for (body, expected) in [
        ("{".into(), (400, -32700)),
        ("[]".into(), (400, -32600)),
        (" ".repeat((4 << 20) + 1), (413, -32600)),
    ] {
        let response = send(server.post(&http, &body).bearer_auth(TOKENS[0]));
        let status = response.status().as_u16();
        let reply: Value = serde_json::from_slice(&RUNTIME.block_on(response.bytes()).unwrap()).unwrap();
        assert_eq!((status, reply["error"]["code"].as_i64().unwrap()), expected);
    }
}

#[test]
fn callers_can_t_choose_folders_or_files() {
    let world = World::new();
    let mut client = Client::http(&HttpServer::start(mcp(&world)), TOKENS[0], Era::Stateless);
    let listed = client.result("tools/list", json!({})).to_string();
    for name in ["projectDirectory", "configPath"] {
        assert!(!listed.contains(name));
        for tool in ["scapi_search", "scapi_execute"] {
            assert_eq!(
                client.call(tool, json!({ "code": "async () => 1", "skillRead": true, name: "" }))["result"],
                1
            );
            let refused = client
                .call(tool, json!({ "code": "async () => 1", "skillRead": true, name: world.project() }));
            assert!(text(&refused["error"]).contains("over HTTP"), "{refused}");
        }
    }
}

#[test]
fn callers_can_t_touch_one_another_s_executions() {
    let world = World::new();
    let server = HttpServer::start(confirming(&world));
    let [mut owner, mut other] = TOKENS.map(|token| Client::http(&server, token, Era::Stateless));
    let finished = owner.execute("async () => 1")["executionId"].clone();
    let mut dialogue = Dialogue::begin(&mut owner, execution(THREE_WRITES));
    dialogue.question(&mut owner);
    for id in [&finished, &dialogue.asked["_meta"]["executionId"]] {
        assert_eq!(other.cancel_execution(id)["code"], "SCAPI_EXECUTION_NOT_FOUND");
    }
    assert_eq!(
        other.call("scapi_snippet_save", saving(&finished, "user/a"))["code"],
        "SCAPI_EXECUTION_NOT_FOUND"
    );
    let foreign = other.result("tools/call", dialogue.repetition(&action("accept")));
    assert_eq!((text(&envelope(&foreign)["code"]), writes(&world)), ("SCAPI_CONTINUATION_INVALID", 0));

    // The same token on another connection is the same caller.
    let mut again = Client::http(&server, TOKENS[0], Era::Stateless);
    dialogue.answer(&mut again, &action("accept"));
    dialogue.question(&mut again);
    assert_eq!(writes(&world), 1);
}

#[test]
fn each_caller_has_its_own_guest() {
    let world = World::new();
    let server = HttpServer::start(mcp(&world));
    let shop = r#"async () => (await scapi.call("product/shopper-products/getProduct", {params: {id: "SKU-00001"}})).status"#;
    for (token, era) in [(0, Era::Handshake), (1, Era::Handshake), (0, Era::Stateless)] {
        assert_eq!(Client::http(&server, TOKENS[token], era).ready().execute(shop)["result"], 200);
    }
    let requests = world.tenant.api_requests();
    let guests: Vec<_> = requests.iter().map(|request| request.header("authorization").unwrap()).collect();
    assert!(guests[0] == guests[2] && guests[0] != guests[1]);
}

#[test]
fn one_caller_s_overload_is_refused_and_spares_the_others() {
    let (world, http) = (World::new(), http_client());
    let server = HttpServer::start(mcp(&world));
    let probe = |token: usize| status(server.post(&http, &"{").bearer_auth(TOKENS[token]));
    let unfinished = format!(
        "POST /mcp HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {}\r\ncontent-length: 9\r\n\r\n",
        TOKENS[0]
    );
    let mut stalled = Vec::new();
    while probe(0) != 429 {
        assert!(stalled.len() < 200);
        stalled.push(TcpStream::connect(server.address()).unwrap());
        stalled.last().unwrap().write_all(unfinished.as_bytes()).unwrap();
    }
    assert!(stalled.len() >= 127);
    assert_eq!(probe(1), 400);
    drop(stalled);
    eventually("there is room again", || probe(0) == 400);

    for _ in 0..512 {
        open_session(&server, &http, VERSION);
    }
    let greet = |token: usize| status(server.post(&http, &greeting(VERSION)).bearer_auth(TOKENS[token]));
    assert_eq!([greet(0), greet(1)], [429, 200]);
}

#[test]
fn connections_without_a_token_make_room_and_lock_nobody_out() {
    let world = World::new();
    world.tenant.inject(Fault::new(Effect::Stall).times(1));
    let mut command = mcp(&world);
    command.args(["--timeout", "10m"]);
    let server = HttpServer::start(command);
    let mut earlier = Client::http(&server, TOKENS[0], Era::Stateless);
    earlier.begin("tools/call", execution(&read_then_write()));
    eventually("the read arrives", || world.tenant.api_requests().len() == 1);

    let beginnings = ["", "POST /mcp HTTP/1.1\r\n", "GET /health HTTP/1.1\r\nhost: x\r\n\r\n"];
    let mut idle = Vec::new();
    for beginning in beginnings.iter().cycle().take(600) {
        idle.push(TcpStream::connect(server.address()).unwrap());
        idle.last().unwrap().write_all(beginning.as_bytes()).unwrap();
    }
    assert_eq!(
        Client::http(&server, TOKENS[1], Era::Handshake).ready().execute("async () => 7")["result"],
        7
    );
    // Under the minute after which it would be closed for its silence.
    idle[0].set_read_timeout(Some(PATIENCE / 2)).unwrap();
    assert_eq!(idle[0].read(&mut [0]).unwrap(), 0, "the oldest idle connection was closed");
    assert_eq!(world.tenant.abandoned(), 0, "the older one that was in use was not");
}

#[test]
fn a_token_keeps_its_name_in_the_journal_wherever_it_is_listed() {
    let world = World::new();
    for tokens in [TOKENS.join(","), TOKENS[1].to_owned()] {
        let mut command = mcp(&world);
        command.env("SCAPI_MCP_TOKENS", tokens);
        let server = HttpServer::start_without_tokens(command);
        Client::http(&server, TOKENS[1], Era::Stateless).execute(THREE_WRITES);
    }
    let log = world.run(&["log", "--json"]).stdout;
    let names: Vec<_> = log.split('"').filter(|word| word.starts_with("token-")).collect();
    assert!(names.len() == 2 && names[0] == names[1], "{log}");
}
