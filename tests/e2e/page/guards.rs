//! Each guard lets the right request through, and stops the wrong one.

use data_encoding::BASE64;
use serde_json::{Value, json};

use super::{Tab, approval, assert_refused, plan, production_world, review, sent_writes, spring_prices};
use crate::support::{World, eventually, finish, http_client};
use crate::team::oauth::SignIn;
use crate::team::setup::{Reply, Team, caller_line, greet, member, plan_on, rebrand, team_file, token};

#[test]
fn only_the_holder_of_an_unused_link_gets_in_and_only_from_the_page_itself() {
    let world = World::new();
    let (_server, link) = review(&world, &[]);
    let (stranger, key) = (Tab::at(&link), link.split_once("?key=").unwrap().1);
    let status = |tab: &Tab| tab.post("operations/plans", &json!({})).status;
    assert_eq!(status(&stranger), 401);
    assert_eq!(status(&Tab { session: key.into(), ..stranger.clone() }), 401);
    for proof in
        [json!({ "link": "" }), json!({ "link": key.replace(['a', 'b', 'c'], "0") }), json!({ "token": key })]
    {
        assert_eq!(stranger.post("sign-in/finish", &proof).status, 401, "{proof}");
    }
    let tab = Tab::from_link(&link);
    assert_eq!((status(&tab), stranger.post("sign-in/finish", &json!({ "link": key })).status), (200, 401));

    // Forged by another site, also one on this machine, or sent by one whose name was rebound to here.
    let asking = || tab.request("operations/plans", &json!({}));
    assert_eq!(Reply::to(asking()).status, 403);
    for origin in ["https://shop.example", "null", "http://127.0.0.1:1"] {
        assert_eq!(Reply::to(asking().header("origin", origin)).status, 403, "{origin}");
    }
    assert_eq!(
        Reply::to(asking().header("origin", &tab.origin).header("host", "rebound.example")).status,
        403
    );
    assert_eq!(Reply::to(http_client().get(&tab.origin).header("host", "rebound.example")).status, 403);

    let document = Reply::to(http_client().get(&tab.origin));
    let policy = document.header("content-security-policy");
    assert!(policy.contains("default-src 'none'") && policy.contains("frame-ancestors 'none'"), "{policy}");
    assert!(!policy.contains("unsafe") && document.header("set-cookie").is_empty(), "{policy}");

    let (_other_server, other_link) = review(&world, &[]);
    assert_eq!(status(&Tab { session: tab.session.clone(), ..Tab::at(&other_link) }), 401);
    tab.post("sign-out", &json!({}));
    assert_eq!(status(&tab), 401);
}

#[test]
fn a_decision_holds_once_for_the_plan_as_it_was_shown_and_answers_each_check() {
    let world = production_world();
    let (first, second) =
        (plan(&world, "First", &spring_prices(18)), plan(&world, "Second", &spring_prices(2)));
    let (_server, link) = review(&world, &[&first[..10]]);
    assert!(link.contains(&format!("#/plans/{first}?")), "{link}");
    let tab = Tab::from_link(&link);
    let changed = |plan_id: &str, key: &str, value: Value| {
        let mut request = approval(&tab.open(plan_id));
        request[key] = value;
        request
    };
    assert_refused(&tab.ask("approve", changed(&first, "ticket", "made-up".into())), "out of date");
    assert_refused(&tab.ask("approve", changed(&second, "planId", first.clone().into())), "out of date");
    assert_refused(&tab.ask("approve", changed(&first, "accepted", json!([]))), "price-jump");

    // Another tab decides meanwhile.
    let (stale, fresh) = (tab.open(&second), tab.open(&second));
    assert_eq!(
        tab.ask("reject", json!({ "planId": second, "ticket": fresh["ticket"], "reason": "No" })),
        json!({})
    );
    assert_refused(&tab.ask("approve", approval(&stale)), "out of date");
    assert_eq!(sent_writes(&world.tenant), [""; 0]);

    // A finding whose rows are all left out needs no acceptance.
    let mut without_typo = changed(&first, "accepted", json!([]));
    without_typo["leftOutWrites"] = json!([17]);
    let run = tab.approve_and_wait(without_typo.clone());
    assert_eq!((&run["state"], &run["decision"]["leftOut"]), (&json!("done"), &json!(1)), "{run}");
    assert_refused(&tab.ask("approve", without_typo), "out of date");
    assert_eq!((sent_writes(&world.tenant).len(), tab.ask("plans", json!({}))), (17, json!({ "plans": [] })));
}

#[test]
fn a_finding_that_arises_after_the_plan_was_shown_stops_the_approval() {
    let world = World::new();
    let products = format!("/product/products/v1/organizations/{}/products", world.tenant.organization_id());
    assert!(
        world
            .tenant
            .admin_request(
                "PUT",
                &format!("{products}/NEW"),
                Some(json!({ "id": "NEW", "owningCatalogId": "outdoor-master" }))
            )
            .0
            < 300
    );
    let pricing = r#"async () => { await scapi.request({ method: "PUT",
      path: `/product/price-books/v1/organizations/${organizationId}/price-books/usd-list-prices/price-book-entries/NEW`, body: { productId: "NEW",
      priceTables: [{ tiers: [{ type: "amount", quantity: 1, amount: { currencyMnemonic: "USD", value: 10 } }] }] } }) }"#;
    let plan_id = plan(&world, "New", pricing);
    let (_server, link) = review(&world, &[]);
    let tab = Tab::from_link(&link);
    let mut request = approval(&tab.open(&plan_id));
    assert_eq!(request["accepted"], json!([]));
    world.tenant.admin_request("DELETE", &format!("{products}/NEW"), None);
    request["accepted"] = json!(["not-found"]);
    assert_refused(&tab.ask("approve", request), "out of date");
    assert_eq!(approval(&tab.open(&plan_id))["accepted"], json!(["not-found"]));
}

#[test]
fn leaving_out_one_half_of_a_move_leaves_out_the_other() {
    let world = World::new();
    let moving = r#"async () => {
      const path = (category) => `/product/catalogs/v1/organizations/${organizationId}/catalogs/storefront/categories/${category}/products/SKU-00002`;
      await scapi.request({ method: "PUT", path: path("tents"), body: {} });
      await scapi.request({ method: "DELETE", path: path("tops") });
    }"#;
    let plan_id = plan(&world, "Move", moving);
    let (_server, link) = review(&world, &[]);
    let tab = Tab::from_link(&link);
    let mut choices = approval(&tab.open(&plan_id));
    assert_eq!(tab.ask("weigh", choices.clone())["writes"], 2);
    choices["leftOutWrites"] = json!([1]);
    assert_eq!(tab.ask("weigh", choices.clone())["writes"], 0);
    tab.approve_and_wait(choices);
    assert_eq!(sent_writes(&world.tenant), [""; 0]);
}

#[test]
fn read_only_holds_on_the_page() {
    let world = World::new();
    let plan_id = plan(&world, "Prices", &spring_prices(2));
    for flag in ["--read-only", "--dry-run"] {
        let (_server, link) = review(&world, &[flag]);
        let tab = Tab::from_link(&link);
        let shown = tab.open(&plan_id);
        assert!(
            shown["refusal"].is_object() && tab.ask("approve", approval(&shown))["error"].is_object(),
            "{shown}"
        );
    }
    assert_eq!(sent_writes(&world.tenant), [""; 0]);
}

#[test]
fn roles_and_the_second_person_hold_and_a_session_works_on_each_replica_until_it_is_revoked() {
    let team = Team::new();
    let (server, replica) = (team.serve(&[]), team.serve(&[]));
    assert_eq!(Tab::at(&server.url).post("sign-in/finish", &json!({ "token": "guess" })).status, 401);
    let planned = plan_on(&mut member(&server, "lea"), "production", &rebrand("Acme"));
    let plan_id = planned["planId"].as_str().unwrap();
    let [ana, lea, leo, tom] = ["ana", "lea", "leo", "tom"].map(|name| Tab::of_member(&server, name));

    // A session is no token, and a token is no session.
    assert_eq!(greet(&server, &leo.session).status, 401);
    assert_eq!(
        Tab { session: token("leo").into(), ..leo.clone() }.post("operations/plans", &json!({})).status,
        401
    );

    assert_eq!(tom.ask("plans", json!({})), json!({ "plans": [] }));
    assert!(tom.open(plan_id)["error"].is_object());
    for (tab, words) in [(&ana, "role"), (&lea, "")] {
        let shown = tab.open(plan_id);
        assert!(shown["refusal"].is_object(), "{shown}");
        assert_refused(&tab.ask("approve", approval(&shown)), words);
    }
    assert_refused(
        &ana.ask(
            "reject",
            json!({ "planId": plan_id, "ticket": ana.open(plan_id)["ticket"], "reason": "No" }),
        ),
        "role",
    );
    assert_refused(&leo.ask("approve", approval(&ana.open(plan_id))), "out of date");
    assert_eq!(sent_writes(&team.production), [""; 0]);

    let elsewhere = Tab { session: leo.session.clone(), ..Tab::at(&replica.url) };
    let run = elsewhere.approve_and_wait(approval(&leo.open(plan_id)));
    assert_eq!(
        [&run["state"], &run["author"], &run["decision"]["approver"]],
        ["done", "lea", "leo"],
        "{run}"
    );
    let rows_of_run = json!({
        "run": run["runId"], "search": "", "filter": "", "order": "id", "descending": false, "offset": 0, "limit": 9,
    });
    assert_eq!(ana.ask("rows", rows_of_run.clone())["rows"][0]["after"], "Acme");
    assert!(tom.ask("rows", rows_of_run)["error"].is_object());

    team.write(&team_file().replace(&caller_line("leo", "leads"), ""));
    let status = |tab: &Tab| tab.post("operations/plans", &json!({})).status;
    assert_eq!([&leo, &elsewhere, &lea].map(status), [401, 401, 200]);

    // Another site may be allowed to call /mcp, but never the page's operations.
    team.write(&format!("{}url: https://scapi.example.com\norigins: [https://chat.example]\n", team_file()));
    let from =
        |origin| Reply::to(lea.request("operations/plans", &json!({})).header("origin", origin)).status;
    assert_eq!(["https://scapi.example.com", "https://chat.example"].map(from), [200, 403]);
}

#[test]
fn a_code_needs_its_verifier_and_the_session_ends_with_the_providers_token() {
    let sign_in = SignIn::start();
    let tab = Tab::at(&sign_in.server.url);
    sign_in.configure("roleClaim: groups, clientId: page");
    sign_in.control("addBrowserClient", &json!({ "id": "page", "redirectUri": format!("{}/", tab.origin) }));
    let proof = |verifier: Option<&str>| {
        let started = tab.post("sign-in/start", &json!({})).json();
        let code = sign_in.control("signIn", &json!({ "url": started["url"], "name": "leo.leads" }));
        json!({ "provider": { "code": code, "verifier": verifier.map_or(started["verifier"].clone(), Value::from) } })
    };
    assert_refused(&tab.post("sign-in/finish", &proof(Some(&"a".repeat(64)))).json(), "invalid_grant");
    let good = proof(None);
    let leo = tab.clone().signed_in(&good);
    assert_eq!(leo.ask("session", json!({}))["name"], "oauth:leo.leads");
    assert_refused(&tab.post("sign-in/finish", &good).json(), "invalid_grant");

    sign_in.control("tokenSeconds", &json!({ "seconds": 2 }));
    let brief = tab.clone().signed_in(&proof(None));
    let status = |tab: &Tab| tab.post("operations/session", &json!({})).status;
    eventually("the brief session ends", || status(&brief) == 401);
    assert_eq!(status(&leo), 200);
    sign_in.team.write(&team_file());
    assert_eq!(status(&leo), 401);
}

#[test]
fn an_upload_is_bounded_and_its_name_is_only_a_name() {
    let world = World::new();
    let (_server, link) = review(&world, &[]);
    let tab = Tab::from_link(&link);
    let upload = |name: &str, content: &[u8]| {
        let request = json!({
            "organizationId": world.tenant.organization_id(), "input": { "kind": "products" }, "title": "",
            "name": name, "base64": BASE64.encode(content),
        });
        tab.ask("import", request)
    };
    let on_disk = world.write("brands.csv", "SKU,Brand\nSKU-00001,From disk\n");
    let planned = upload(on_disk.to_str().unwrap(), b"SKU,Brand\nSKU-00001,Uploaded\n");
    let shown =
        world.run(&["show", planned["planId"].as_str().unwrap_or_else(|| panic!("{planned}"))]).stdout;
    assert!(shown.contains("Uploaded") && !shown.contains("From disk"), "{shown}");
    assert_refused(&upload("brands.exe", b"MZ"), "not a table");
    assert!(upload("bomb.xlsx", include_bytes!("../tables/fixtures/bomb.xlsx"))["error"].is_object());
    assert_refused(&upload("large.csv", &vec![b'a'; 10 * 1024 * 1024 + 1]), "10 MB");
    assert_eq!(tab.post("operations/plans", &json!("a".repeat(1024 * 1024))).status, 413);
    assert_eq!(sent_writes(&world.tenant), [""; 0]);
}

#[test]
fn the_demo_keeps_what_the_page_applied() {
    let world = World::new();
    let demo =
        |arguments: &[&str]| finish(world.bare_command().args(arguments).args(["--demo", "--json"])).json();
    let plan_id = demo(&["plan", "-e", &rebrand("Acme")])["planId"].clone();
    let (_server, link) = review(&world, &["--demo"]);
    let tab = Tab::from_link(&link);
    assert_eq!(tab.approve_and_wait(approval(&tab.open(plan_id.as_str().unwrap())))["state"], "done");
    let reading = r#"async () => (await scapi.call("product/products/getProduct", {params: {productId: "SKU-00001"}})).data.brand"#;
    assert_eq!(demo(&["-e", reading])["result"], "Acme");
}

#[test]
#[cfg(target_os = "linux")]
fn another_user_who_has_seen_the_link_can_neither_use_nor_spend_it() {
    use std::os::unix::process::CommandExt;

    if !nix::unistd::geteuid().is_root() {
        return crate::support::skip_without_root("Connecting as another user");
    }
    let world = World::new();
    let (_server, link) = review(&world, &[]);
    let (origin, key) = link.split_once("/#/?key=").unwrap();
    let mut curl = crate::support::system_tool("curl");
    curl.uid(nix::unistd::User::from_name("nobody").unwrap().unwrap().uid.as_raw());
    curl.args(["--silent", "--noproxy", "*", "--header", &format!("origin: {origin}")]);
    curl.args(["--data", &json!({ "link": key }).to_string(), &format!("{origin}/page/sign-in/finish")]);
    let refused = finish(&mut curl).json();
    assert_eq!(refused["error"]["message"], "This page was started by another user of this machine.");
    assert_eq!(Tab::from_link(&link).post("operations/plans", &json!({})).status, 200);
}
