//! Downloads the archive that the `v8` crate's makers publish.

use std::error::Error;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use flate2::read::GzDecoder;

/// Where the archives are published.
pub const RELEASES: &str = "https://github.com/denoland/rusty_v8/releases/download";
/// The version of the `v8` crate in the workspace's `Cargo.toml`.
const VERSION: &str = "146.9.0";

/// Unpacks the archive for `target` from `mirror` into the file `archive`.
pub fn download(mirror: &str, target: &str, archive: &Path) -> Result<(), Box<dyn Error>> {
    let url = format!("{mirror}/v{VERSION}/librusty_v8_release_{target}.a.gz");
    let packed = archive.with_extension("gz");
    let curl = Command::new("curl")
        .args(["--fail", "--silent", "--show-error", "--location"])
        .args(["--connect-timeout", "5", "--speed-time", "30", "--output"])
        .arg(&packed)
        .args(["--url", &url])
        .output()
        .map_err(|error| format!("can't run curl: {error}"))?;
    if !curl.status.success() {
        return Err(format!("can't download {url}: {}", String::from_utf8_lossy(&curl.stderr).trim()).into());
    }
    std::io::copy(&mut GzDecoder::new(File::open(&packed)?), &mut File::create(archive)?)
        .map_err(|error| format!("can't unpack {url}: {error}"))?;
    Ok(fs::remove_file(packed)?)
}
