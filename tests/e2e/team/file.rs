//! The team file: what stops the server, what an edit does, and the commands around it.

use serde_json::json;

use super::setup::{Reply, Team, caller_line, get, greet, member, rebrand, run_on, sha256, team_file, token};
use crate::support::{Client, Era, Finished, assert_fails, eventually, finish, http_client};

fn check(team: &Team) -> Finished {
    finish(team.world.bare_command().args(["mcp", "check", "team.yaml"]))
}

#[test]
fn a_file_that_can_t_be_understood_stops_the_server_and_names_the_line() {
    let team = Team::new();
    let role = |lines: &str| format!("roles:\n  a:\n    access: read\n{lines}\n");
    let callers = |lines: &str| role(&format!("callers:\n{lines}"));
    let oauth = |issuer: &str, audience: &str| {
        role(&format!("oauth:\n  issuer: {issuer}\n  audience: {audience}\n  roleClaim: groups"))
    };
    let one = caller_line("one", "a");
    for (text, line, word) in [
        (String::new(), 1, "`roles`"),
        ("roles:\n  a:\n    access: admin\n".into(), 3, "admin"),
        ("roles:\n  a: { instances: [staging] }\n".into(), 2, "access"),
        (role("    instance: [staging]"), 4, "instance"),
        (role("    instances:"), 4, "a list"),
        (role("    instances: []"), 4, "empty"),
        (role("    instances:\n      - staging\n      - prodution"), 6, "prodution"),
        (role("    access: write"), 4, "access"),
        (role("  a: { access: write }"), 4, "duplicate"),
        (role("    safety: { level: NO_DELETES }"), 4, "level"),
        (role("    safety: { levle: NO_DELETE }"), 4, "levle"),
        (role("    limits: { maxCalls: -1 }"), 4, "whole number"),
        (role("    limits: { maxConcurrency: 0 }"), 4, "nonzero"),
        (role("    limits: { timeout: 10 }"), 4, "unit"),
        (role("second_person: [production]"), 4, "secondPerson"),
        (role("secondPerson: [prod]"), 4, "prod"),
        (role("secondPerson: [f_ecom_demo_02]"), 4, "f_ecom_demo_02"),
        (role("    instances: [f_ecom_demo_02]"), 4, "f_ecom_demo_02"),
        (role("secondPerson:"), 4, "a list"),
        (role("    safety:"), 4, "empty"),
        (role("secondPerson: production"), 4, "a list"),
        (role("---\nsecondPerson: [production]"), 5, "single"),
        (callers(&caller_line("one", "b")), 5, "no role"),
        (callers(&caller_line("\"oauth:one\"", "a")), 5, "name"),
        (callers(&format!("  one: {{ role: a, tokenSha256: {} }}", token("one"))), 5, "hexadecimal"),
        (callers(&format!("  one: {{ role: a, token: {} }}", token("one"))), 5, "tokenSha256"),
        (callers(&format!("{one}{}", one.replacen("one", "two", 1))), 6, "same token"),
        (oauth("http://login.example.com", "https://scapi.example.com/mcp"), 5, "https"),
        (oauth("https://login.example.com", "scapi"), 6, "resource"),
    ] {
        team.write(&text);
        let checked = check(&team);
        assert_eq!(checked.code, Some(2), "{text}: {checked:?}");
        let refused = finish(&mut team.command(&["--http", "0"]));
        assert_eq!((refused.code, &refused.stderr), (Some(2), &checked.stderr));
        let told = refused.stderr;
        assert!(told.contains(&format!("team.yaml line {line}:")) && told.contains(word), "{text}: {told}");
        assert!(!told.contains(token("one")), "{told}");
    }
}

#[test]
fn a_team_goes_with_no_other_way_in() {
    let team = Team::new();
    for (flags, tokens, word) in [
        (&["--http", "0"][..], "a-token", "SCAPI_MCP_TOKENS"),
        (&["--http", "0", "--no-auth"], "", "--no-auth"),
        (&[], "", "--http"),
    ] {
        let refused = finish(team.command(flags).env("SCAPI_MCP_TOKENS", tokens));
        assert!(refused.code == Some(2) && refused.stderr.contains(word), "{refused:?}");
    }
}

#[test]
fn check_shows_the_tenants_that_the_names_lead_to_however_the_file_was_saved() {
    let team = Team::new();
    let plain = check(&team).stdout;
    insta::assert_snapshot!(plain, @r"
    role leads: write on every tenant, with its own policy
    role testers: write on demo_001, with its own limits
    role admins: write on every tenant, with its own policy, with its own limits
    role merchandisers: plan on demo_001, demo_002
    role analysts: read on every tenant
    caller ana: analysts
    caller mia: merchandisers
    caller lea: leads
    caller leo: leads
    caller tom: testers
    caller ada: admins
    second person: demo_002
    ");
    let from_windows = format!("\u{feff}{}", team_file().replace('\n', "\r\n"));
    let utf16: Vec<u8> = from_windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let by_id = team_file().replace("production", "f_ecom_demo_002").replace("staging", "demo_001");
    let by_short_id = team_file().replace("production", "demo_002");
    for saved in [from_windows.as_bytes(), &utf16, by_id.as_bytes(), by_short_id.as_bytes()] {
        team.world.write("team.yaml", saved);
        assert_eq!(check(&team).stdout, plain);
    }

    // A variable that overrides every entry's tenant widens no role, and leaves neither tenant unguarded.
    team.write(&team_file());
    let mut overridden = team.world.bare_command();
    let shown =
        finish(overridden.env("SFCC_TENANT_ID", "demo_003").args(["mcp", "check", "team.yaml"])).stdout;
    assert!(shown.contains("write on demo_001,") && shown.contains("person: demo_002, demo_003"), "{shown}");
}

#[test]
fn a_new_token_works_by_its_hash_and_the_hash_is_no_token() {
    let team = Team::new();
    let make = || finish(team.world.bare_command().args(["mcp", "token"])).stdout;
    let made = make();
    assert_ne!(made, make());
    let (first, second) = made.trim().split_once('\n').unwrap();
    let token = first.strip_prefix("token: ").unwrap();
    team.write(&format!("{}  newcomer:\n    role: analysts\n    {second}\n", team_file()));
    let server = team.serve(&[]);
    assert_eq!(
        [token, &sha256(token), &token[1..]].map(|token| greet(&server, token).status),
        [200, 401, 401]
    );
}

#[test]
fn an_edit_holds_from_the_next_request_even_in_an_open_session() {
    let team = Team::new();
    let server = team.serve(&[]);
    let mut lea = Client::http(&server, token("lea"), Era::Handshake).ready();
    assert_eq!(lea.execute(&rebrand("First"))["result"], 200);
    team.write(&team_file().replace(&caller_line("lea", "leads"), &caller_line("lea", "analysts")));
    assert_fails(&lea.execute(&rebrand("Second")), "SCAPI_SAFETY_BLOCKED", &["role"]);

    let session = greet(&server, token("lea")).header("mcp-session-id").to_owned();
    let ping = |name| {
        let post = server.post(&http_client(), &json!({ "jsonrpc": "2.0", "id": 2, "method": "ping" }));
        Reply::to(post.bearer_auth(token(name)).header("mcp-session-id", &session)).status
    };
    assert_eq!([ping("lea"), ping("leo")], [200, 404]);
    team.write(&team_file().replace(&caller_line("lea", "leads"), ""));
    assert_eq!([ping("lea"), greet(&server, token("leo")).status], [401, 200]);
}

#[test]
fn nobody_is_let_in_while_the_file_is_broken_or_gone() {
    let team = Team::new();
    let server = team.serve(&[]);
    let statuses = || {
        [greet(&server, token("ada")).status, get(&server, "/ready").status, get(&server, "/health").status]
    };
    team.write(&team_file().replace("secondPerson", "secondperson"));
    assert_eq!(statuses(), [503, 503, 200]);
    eventually("the log names the line", || {
        server.log().iter().any(|line| line.contains("team.yaml line 7:"))
    });
    std::fs::remove_file(team.world.project().join("team.yaml")).unwrap();
    assert_eq!(statuses(), [503, 503, 200]);
    team.write(&team_file());
    assert_eq!(statuses(), [200, 200, 200]);
}

#[test]
fn a_name_follows_its_entry_when_dw_json_changes() {
    let team = Team::new();
    let server = team.serve(&[]);
    team.write_instances(&team.production, &team.world.tenant);
    let mut ada = member(&server, "ada");
    eventually("the other tenant is guarded", || {
        run_on(&mut ada, "production", &rebrand("A"))["code"] == "SCAPI_SAFETY_BLOCKED"
    });
    assert_eq!(run_on(&mut ada, "live", &rebrand("A"))["result"], 200);
}

#[test]
fn a_pasted_token_is_never_printed() {
    let (team, digits) = (Team::new(), "237f72e7".repeat(8));
    for text in [
        "roles: { a: { access: read } }\ncallers:\n  one: { role: a, tokenSha256:TOKEN }",
        "roles: { a: { access: read } }\nsecondPerson: [TOKEN]",
        "roles: { a: { access: read, safety: { TOKEN: 1 } } }",
        "roles: { TOKEN: { access: read } }",
    ] {
        team.write(&text.replace("TOKEN", &format!("scapi_{digits}")));
        let checked = check(&team);
        let told = format!("{}{}", checked.stdout, checked.stderr);
        assert!(told.contains("scapi_…") && !told.contains(&digits[..8]), "{told}");
    }
}

#[test]
fn check_warns_of_a_role_s_rule_that_matches_nothing() {
    let team = Team::new();
    assert_eq!(check(&team).stderr, "");
    team.write(
        "roles: { support: { access: read, safety: { rules: [{ api: customers, action: block }] } } }",
    );
    let checked = check(&team);
    assert!(checked.code == Some(0) && checked.stderr.contains("matches no known operation"), "{checked:?}");
}
