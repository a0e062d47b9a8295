//! The stored lines and the output of `log`, held by snapshots.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::{files, folder, log, updates};
use crate::support::World;

/// Two runs with `--demo`, as release 0.1.0 wrote them. Every later one must open them, so never change them.
fn install_first_release(world: &World) {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/e2e/journal/fixtures/first-release");
    for name in ["reads", "writes"] {
        for file in fs::read_dir(fixtures.join(name)).unwrap().map(Result::unwrap) {
            world.write(folder(world, name).join(file.file_name()), fs::read(file.path()).unwrap());
        }
    }
}

#[test]
fn journals_of_the_first_release_open_whole() {
    let world = World::new();
    install_first_release(&world);
    let listed = log(&world, &[]);
    insta::assert_json_snapshot!("list", listed);
    insta::assert_snapshot!("list_as_text", world.run(&["log"]).stdout);
    let id = listed[1]["executionId"].as_str().unwrap();
    insta::assert_json_snapshot!("run", log(&world, &[id]));
    insta::assert_snapshot!("run_as_text", world.run(&["log", id]).stdout);
    insta::assert_json_snapshot!("prune", log(&world, &["--prune", "--older-than", "0s"]));
}

#[test]
fn the_stored_lines_keep_their_shape() {
    let world = World::new();
    world.result(&updates(&["SKU-00001"]));
    let stored = fs::read_to_string(&files(&world, "writes")[0]).unwrap();
    let mut lines: Vec<Value> = stored.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let varying = "executionId startedAt endedAt at origin projectDirectory caller durationMs correlationId";
    for record in lines.iter_mut().flat_map(|line| line.as_object_mut().unwrap().values_mut()) {
        for name in varying.split(' ') {
            if let Some(value) = record.get_mut(name) {
                *value = "[varies]".into();
            }
        }
    }
    insta::assert_json_snapshot!(lines);
}
