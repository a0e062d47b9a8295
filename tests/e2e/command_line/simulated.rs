//! Under `--demo`, what `apply` and `undo` write is kept for later commands.

use super::{assert_has, exits, rebrand, text};
use crate::support::{World, finish};

#[test]
fn plan_apply_and_undo_work_with_no_tenant() {
    let world = World::new();
    let demo = |arguments: &[&str]| {
        exits(0, finish(world.bare_command().args(arguments).args(["--demo", "--json"]))).json()
    };
    let brand =
        || demo(&["call", "product/products/getProduct", "productId=SKU-00001"])["result"]["brand"].clone();
    demo(&["-e", &rebrand(1)]);
    assert_eq!(brand(), "Cinderpeak");

    let id = text(&demo(&["plan", "-e", &rebrand(1), "--out", "a.plan"])["planId"]);
    assert_has(&exits(1, world.run(&["apply", &id, "--yes"])).stderr, &["Add --demo"]);
    let applied = demo(&["apply", &id, "--yes"]);
    assert_eq!(brand(), "Acme");
    let undone = demo(&["undo", &text(&applied["executionId"]), "--yes"]);
    assert_eq!(brand(), "Cinderpeak");
    demo(&["undo", &text(&undone["executionId"]), "--yes"]);
    assert_eq!(brand(), "Acme");

    exits(2, world.run(&["demo", "--reset", "--dry-run"]));
    exits(0, world.run(&["demo", "--reset"]));
    assert_eq!(brand(), "Cinderpeak");
    assert_eq!(demo(&["apply", "a.plan", "--yes"])["summary"]["applied"], 1);
}
