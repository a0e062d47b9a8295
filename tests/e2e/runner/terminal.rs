//! What a person at a terminal sees, and is asked.

use std::process::{Command, Stdio};

use scapi_demo::{Effect, Fault};

use super::{WRITE, with_stdin};
use crate::support::{Process, Terminal, World, assert_fails, statuses};

const QUESTION: &str = "[N] no: ";

fn production() -> World {
    World::with(scapi_demo::Options { tenant_id: "demo_prd".into(), ..Default::default() })
}

fn running(world: &World, code: &str) -> Command {
    let mut command = world.command();
    command.args(["-e", code]);
    command
}

fn writes(world: &World) -> Vec<String> {
    world
        .tenant
        .api_requests()
        .into_iter()
        .map(|request| request.method)
        .filter(|method| method != "GET")
        .collect()
}

#[test]
fn an_error_shows_its_line_with_a_caret_in_colour_only_on_a_terminal() {
    let (world, code) = (World::new(), "const é = '漢';\n\té + missing");
    let expected = " --> program:2:6\n2 |     é + missing\n  |         ^\n";
    let piped = world.run(&["-e", code]).stderr;
    assert!(piped.contains(expected) && !piped.contains('\x1b'), "{piped}");
    let (exit, screen) = Terminal::start(running(&world, code)).finish();
    assert_eq!(exit, Some(1));
    assert!(
        screen.contains("\x1b[31m")
            && console::strip_ansi_codes(&screen).replace('\r', "").contains(expected),
        "{screen:?}"
    );
}

#[test]
fn a_result_is_indented_and_can_not_act_on_the_terminal() {
    let (_, screen) = Terminal::start(running(&World::new(), r"({text: '\x1b[2J\x9b\u202e'})")).finish();
    assert_eq!(screen, "{\r\n  \"text\": \"\\u001b[2J\\u009b\\u202e\"\r\n}\r\n");
}

#[test]
fn indenting_changes_only_the_spaces() {
    let code = r#"[JSON.rawJSON("123456789012345678901234567890"), {}, [[]], {'a":,': '[\\', b: [1]}]"#;
    let (_, screen) = Terminal::start(running(&World::new(), code)).finish();
    let lines = [
        "[",
        "  123456789012345678901234567890,",
        "  {},",
        "  [",
        "    []",
        "  ],",
        "  {",
        r#"    "a\":,": "[\\","#,
        r#"    "b": ["#,
        "      1",
        "    ]",
        "  }",
        "]",
    ];
    assert_eq!(screen.lines().collect::<Vec<_>>(), lines);
}

#[test]
fn a_long_run_shows_progress_live_on_a_terminal_and_plainly_in_a_pipe() {
    let world = World::new();
    world.tenant.inject(Fault::new(Effect::Stall).path("/sites"));
    let code = "await scapi.call('getCatalogs'); await scapi.call('getSites')";
    let mut terminal = Terminal::start(running(&world, code));
    terminal.await_text("1 request done, 1 in flight", 2);
    terminal.press("\x03");
    let (exit, screen) = terminal.finish();
    assert_eq!(exit, Some(130));
    assert!(screen.contains("\x1b[2K") && screen.contains("unknown"), "{screen:?}");

    let mut piped = Process(running(&world, code).stderr(Stdio::piped()).spawn().unwrap());
    let lines = std::io::BufRead::lines(std::io::BufReader::new(piped.0.stderr.take().unwrap()));
    let line =
        lines.map(Result::unwrap).find(|line| line.starts_with("1 request done, 1 in flight, ")).unwrap();
    assert!(!line.contains(['\x1b', '\r']), "{line:?}");
}

#[test]
fn a_write_to_production_is_sent_only_after_a_yes() {
    for (keys, exit, sent) in
        [("y\n", 0, 1), ("what\n YES\n", 0, 1), ("n\n", 3, 0), ("\n", 3, 0), ("\x04", 3, 0), ("\x03", 130, 0)]
    {
        let world = production();
        let mut terminal = Terminal::start(running(&world, &format!("try {{ {WRITE} }} catch {{}}")));
        terminal.await_text(QUESTION, 1);
        assert_eq!(world.tenant.request_count(), 0, "not even a token is fetched before the answer");
        terminal.press(keys);
        let (code, screen) = terminal.finish();
        assert_eq!((code, writes(&world).len()), (Some(exit), sent), "{keys:?}: {screen}");
        for shown in ["product/products/updateProduct", "f_ecom_demo_prd (PRODUCTION)", "\"brand\": \"Acme\""]
        {
            assert!(screen.contains(shown), "{screen}");
        }
    }
}

#[test]
fn approving_an_operation_covers_that_operation_alone() {
    let world = production();
    let delete = "await scapi.call('deleteProduct', {params: {productId: 'SKU-00001'}})";
    let mut terminal = Terminal::start(running(&world, &format!("{WRITE}; {WRITE}; {WRITE}; {delete}")));
    terminal.await_text(QUESTION, 1);
    terminal.press("a\n");
    terminal.await_text(QUESTION, 2);
    terminal.press("n\n");
    assert_eq!(terminal.finish().0, Some(3));
    assert_eq!(writes(&world), ["PATCH"; 3]);
}

#[test]
fn an_unanswered_question_expires() {
    let world = production();
    let mut command = running(&world, WRITE);
    command.args(["--approval-timeout", "200ms"]);
    let (exit, screen) = Terminal::start(command).finish();
    assert_eq!((exit, writes(&world).len()), (Some(3), 0));
    assert!(screen.contains("SCAPI_APPROVAL_EXPIRED"), "{screen}");
}

#[test]
fn without_a_terminal_a_yes_on_standard_input_approves_nothing() {
    let world = production();
    let run = with_stdin(&world, &["--json", "-e", WRITE], b"y\ny\n");
    assert_fails(&run.json(), "SCAPI_CONFIRMATION_UNSUPPORTED", &["production"]);
    assert_eq!(
        (run.code, statuses(&run.json()), world.tenant.request_count()),
        (Some(3), vec!["not_sent"], 0)
    );
}
