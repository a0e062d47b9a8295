//! Written tables open rightly, read back the same, and replace a file only when all went well.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{granted, names, result_of, text_of};
use crate::support::{World, assert_fails};

#[test]
fn csv_has_a_mark_dotted_columns_and_no_formula() {
    let world = World::new();
    let rows = "[{id: '0042', name: {de: 'für, \"2\"'}, n: -7}, {id: '=1+1', n: '-7', tags: ['a'], at: new Date(0), gone: null}]";
    let written = result_of(granted(&world, &format!("files.write('a.csv', {rows})")));
    assert_eq!(written, json!({"path": world.project().canonicalize().unwrap().join("a.csv"), "rows": 2}));
    let expected = "\u{feff}id,name.de,n,tags,at,gone\n0042,\"für, \"\"2\"\"\",-7,,,\n\
        '=1+1,,'-7,\"[\"\"a\"\"]\",1970-01-01T00:00:00.000Z,<null>\n";
    assert_eq!(text_of(&world, "a.csv"), expected);

    result_of(granted(
        &world,
        "files.write('b/c.csv', [{a: 1.5, b: 2, c: 3}], {columns: ['c', 'a', 'd'], delimiter: ';'})",
    ));
    assert_eq!(text_of(&world, "b/c.csv"), "\u{feff}c;a;d\n3;1,5;\n");
}

#[test]
fn every_format_gives_the_same_values_back() {
    let program = r##"
        const pieces = ["'", '"', " ", "\n", "\r\n", "\t", ",", ";", "=", "+", "-", "@", "0", "7", "é", "😀", "<null>", "#N/A",
          "4.00638E+12", "2026-03-01", "T10:00:00", ".123", "Z", "_x000D_", "&amp;", "\u0001", "\u00a0", "TRUE", "1,800"];
        let seed = 1;
        const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
        const texts = [...pieces, "2026-03-01T10:00:00Z", "2026-03-01T00:00:00.000Z", "2026-12-31T23:59:59.999Z", "1900-01-01"];
        while (texts.length < 1500) texts.push(Array.from({length: 1 + random(4)}, () => pieces[random(pieces.length)]).join(""));
        const numbers = [-7, 0, 1.125, 0.1 + 0.2, 4006381333931, 1e21, 1e-7, null];
        const rows = texts.map((text, n) => ({text, number: numbers[n % 8], flag: n % 2 === 0, day: "2026-03-01"}));
        const columns = {text: "text", number: "number", flag: "boolean", day: "date"};
        const wrong = [];
        const compare = async (name, rows, options) => {
          await files.write(name, rows);
          const back = await Array.fromAsync(files.read(name, options));
          if (back.length !== rows.length) wrong.push([name, back.length]);
          const at = rows.findIndex((row, n) => JSON.stringify(row) !== JSON.stringify(back[n]));
          if (at >= 0) wrong.push([name, rows[at], back[at]]);
        };
        for (const extension of ["csv", "tsv", "xlsx", "jsonl"]) {
          await compare(`typed.${extension}`, rows, {columns});
          await compare(`single.${extension}`, texts.map((text) => ({text})));
          await compare(`empty.${extension}`, []);
        }
        await compare("own-types.xlsx", rows);
        return wrong"##;
    assert_eq!(result_of(granted(&World::new(), program)), json!([]));
}

#[test]
fn a_list_streams_from_the_tenant_into_a_sheet() {
    let world = World::new();
    let program = "const list = () => scapi.paginate('checkout/orders/getOrders');
        const { rows } = await files.write('orders.xlsx', list());
        const [orders, back] = [await Array.fromAsync(list()), await Array.fromAsync(files.read('orders.xlsx'))];
        const same = (order, n) => ['orderNo', 'orderTotal', 'creationDate'].every((key) => order[key] === back[n][key])
          && order.customerInfo.email === back[n]['customerInfo.email'];
        return [rows > 100, rows === orders.length, orders.every(same)]";
    assert_eq!(result_of(granted(&world, program)), json!([true, true, true]));
}

#[test]
fn a_failed_run_keeps_the_old_file_and_leaves_no_other() {
    let world = World::new();
    world.write("a.csv", "old");
    let failing = "(function* () { for (let n = 0; n < 20000; n++) yield {n}; throw new Error('no') })()";
    let cases = [
        (
            "await files.write('a.csv', [{n: 1}]); await files.write('b.csv', []); throw new Error('no')",
            "SCAPI_PROGRAM_ERROR",
        ),
        (&format!("files.write('a.csv', {failing})"), "SCAPI_PROGRAM_ERROR"),
        ("files.write('a.csv', [{n: 1}]); return 1", "SCAPI_MISSING_AWAIT"),
        (
            "files.write('a.csv', (async function* () { await sleep(9000) })()); await sleep(300)",
            "SCAPI_MISSING_AWAIT",
        ),
        ("files.write('a.csv', [{n: NaN}])", "SCAPI_ARGUMENT_INVALID"),
        ("files.write('a.csv', [[1, 2]])", "SCAPI_ARGUMENT_INVALID"),
        ("files.write('a.csv', [{'a.b': 1, a: {b: 2}}])", "SCAPI_TABLE_INVALID"),
        ("files.write('a.csv', [{a: 'x'.repeat(2e6)}])", "SCAPI_FILE_LIMIT"),
        ("files.write('a.xlsx', [{a: 'x'.repeat(40000)}])", "SCAPI_TABLE_INVALID"),
    ];
    for (program, code) in cases {
        assert_fails(&granted(&world, program), code, &[]);
        assert_eq!(
            (names(&world), text_of(&world, "a.csv")),
            (vec!["a.csv".to_owned()], "old".to_owned()),
            "{program}"
        );
    }
    assert_eq!(
        result_of(granted(&world, &format!("files.write('a.csv', {failing}).catch((it) => it.message)"))),
        "no"
    );
    assert_eq!(text_of(&world, "a.csv"), "old");
}

#[test]
fn a_dry_run_replaces_no_file_and_a_real_one_keeps_its_permissions() {
    let world = World::new();
    let old = world.write("a.csv", "old");
    std::fs::set_permissions(&old, PermissionsExt::from_mode(0o600)).unwrap();
    let program = "await files.write('a.csv', [{n: 1}]); await files.write('b.csv', [{n: 2}])";
    let envelope = world.execute_with(&["--dry-run", "--allow-write", "."], program);
    assert!(envelope["warnings"].to_string().contains("a.csv was kept"), "{envelope}");
    assert_eq!([text_of(&world, "a.csv"), text_of(&world, "b.csv")], ["old", "\u{feff}\"n\"\n2\n"]);
    result_of(granted(&world, program));
    assert_eq!(text_of(&world, "a.csv"), "\u{feff}\"n\"\n1\n");
    assert_eq!(old.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn the_exit_code_is_checked_and_counts_only_for_a_run_that_succeeds() {
    let world = World::new();
    let run = world.run(&["-e", "setExitCode(11); setExitCode(125); return 'report'"]);
    assert_eq!((run.code, run.stdout.contains("report")), (Some(125), true), "{run:?}");
    assert_eq!(world.run(&["-e", "setExitCode(10); setExitCode(0)"]).code, Some(0));
    assert_eq!(world.run(&["-e", "setExitCode(10); throw new Error('no')"]).code, Some(1));
    for code in ["1", "9", "126", "266", "-1", "10.5", "'10'", ""] {
        assert_fails(
            &world.execute(&format!("setExitCode({code})")),
            "SCAPI_ARGUMENT_INVALID",
            &["10 to 125"],
        );
    }
}

#[test]
fn the_new_globals_can_be_shadowed_and_overwritten() {
    let world = World::new();
    assert_eq!(
        world.result("const files = [1]; function setExitCode() { return 2 }; return [files, setExitCode()]"),
        json!([[1], 2])
    );
    assert_eq!(world.result("'use strict'; files = 1; setExitCode = 2; scapi.instance = 3; return files + setExitCode + scapi.instance"), 6);
}
