//! A program that is a file may import its neighbours, and nothing else.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::result_of;
use crate::support::{World, assert_fails};

const REFUSED: &str = "SCAPI_RUNTIME_RESTRICTED";

fn run(world: &World, program: &str) -> Value {
    world.write("jobs/main.ts", program);
    world.run(&["--json", "--input", "7", "jobs/main.ts"]).json()
}

#[test]
fn modules_act_as_the_standard_says() {
    let world = World::new();
    world.write(
        "lib/money.ts",
        "export type Cents = number;\nexport const cents = (n: number): Cents => n * 100;",
    );
    world.write("lib/count.js", "import { odd } from './odd.js';\nexport let count = await Promise.resolve(input);\nexport const add = () => count++;\nexport const even = (n) => n === 0 || odd(n - 1);");
    world.write(
        "lib/odd.js",
        "import { even } from '../lib/count.js';\nexport const odd = (n) => n > 0 && even(n - 1);",
    );
    world.write("jobs/all.js", "export * from '../lib/count.js';\nexport default 'all';\nif (import.meta.main) throw new Error('not main');");
    let program = "import { cents, type Cents } from '../lib/money.js';
        import name, * as all from './all.js';
        import { count, add } from '../lib/count.js';
        export default async (input: Cents) => { add(); return [cents(input), name, count, all.count, all.even(4)] }";
    assert_eq!(result_of(run(&world, program)), json!([700, "all", 8, 8, true]));
    assert_eq!(result_of(run(&world, "import input from './all.js'\ninput")), "all");
    world.write("jobs/job.js", "export default (input) => input + 1");
    assert_eq!(result_of(run(&world, "import job from './job.js'; export default job")), 8);
}

#[test]
fn an_error_is_located_in_its_own_file() {
    let world = World::new();
    let cases = [
        (
            "type A = 1;\n\nexport const f = (a: A) => {\n  throw new Error('no');\n};",
            "SCAPI_PROGRAM_ERROR",
            4,
        ),
        ("export const f = 1;\nnull.a;", "SCAPI_PROGRAM_ERROR", 2),
        ("export async function f() {\n  await scapi.call('no/such/id');\n}", "SCAPI_OPERATION_NOT_FOUND", 2),
        ("\nexport const f = (;", "SCAPI_SYNTAX_ERROR", 2),
        ("export const f = 1;\nimport './none.js';", "SCAPI_FILE_UNAVAILABLE", 2),
        ("\n\nimport { g } from './a.ts';\nexport const f = g;", "SCAPI_SYNTAX_ERROR", 3),
        ("\nimport fs from 'node:fs';\nexport const f = fs;", REFUSED, 2),
    ];
    for (module, code, line) in cases {
        world.write("jobs/a.ts", module);
        let envelope = run(&world, "import { f } from './a.ts';\nawait f();");
        assert_fails(&envelope, code, &[]);
        assert_eq!(
            (&envelope["location"]["file"], &envelope["location"]["line"]),
            (&json!("jobs/a.ts"), &json!(line)),
            "{envelope}"
        );
    }
    world.write("jobs/a.ts", "export const f = 1;");
    for program in [
        "import { f } from './a.ts';\n\nf();",
        "\n\nimport { g } from './a.ts'; g",
        "import {\nf } from './a.ts';\nimport './b.js'; f",
    ] {
        let envelope = run(&world, program);
        assert_eq!(envelope["location"]["line"], 3, "{envelope}");
        assert_ne!(envelope["location"]["file"], "jobs/a.ts");
    }
}

#[test]
fn only_visible_scripts_of_the_project_can_be_imported() {
    let world = World::new();
    for name in [
        "../outside.js",
        "lib/a.js",
        "dw.js",
        "lib/DW.ts",
        ".secret.js",
        ".config/a.js",
        "node_modules/a/a.js",
    ] {
        world.write(name, "export default 'CONTENT'");
    }
    world.write("data.json", "\"CONTENT\"");
    symlink("lib/a.js", world.project().join("link.js")).unwrap();
    symlink("lib", world.project().join("linked")).unwrap();
    assert_eq!(result_of(run(&world, "import a from '../lib/a.js'; a")), "CONTENT");
    let absolute = world.project().join("lib/a.js").to_string_lossy().into_owned();
    let refused = [
        "../../outside.js",
        "../dw.js",
        "../lib/DW.ts",
        "../.secret.js",
        "../.config/a.js",
        "../node_modules/a/a.js",
        "../data.json",
        "../link.js",
        "../linked/a.js",
        "../lib/a",
        "lodash",
        "https://example.com/a.js",
        &absolute,
    ];
    for specifier in refused {
        let envelope = run(&world, &format!("import a from {specifier:?}; a"));
        assert_fails(&envelope, REFUSED, &[]);
        assert!(!envelope.to_string().contains("CONTENT"), "{envelope}");
    }
    assert_fails(&run(&world, "(await import('../lib/a.js')).default"), REFUSED, &["static"]);
    assert_fails(&world.execute("import a from './lib/a.js'; a"), REFUSED, &["scapi-run FILE"]);
}

#[test]
fn a_plan_records_the_hashes_of_its_program_modules_and_sheets() {
    let world = World::new();
    let program = "import { id } from './id.js';
        for await (const { brand } of files.read('a.csv')) await scapi.call('product/products/updateProduct', {params: {productId: id}, body: {brand}})";
    let contents = [
        ("main.js", program),
        ("id.js", "export const id = 'SKU-00001'"),
        ("a.csv", "brand\nAcme\n"),
        ("b.csv", "b\n1\n"),
    ];
    contents.iter().for_each(|(name, content)| drop(world.write(name, content)));
    let run = world.run(&["plan", "--out", "plan", "--allow-read", "a.csv", "--input", "@b.csv", "main.js"]);
    assert_eq!(run.code, Some(0), "{run:?}");
    let plans = super::text_of(&world, "plan");
    for (name, content) in contents {
        let digest = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, content.as_bytes());
        let hash: String = digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        assert!(plans.contains(&hash), "{name}: {plans}");
    }
}

#[test]
fn every_way_to_read_another_instance_names_it_to_the_parent() {
    let world = World::new();
    let uses = ["call('getSites')", "request({operation: 'getSites'})", "paginate('getSites').next()"];
    for used in uses {
        let envelope = world.execute(&format!("scapi.instance('staging').{used}"));
        assert_fails(&envelope, "SCAPI_SAFETY_BLOCKED", &["--with-instance \"staging\""]);
    }
    assert_fails(&world.execute("scapi.instance()"), "SCAPI_ARGUMENT_INVALID", &["name"]);
    assert!(world.tenant.api_requests().is_empty());
}
