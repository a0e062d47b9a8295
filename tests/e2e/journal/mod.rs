//! The store, the journal's formats and quotas, and `log`.

mod formats;
mod listing;
mod retention;
mod store;

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::World;

/// Updates each of `products`, and returns the HTTP status or the error code of each update.
fn updates(products: &[&str]) -> String {
    format!(
        r#"const endings = [];
for (const productId of {products:?}) {{
  const call = scapi.call("product/products/updateProduct", {{params: {{productId}}, body: {{brand: "Acme"}}}});
  endings.push(await call.then((response) => response.status, (error) => error.code));
}}
return endings;"#
    )
}

fn folder(world: &World, name: &str) -> PathBuf {
    world.home().join(".local/share/scapi-run/journal").join(name)
}

fn files(world: &World, name: &str) -> Vec<PathBuf> {
    fs::read_dir(folder(world, name)).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

#[track_caller]
fn log(world: &World, arguments: &[&str]) -> Value {
    world.run(&[&["log", "--json"], arguments].concat()).json()
}
