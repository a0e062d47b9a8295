//! The snippet store, its search and its checks of input.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use scapi_engine::snippets::{Effect, Snippet, Snippets};
use scapi_protocol::Code;
use serde_json::{Value, json};
use tempfile::TempDir;

fn store() -> (TempDir, PathBuf, Snippets) {
    let home = TempDir::new().unwrap();
    let folder = home.path().join("b2c/scapi/snippets");
    (home, folder.clone(), Snippets::new(Some(folder)))
}

fn snippet(name: &str) -> Snippet {
    Snippet {
        name: name.to_owned(),
        description: "Count the stock of a warehouse".to_owned(),
        effect: Effect::Read,
        input_schema: json!({"type": "object"}),
        code: "async () => 'é'".to_owned(),
        saved_at: None,
    }
}

fn with_schema(input_schema: Value) -> Snippet {
    Snippet { input_schema, ..snippet("user/a") }
}

fn users(snippets: &Snippets) -> Vec<String> {
    snippets
        .list()
        .snippets
        .into_iter()
        .map(|snippet| snippet.name)
        .filter(|name| name.starts_with("user/"))
        .collect()
}

#[test]
fn a_saved_snippet_is_a_private_versioned_file() {
    let (_home, folder, snippets) = store();
    snippets.save(snippet("user/stock")).unwrap();
    let file = folder.join("stock.json");
    let stored: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    let keys: Vec<_> = stored.as_object().unwrap().keys().collect();
    assert_eq!(keys, ["formatVersion", "name", "description", "effect", "inputSchema", "code", "savedAt"]);
    assert!(stored["savedAt"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok());
    assert_eq!(
        [&folder, &file].map(|path| path.metadata().unwrap().permissions().mode() & 0o777),
        [0o700, 0o600]
    );
    assert_eq!(Snippet { saved_at: None, ..snippets.get("user/stock").unwrap() }, snippet("user/stock"));

    snippets.remove("user/stock").unwrap();
    assert_eq!(snippets.remove("user/stock").unwrap_err().code, Code::SnippetNotFound);
    assert_eq!(snippets.remove("builtin/create-product").unwrap_err().code, Code::SnippetName);
}

#[test]
fn of_many_saves_under_one_name_one_wins() {
    let (_home, folder, snippets) = store();
    let save = |index: usize| snippets.save(Snippet { code: format!("() => {index}"), ..snippet("user/a") });
    let results = std::thread::scope(|scope| {
        [0, 1, 2, 3, 4, 5].map(|index| scope.spawn(move || save(index))).map(|thread| thread.join().unwrap())
    });
    let winner = results.iter().position(Result::is_ok).unwrap();
    assert_eq!(
        results.into_iter().filter_map(Result::err).filter(|it| it.code == Code::SnippetExists).count(),
        5
    );
    assert_eq!(snippets.get("user/a").unwrap().code, format!("() => {winner}"));
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
}

#[test]
fn what_breaks_the_format_is_not_saved() {
    let (_home, folder, snippets) = store();
    for name in
        ["a", "builtin/a", "user/", "user/A", "user/-a", "user/../a", "user/a/b", &format!("user/{:081}", 0)]
    {
        assert_eq!(snippets.save(snippet(name)).unwrap_err().code, Code::SnippetName, "{name}");
    }
    let mut doubling = json!({"$ref": "#/$defs/0", "$defs": {"15": true}});
    for level in 0..15 {
        let next = json!({"$ref": format!("#/$defs/{}", level + 1)});
        doubling["$defs"][level.to_string()] = json!({"allOf": [next, next]});
    }
    let invalid = [
        Snippet { description: " ".into(), ..snippet("user/a") },
        Snippet { description: "a".repeat(501), ..snippet("user/a") },
        Snippet { code: "a".repeat(32_769), ..snippet("user/a") },
        with_schema(json!(true)),
        with_schema(json!({"type": "text"})),
        with_schema(json!({"title": "a".repeat(65_536)})),
        with_schema(json!({"$ref": "#"})),
        with_schema(json!({"$ref": "other.json"})),
        with_schema(doubling),
    ];
    for (index, snippet) in invalid.into_iter().enumerate() {
        assert_eq!(snippets.save(snippet).unwrap_err().code, Code::SnippetInvalid, "{index}");
    }
    assert!(!folder.exists());
    assert_eq!(Snippets::new(None).save(snippet("user/a")).unwrap_err().code, Code::StorageFailed);
}

#[test]
fn a_name_cannot_leave_the_folder() {
    let (_home, folder, snippets) = store();
    snippets.save(snippet("user/a")).unwrap();
    fs::write(folder.join("../outside.json"), "{}").unwrap();
    assert_eq!(snippets.get("user/../outside").unwrap_err().code, Code::SnippetNotFound);
    assert_eq!(snippets.remove("user/../outside").unwrap_err().code, Code::SnippetNotFound);
    assert_eq!(
        snippets.get("create-prodcut").unwrap_err().hint.unwrap(),
        "Did you mean builtin/create-product?"
    );
}

#[test]
fn files_without_a_version_or_saved_on_windows_are_read() {
    let (_home, folder, snippets) = store();
    fs::create_dir_all(&folder).unwrap();
    let text = |name: &str| format!("{:#}", json!(snippet(name)));
    fs::write(folder.join("c.json"), text("user/c")).unwrap();
    fs::write(folder.join("b.json"), format!("\u{feff}{}", text("user/b").replace('\n', "\r\n"))).unwrap();
    let utf16: Vec<_> =
        format!("\u{feff}{}", text("user/a")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(folder.join("a.json"), utf16).unwrap();
    assert_eq!(users(&snippets), ["user/a", "user/b", "user/c"]);
    assert_eq!(snippets.get("user/a").unwrap(), snippet("user/a"));
}

#[test]
fn a_corrupt_file_draws_a_warning_and_spoils_nothing_else() {
    let (_home, folder, snippets) = store();
    snippets.save(snippet("user/good")).unwrap();
    let corrupt = [
        ("big", " ".repeat(65_537), "larger than"),
        ("cut", "{\n\"name\": \"user/cut".to_owned(), "line 2"),
        ("future", json!({"formatVersion": 2, "other": 1}).to_string(), "format version 2"),
        ("misnamed", json!(snippet("user/other")).to_string(), "must be named other.json"),
        ("shadow", json!(snippet("builtin/create-product")).to_string(), "`name` must be user/"),
    ];
    for (stem, text, _) in &corrupt {
        fs::write(folder.join(format!("{stem}.json")), text).unwrap();
    }
    fs::write(folder.join("._good.json"), [0, 5, 22]).unwrap();
    fs::write(folder.join("notes.txt"), "").unwrap();

    let listing = snippets.list();
    assert_eq!((users(&snippets), listing.warnings.len()), (vec!["user/good".to_owned()], corrupt.len()));
    assert_eq!(listing.search("stock")["warnings"], json!(listing.warnings));
    for ((stem, _, problem), warning) in corrupt.iter().zip(&listing.warnings) {
        assert!(warning.contains(&format!("{stem}.json")) && warning.contains(problem), "{warning}");
        assert_eq!(snippets.get(&format!("user/{stem}")).unwrap_err().code, Code::SnippetInvalid);
        snippets.remove(&format!("user/{stem}")).unwrap();
    }
}

#[test]
fn search_ranks_by_words_and_lists_for_a_blank_query() {
    let (_home, _, snippets) = store();
    ["user/a", "user/b", "user/c"].into_iter().for_each(|name| snippets.save(snippet(name)).unwrap());
    let listing = snippets.list();
    let blank = listing.search(" ");
    assert_eq!(
        (&blank["total"], blank["results"].as_array().unwrap().len()),
        (&json!(listing.snippets.len()), 10)
    );
    let tasks = [
        ("which jobs failed", "builtin/failed-job-triage"),
        ("CORS", "builtin/cors-preferences-update"),
        ("cartr", "builtin/site-cartridge-inspect"),
        ("campain promotoins", "builtin/campaign-promotions"),
    ];
    for (query, name) in tasks {
        assert_eq!(listing.search(query)["results"][0]["name"], name, "{query}");
    }
    let first = json!({"kind": "snippet", "name": "user/a", "description": snippet("").description, "effect": "read"});
    assert_eq!(listing.search("warehouse")["results"][0], first);
    assert_eq!(listing.search("xylophone"), json!({"total": 0, "results": []}));
}

#[test]
fn input_is_checked_and_never_quoted() {
    let snippet = with_schema(json!({
        "type": "object", "required": ["id"], "additionalProperties": false,
        "properties": {"id": {"$ref": "#/$defs/id"}, "at": {"format": "date-time"}},
        "$defs": {"id": {"type": "integer", "default": 1}},
    }));
    snippet.check_input(Some(&json!({"id": 1, "at": "2026-01-01T00:00:00Z"}))).unwrap();
    let wrong = [
        (None, "none was given"),
        (Some(json!({})), "\"id\" is a required property"),
        (Some(json!({"id": "c4nary"})), "`/id` is not of type \"integer\""),
        (Some(json!({"id": 1, "at": "c4nary"})), "`/at` is not a \"date-time\""),
        (Some(json!({"id": 1, "ib": "c4nary"})), "'ib' was unexpected"),
    ];
    for (input, problem) in wrong {
        let failure = snippet.check_input(input.as_ref()).unwrap_err();
        assert_eq!(failure.code, Code::SnippetInput);
        assert!(failure.message.contains(problem) && !failure.message.contains("c4nary"), "{failure}");
    }
    with_schema(json!({})).check_input(None).unwrap();
}

#[test]
fn every_built_in_keeps_the_rules_of_a_saved_snippet() {
    let (_home, _, snippets) = store();
    let built_ins = snippets.list().snippets;
    for built_in in built_ins.clone() {
        let failure = built_in.check_input(Some(&json!({"unknown": 1}))).unwrap_err();
        assert!(failure.message.contains("'unknown' was unexpected"), "{failure}");
        snippets.save(Snippet { name: built_in.name.replace("builtin/", "user/"), ..built_in }).unwrap();
    }
    assert!(built_ins.len() >= 9 && users(&snippets).len() == built_ins.len());
}
