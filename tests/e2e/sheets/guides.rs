//! The guides to export and import, typed on a terminal.

use serde_json::{Value, json};

use crate::command_line::guides::follow_in;
use crate::support::{World, finish};

/// What `code` returns on the simulated store that the guide has changed.
fn in_demo(world: &World, code: &str) -> Value {
    finish(world.bare_command().args(["--demo", "--allow-read", ".", "--allow-write", ".", "-e", code]))
        .json()
}

#[test]
fn a_sale_is_set_up_in_two_currencies() {
    let world = World::new();
    follow_in(&world, "guides/black-friday.md", |_| {});
    let rows = in_demo(
        &world,
        "(await Array.fromAsync(files.read('prices.xlsx'))).filter((row) => row.SKU === 'SKU-00001').map((row) => Object.values(row).slice(2, -1))",
    );
    assert_eq!(rows, json!([[164.99, 164.99, 1], [129, 125, 1, "2027-11-26", "2027-11-29"]]));
}

#[test]
fn names_are_translated() {
    let world = World::new();
    let translate = "const columns = await files.headings('names.xlsx'), rows = await Array.fromAsync(files.read('names.xlsx'));
        rows[0]['Name (de-DE)'] = 'Regenjacke Alder';
        return files.write('names.xlsx', rows, {columns})";
    follow_in(&world, "guides/translate-names.md", |command| {
        if command.starts_with("scapi-run import") {
            in_demo(&world, translate);
        }
    });
    let name = in_demo(
        &world,
        "(await scapi.call('product/products/getProduct', {params: {productId: 'SKU-00001'}})).data.name",
    );
    assert_eq!(name, json!({"default": "Alder Rain Shell", "de-DE": "Regenjacke Alder"}));
}

#[test]
fn stock_is_counted() {
    let world = World::new();
    follow_in(&world, "guides/stock-count.md", |_| {});
    assert_eq!(
        in_demo(&world, "(await Array.fromAsync(files.read('count.xlsx')))[0]['Left after sales']"),
        160
    );
}
