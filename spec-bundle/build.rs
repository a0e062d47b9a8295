//! Compiles the built-in bundle into the image that the library embeds.

use std::error::Error;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

#[expect(dead_code, reason = "only the writing half is needed here")]
#[path = "src/image/mod.rs"]
mod image;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=bundle");
    let manifest = read_json("manifest.json")?;
    if manifest["formatVersion"] != 1 {
        return Err("bundle/manifest.json has an unknown formatVersion".into());
    }
    let mut apis = Vec::new();
    for entry in manifest["schemas"].as_array().ok_or("the manifest has no schemas")? {
        let id = entry["id"].as_str().ok_or("a manifest entry has no id")?;
        let document = read_json(entry["file"].as_str().ok_or("a manifest entry has no file")?)?;
        apis.push(image::compile(id, &document, image::Origin::Builtin, entry["status"].as_str()));
    }
    let bytes = image::assemble(apis.iter().map(image::Compiled::api).collect());

    let mut hasher = DefaultHasher::new();
    hasher.write(&bytes);
    println!("cargo::rustc-env=SCAPI_BUILTIN_FINGERPRINT={:016x}", hasher.finish());
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("builtin.image"), bytes)?;
    Ok(())
}

fn read_json(file: &str) -> Result<Value, Box<dyn Error>> {
    Ok(serde_json::from_slice(&fs::read(Path::new("bundle").join(file))?)?)
}
