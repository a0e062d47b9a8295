//! The snippets that ship in the executable, from `engine/snippets/`.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::snippet::{Effect, Snippet};

macro_rules! sources {
    ($($file:literal),+ $(,)?) => { &[$(($file, include_str!(concat!("../../snippets/", $file)))),+] };
}

const SOURCES: &[(&str, &str)] = sources![
    "attribute-create-and-group.js",
    "campaign-promotions.js",
    "category-rules-run.js",
    "code-version-inspect.js",
    "content-types-inspect.js",
    "cors-preferences-update.js",
    "create-product.js",
    "failed-job-triage.js",
    "job-execution-inspect.js",
    "job-execution-review.js",
    "object-type-attributes-inspect.js",
    "orders-to-sheet.js",
    "page-push.js",
    "prices-from-sheet.js",
    "site-cartridge-inspect.js",
    "slot-configurations-inspect.js",
];

#[derive(Deserialize)]
struct Manifest {
    snippets: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    name: String,
    description: String,
    effect: Effect,
    file: String,
    input_schema: Value,
}

static SNIPPETS: LazyLock<Vec<Snippet>> = LazyLock::new(|| {
    let manifest: Manifest = serde_json::from_str(include_str!("../../snippets/manifest.json"))
        .expect("the manifest is compiled in, and tested");
    let snippet = |Entry { name, description, effect, file, input_schema }| {
        let (_, code) =
            SOURCES.iter().find(|(name, _)| *name == file).expect("each file is listed in SOURCES");
        Snippet { name, description, effect, input_schema, code: (*code).to_owned(), saved_at: None }
    };
    manifest.snippets.into_iter().map(snippet).collect()
});

pub(super) fn all() -> &'static [Snippet] {
    &SNIPPETS
}

pub(super) fn find(name: &str) -> Option<&'static Snippet> {
    all().iter().find(|snippet| snippet.name == name)
}
