//! Builds `deferred.c`, which lets a process load V8's library only if it needs V8.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Result;

/// `binding` is the archive that calls into `library`, which lies in `folder`.
pub fn compile(binding: &Path, folder: &Path, library: &str, out: &Path) -> Result<()> {
    let wanted = symbols(Command::new("nm").arg(binding), &["U"])?;
    let mut exports = Command::new("nm");
    exports.arg("--dynamic").args([folder.join(library), folder.join("libstdc++.so.6")]);
    let offered = symbols(&mut exports, &["T", "W"])?;
    // Only C++ names: Rust shares the C ones, and may call them before the library is loaded.
    let functions = wanted.intersection(&offered).filter(|name| name.starts_with("_Z")).enumerate();
    let lines: String = functions.map(|(position, name)| format!("FUNCTION({position}, {name})\n")).collect();
    fs::write(out.join("functions.inc"), lines)?;
    cc::Build::new()
        .file("build/deferred.c")
        .include(out)
        .define("LIBRARY", format!("\"{library}\"").as_str())
        .link_lib_modifier("+whole-archive")
        .try_compile("v8_deferred")?;
    Ok(())
}

/// The names, without versions, that `nm` lists with one of these letters.
fn symbols(nm: &mut Command, kinds: &[&str]) -> Result<BTreeSet<String>> {
    let output = nm.arg("--portability").output().map_err(|error| format!("can't run nm: {error}"))?;
    if !output.status.success() {
        return Err(format!("nm failed: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    let name_of = |line: &str| {
        let mut words = line.split(' ');
        let (name, kind) = (words.next()?.split('@').next()?, words.next()?);
        kinds.contains(&kind).then(|| name.to_owned())
    };
    Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(name_of).collect())
}
