//! `scapi-run spec types`, held against the TypeScript compiler.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::support::node::{node_command, tools_dir};
use crate::support::{World, finish, shared_contracts};

/// Each line is wrong in one way, which the compiler must name.
const WRONG: [(&str, &str); 7] = [
    ("scapi.call('updateProduct', {params: {productId: 'a'}, body: {brnad: 'x'}});", "brnad"),
    ("scapi.call('updateProduct', {params: {productID: 'a'}, body: {}});", "productID"),
    ("scapi.call('getCatalogs', {query: {limt: 1}});", "limt"),
    ("scapi.call('getCatalgos');", "getCatalgos"),
    ("scapi.call('getCatalogs').then((response) => response.ok && response.data.totl);", "totl"),
    (
        "async () => { for await (const order of scapi.paginate({operation: 'getOrders'})) order.orderNumber; };",
        "orderNumber",
    ),
    (
        "scapi.request({method: 'GET', path: '/product/catalogs/v1/organizations/{organizationId}/catalogs', query: {ofset: 1}});",
        "ofset",
    ),
];

/// What `tsc` says of the project's files, with the options of the docs and `more` on top.
fn check(world: &World, more: Value) -> String {
    let documented =
        include_str!("../../../docs/programs.md").split('`').find(|code| code.contains("\"checkJs\""));
    let mut options: Map<String, Value> = serde_json::from_str(documented.unwrap()).unwrap();
    options.extend(more.as_object().unwrap().clone());
    options.insert("noEmit".into(), true.into());
    world.write("tsconfig.json", json!({ "compilerOptions": options }).to_string());
    let run = finish(
        node_command().arg(tools_dir().join("node_modules/typescript/bin/tsc")).current_dir(world.project()),
    );
    assert_eq!(run.code == Some(0), run.stdout.is_empty(), "{run:?}");
    run.stdout
}

/// Copies a folder of `examples/`, with those inside it, to the same place in the project.
fn copy_examples(world: &World, folder: &Path) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(folder);
    for entry in std::fs::read_dir(source).unwrap().flatten() {
        let name = folder.join(entry.file_name());
        if entry.path().is_dir() {
            copy_examples(world, &name);
        } else {
            world.write(name, std::fs::read(entry.path()).unwrap());
        }
    }
}

#[test]
fn tsc_accepts_the_examples_and_rejects_wrong_fields() {
    let real =
        shared_contracts().map(|folder| vec!["--scapi-schemas".to_owned(), folder.display().to_string()]);
    for flags in [Vec::new()].into_iter().chain(real) {
        let world = World::new();
        world.write("scapi.d.ts", finish(world.bare_command().args(["spec", "types"]).args(&flags)).stdout);
        copy_examples(&world, Path::new(""));
        world.write("globals.ts", "console.log(new URL('https://a.example').searchParams.get('a'), Buffer.from('a').toString('hex'), crypto.randomUUID());");
        assert_eq!(check(&world, json!({})), "", "{flags:?}");
        assert_eq!(
            check(&world, json!({ "lib": ["es2024", "dom"], "strict": true, "noImplicitAny": false })),
            "",
            "{flags:?}"
        );

        world.write("wrong.ts", WRONG.map(|(line, _)| line).join("\n"));
        let complaints = check(&world, json!({ "strict": true, "noImplicitAny": false }));
        for (index, (_, word)) in WRONG.iter().enumerate() {
            let place = format!("wrong.ts({},", index + 1);
            assert!(
                complaints.lines().any(|line| line.starts_with(&place) && line.contains(word)),
                "{word}: {complaints}"
            );
        }
    }
}
