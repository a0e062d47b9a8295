//! Compiles the built-in bundle and the search vocabulary into the forms that the library embeds.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

#[expect(dead_code, reason = "only the writing half is needed here")]
#[path = "src/image/mod.rs"]
mod image;

use image::annotation::{Annotation, Annotations, route_key};
use image::document::{Declared, split_version};
use image::{table, words};

const VOCABULARY: &str = "src/search/vocabulary.txt";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=bundle");
    println!("cargo::rerun-if-changed=annotations");
    println!("cargo::rerun-if-changed={VOCABULARY}");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let image = builtin_image()?;
    let mut hasher = DefaultHasher::new();
    hasher.write(&image);
    // The bundle has no prose, so a change to the compiler may show only in other contracts.
    println!("cargo::rerun-if-changed=src/image");
    let sources: Result<BTreeSet<_>, _> =
        fs::read_dir("src/image")?.map(|entry| entry.map(|file| file.path())).collect();
    for source in sources? {
        hasher.write(&fs::read(source)?);
    }
    println!("cargo::rustc-env=SCAPI_BUILTIN_FINGERPRINT={:016x}", hasher.finish());
    fs::write(out.join("builtin.image"), image)?;
    fs::write(out.join("vocabulary.table"), vocabulary()?)?;
    Ok(())
}

fn builtin_image() -> Result<Vec<u8>, Box<dyn Error>> {
    let manifest = read_json("manifest.json")?;
    if manifest["formatVersion"] != 1 {
        return Err("bundle/manifest.json has an unknown formatVersion".into());
    }
    let mut notes = AnnotationFile::read("notes.txt", " ")?;
    let mut purposes = AnnotationFile::read("purposes.txt", ";")?;
    let mut registered = AnnotationFile::read("registered-shoppers.txt", "")?;
    let mut apis = Vec::new();
    for entry in manifest["schemas"].as_array().ok_or("the manifest has no schemas")? {
        let id = entry["id"].as_str().ok_or("a manifest entry has no id")?;
        let document = read_json(entry["file"].as_str().ok_or("a manifest entry has no file")?)?;
        let api = split_version(id).0;
        let operations = Declared::all(&document).map(|declared| {
            let operation_id = declared.operation["operationId"].as_str().unwrap_or_default();
            let annotation = Annotation {
                builtin_id: operation_id.into(),
                note: notes.text(api, operation_id).unwrap_or_default(),
                purpose: ["*", operation_id].map(|key| purposes.text(api, key).unwrap_or_default()).join(";"),
                needs_registered_shopper: registered.text(api, operation_id).is_some(),
            };
            (route_key(&declared), annotation)
        });
        let annotations =
            Annotations { operations: operations.collect(), note: notes.text(api, "*").unwrap_or_default() };
        let status = entry["status"].as_str();
        apis.push(image::compile(id, &document, image::Origin::Builtin, status, &annotations));
    }
    if let Some(key) = [notes, purposes, registered].iter().flat_map(|file| &file.unused).next() {
        return Err(format!("annotations/ names {key}, which the bundle lacks").into());
    }
    Ok(image::assemble(apis.iter().map(image::Compiled::api).collect()))
}

/// A file of `annotations/`, by `family/name/operationId`.
struct AnnotationFile {
    texts: BTreeMap<String, String>,
    unused: BTreeSet<String>,
}

impl AnnotationFile {
    /// `separator` joins the texts of an operation that is on several lines.
    fn read(name: &str, separator: &str) -> Result<Self, Box<dyn Error>> {
        let content = fs::read_to_string(Path::new("annotations").join(name))?;
        let (mut api, mut texts) = ("", BTreeMap::<_, String>::new());
        for line in content.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if let Some(heading) = line.strip_prefix('[') {
                api = heading.trim_end_matches(']');
                continue;
            }
            let (ids, text) = line.split_once(':').ok_or_else(|| format!("{name} has no `:` in: {line}"))?;
            for id in ids.split(' ') {
                let joined = texts.entry(format!("{api}/{id}")).and_modify(|earlier| *earlier += separator);
                *joined.or_default() += text.trim();
            }
        }
        Ok(Self { unused: texts.keys().cloned().collect(), texts })
    }

    fn text(&mut self, api: &str, operation_id: &str) -> Option<String> {
        let key = format!("{api}/{operation_id}");
        self.unused.remove(&key);
        self.texts.get(&key).cloned()
    }
}

/// A table of the stemmed phrases, sorted, and a table of each one's stemmed meanings.
fn vocabulary() -> Result<Vec<u8>, Box<dyn Error>> {
    let stems = |phrase: &str| {
        words::split(phrase).iter().map(|word| words::stem(word)).collect::<Vec<_>>().join(" ")
    };
    let mut entries: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for line in
        fs::read_to_string(VOCABULARY)?.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        let (phrases, meanings) = line.split_once('=').ok_or_else(|| format!("no `=` in: {line}"))?;
        let meanings = meanings.split(',').map(str::trim);
        let meanings =
            meanings.map(|meaning| if meaning.starts_with('@') { meaning.into() } else { stems(meaning) });
        for phrase in phrases.split(',') {
            entries.entry(stems(phrase)).or_default().extend(meanings.clone());
        }
    }
    Ok(table::write([table::write(entries.keys()), table::write(entries.values().map(|all| all.join(",")))]))
}

fn read_json(file: &str) -> Result<Value, Box<dyn Error>> {
    Ok(serde_json::from_slice(&fs::read(Path::new("bundle").join(file))?)?)
}
