//! The names that a call may pass as `instanceName`.

use scapi_engine::config::{self, Launch, Selection};
use serde_json::Value;

/// The names in the `dw.json` that `selection` leads to. What each one means is for the engine to say.
pub fn entry_names(launch: &Launch, selection: &Selection) -> Vec<String> {
    let read = || {
        let bytes =
            std::fs::read(config::resolve(launch, selection).ok()?.resolution.configuration.path?).ok()?;
        serde_json::from_str::<Value>(&encoding_rs::UTF_8.decode(&bytes).0).ok()
    };
    let root = read().unwrap_or_default();
    let entries = [&root].into_iter().chain(root["configs"].as_array().into_iter().flatten());
    entries.filter_map(|entry| Some(entry["name"].as_str()?.trim().to_owned())).collect()
}
