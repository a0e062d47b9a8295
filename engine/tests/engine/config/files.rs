//! Files as people write and save them, and what is said about broken ones.

use std::os::unix::fs::symlink;

use super::*;

const SECRET: &str = "c4nary$HOME${HOME}+%41%zz==/é";

fn secret_from(line: &str) -> (String, Vec<String>) {
    let config = Home::new().dotenv(&format!("SFCC_CLIENT_ID=a\n{line}\n")).config();
    (client(&config).unwrap().1.unwrap().to_owned(), config.warnings)
}

#[test]
fn a_secret_is_kept_as_written() {
    for quote in ["", "'", "\"", "`"] {
        let line = format!("export SFCC_CLIENT_SECRET = {quote}{SECRET}{quote} # from Account Manager");
        assert_eq!(secret_from(&line), (SECRET.to_owned(), vec![]), "{quote}");
    }
    assert_eq!(secret_from("SFCC_CLIENT_SECRET='a#b'"), ("a#b".to_owned(), vec![]));
    let config = Home::new().dw(json!({"client-id": "a", "client-secret": SECRET})).config();
    assert_eq!(client(&config), Some(("a", Some(SECRET))));
}

#[test]
fn a_secret_that_may_be_misread_draws_a_warning() {
    let doubts = [
        ("c4nary#tail", "cut short at an unquoted `#`"),
        (r#""c4nary\table""#, "can start an escape"),
        ("“c4nary”", "curly quote"),
        ("'c4nary '", "white space"),
    ];
    for (written, doubt) in doubts {
        let warnings = secret_from(&format!("SFCC_CLIENT_SECRET={written}")).1.join("\n");
        assert_has(&warnings, doubt);
        assert_has(&warnings, ".env line 2");
        assert!(!warnings.contains("c4nary"), "{warnings}");
    }
}

#[test]
fn secrets_are_known_but_never_shown() {
    let config = Home::new()
        .dw(json!({"client-id": "a", "client-secret": "c4nary1", "password": "c4nary2",
                   "configs": [{"name": "other", "slasClientSecret": "c4nary3"}]}))
        .dotenv("SFCC_JWT_PASSPHRASE=c4nary4")
        .env("SCAPI_MCP_TOKENS", "c4nary5, c4nary6");
    assert!(!format!("{:?}", config.launch).contains("c4nary"));
    let config = config.config();
    assert_eq!(config.secrets(), ["c4nary1", "c4nary2", "c4nary3", "c4nary4", "c4nary5", "c4nary6"]);
    assert!(!format!("{config:?}").contains("c4nary"));
}

#[test]
fn files_saved_on_windows_read_the_same() {
    fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
    }
    let savers: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
    ];
    for save in savers {
        let config = Home::new()
            .file("shop/.env", save(&format!("SFCC_CLIENT_ID=a\nSFCC_CLIENT_SECRET={SECRET}\n")))
            .file("shop/dw.json", save("{\n\"tenant-id\": \"abcd_001\"\n}\n"))
            .file(SAFETY_JSON, save("{\n\"level\": \"NO_DELETE\"\n}"))
            .config();
        assert_eq!((tenant(&config), client(&config)), (Some("abcd_001"), Some(("a", Some(SECRET)))));
        assert_eq!(action(&config, "DELETE"), Action::Block);
    }
}

#[test]
fn a_legacy_encoding_matters_only_in_a_value_that_is_used() {
    let home = Home::new()
        .file("shop/.env", b"# caf\xe9\nGREETING=caf\xe9\nSFCC_SITE_ID=a")
        .file("shop/dw.json", b"{\"username\": \"Ren\xe9\", \"tenant-id\": \"abcd_001\"}");
    assert_eq!(home.config().settings.len(), 2);
    assert_has(
        &home.file("shop/.env", b"\nSFCC_CLIENT_SECRET=caf\xe9").error(),
        ".env line 2 is not valid UTF-8",
    );
    let home = Home::new().file("shop/dw.json", b"{\n\"client-secret\": \"caf\xe9\"}");
    assert_has(&home.error(), "dw.json line 2 is not valid UTF-8");
}

#[test]
fn a_broken_file_names_its_line_and_no_value() {
    let broken = [
        ("dw.json", "{\n\"client-secret\": \"c4nary\",\n}", 3),
        ("dw.json", "{\n\"client-secret\": c4nary\n}", 2),
        ("dw.json", "{\n\"client-secret\": \"c4nary\\q\"\n}", 2),
        ("dw.json", "{\n// c4nary\n}", 2),
        ("dw.json", "{\r\n\r\n\"client-secret\": [\"c4nary\"]}", 3),
        ("dw.json", "{\n\"active\": \"c4nary\"}", 2),
        ("dw.json", "{\n\"configs\": [\n\"c4nary\"]}", 3),
        ("dw.json", "{\n\"tenant-id\": \"c4nary!\"}", 2),
        ("dw.json", "{\n\"short-code\": \"c4nary.example/\"}", 2),
        ("dw.json", "{\n\"scapi-base-url\": \"https://a:c4nary@example.com\"}", 2),
        ("dw.json", "{\n\"safety\": {\"level\": \"c4nary\"}}", 2),
        ("dw.json", "\"c4nary\"", 1),
        (".env", "A=1\nc4nary\n", 2),
        (".env", "A=1\n\nSFCC_CLIENT_SECRET: c4nary\n", 3),
        (".env", "A=1\nSFCC_CLIENT_SECRET=\"c4nary\nB=2\n", 2),
        (".env", "A=1\nSFCC_CLIENT_SECRET='a'c4nary\n", 2),
        (".env", "A='1\n2'\nSFCC_SAFETY_LEVEL=c4nary\n", 3),
    ];
    for (name, text, line) in broken {
        let error = Home::new().file(&format!("shop/{name}"), text).error();
        assert_has(&error, &format!("shop/{name} line {line} "));
        assert!(!error.contains("c4nary"), "{error}");
    }
}

#[test]
fn a_trailing_comma_is_called_that() {
    assert_has(&Home::new().file("shop/dw.json", r#"{"site-id": "a",}"#).error(), "JSON: trailing comma");
}

#[test]
fn a_stray_quote_swallows_no_policy() {
    let home = Home::new().dotenv("# OLD='x\nSFCC_SAFETY_LEVEL=READ_ONLY\nNAME=it's\n");
    assert_eq!(action(&home.config(), "PUT"), Action::Block);
    assert_has(&home.dotenv("A=\"x\nSFCC_SAFETY_LEVEL=READ_ONLY\nB=y\"\n").error(), "line 1 opens a quote");
    let pem = Home::new().dotenv("KEY=\"-----BEGIN\nabc==\n-----END\"\nSFCC_SITE_ID=a\n");
    assert_eq!(pem.config().site_id.as_deref(), Some("a"));
}

#[test]
fn a_near_miss_is_pointed_out_and_other_tools_keys_pass() {
    let home = Home::new()
        .file("shop/dw.json", r#"{"client_id": "a", "code-version": 1, "site-id": "a", "site-id": "b"}"#)
        .dotenv("SFCC_TENANTID=abcd_001\nSFCC_CODE_VERSION=1");
    let config = home.config();
    assert_eq!((config.site_id.as_deref(), config.warnings.len()), (Some("b"), 3));
    for warning in ["Did you mean SFCC_TENANT_ID?", "Did you mean `client-id`?", "replaces an earlier value"]
    {
        assert_has(&config.warnings.join("\n"), warning);
    }
}

#[test]
fn what_is_not_a_small_regular_file_is_refused() {
    assert_has(&Home::new().file("shop/dw.json", vec![b' '; (1 << 20) + 1]).error(), "larger than 1 MiB");
    assert_has(&Home::new().file("shop/dw.json/inner", "").error(), "not a regular file");
    let pipe = Home::new();
    nix::unistd::mkfifo(&pipe.path("shop/.env"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    assert_has(&pipe.error(), "not a regular file");
    let dangling = Home::new();
    symlink("gone", dangling.path("shop/dw.json")).unwrap();
    assert_has(&dangling.error(), "can't be read");
    assert_eq!(Home::new().file("shop/.env/pyvenv.cfg", "").config().settings, []);
}

#[test]
fn a_files_text_cannot_steer_a_terminal() {
    let error = refusal(Home::new().dw(json!({"name": "a\u{1b}[2J\u{202e}"})).call(&instance("b\n")));
    assert_has(&error, r"a\u001b[2J\u202e");
    assert!(error.chars().all(|character| !character.is_control()), "{error}");
}
