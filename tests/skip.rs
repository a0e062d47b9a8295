//! Skipping a test where it can be seen. Each crate's tests include this file by its path.
#![allow(dead_code, reason = "not every crate's tests need all of it")]

use std::io::Write;
use std::path::{Path, PathBuf};

/// Says that the running test skips. In CI that is a failure, if the machine has the means to run it.
pub fn skip(reason: &str, means_are_there: bool) {
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    let in_ci = std::env::var("CI").is_ok_and(|value| value == "true");
    assert!(!(in_ci && means_are_there), "{test} may not skip in CI: {reason}");
    // The test runner hides what `eprintln!` prints in a test that passes, but not this.
    let _ = writeln!(std::io::stderr(), "\nSKIPPED {test}: {reason}");
}

/// The 43 published contracts, which lie beside the repository and never in it. Without them, a test skips.
pub fn shared_contracts() -> Option<PathBuf> {
    let manifests = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    let repository = manifests.into_iter().find(|folder| folder.join("Cargo.lock").exists())?;
    let shared = repository.join("../shared");
    let folder = shared.join("scapi-contracts").canonicalize().ok();
    if folder.is_none() {
        skip("../shared/scapi-contracts is absent", shared.exists());
    }
    folder
}
