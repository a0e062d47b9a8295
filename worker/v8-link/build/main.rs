//! Gets V8 and tells cargo how to link it.

mod conda;
mod deferred;
mod official;
mod source;

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::official::Failure;
use crate::source::Source;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const WAYS_OUT: &str = "There are three ways to get V8:
  1. Build with `curl` on PATH and access to github.com, or set RUSTY_V8_MIRROR to a URL or folder that mirrors its rusty_v8 releases.
  2. On Linux, put micromamba, mamba or conda on PATH, with access to conda-forge. SCAPI_V8_SOURCE=conda-forge goes straight there.
  3. Set RUSTY_V8_ARCHIVE to a copy of the official archive.
See docs/building.md.";

fn main() -> ExitCode {
    println!("cargo::rustc-check-cfg=cfg(conda_forge)");
    println!("cargo::rerun-if-changed=build");
    for name in source::VARIABLES.into_iter().chain(["SCAPI_V8_DIR"]) {
        println!("cargo::rerun-if-env-changed={name}");
    }
    match supply() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("V8 is not available: {error}\n\n{WAYS_OUT}");
            ExitCode::FAILURE
        }
    }
}

fn supply() -> Result<()> {
    let (out, target) = (PathBuf::from(env::var("OUT_DIR")?), env::var("TARGET")?);
    match Source::choose(|name| env::var(name).ok())? {
        Source::LeftToTheCrate => {
            warn(
                "The `v8` crate fetches V8's archive itself, so no checksum is verified. See docs/building.md.",
            );
            Ok(())
        }
        Source::Official { mirror, checksum } => {
            Ok(link_official(mirror.as_deref(), checksum.as_deref(), &target, &out)?)
        }
        Source::CondaForge => conda::link(&out),
        Source::FirstAvailable => match link_official(None, None, &target, &out) {
            Err(Failure::Unavailable(cause)) => {
                conda::link(&out).map_err(|conda| format!("\n  {cause}\n  {conda}"))?;
                warn(&format!(
                    "V8 comes from conda-forge, since the official archive is out of reach: {cause}"
                ));
                warn("Set SCAPI_V8_SOURCE to `conda-forge` or `official` to choose for yourself.");
                Ok(())
            }
            outcome => Ok(outcome?),
        },
    }
}

fn link_official(
    mirror: Option<&str>,
    checksum: Option<&str>,
    target: &str,
    out: &Path,
) -> std::result::Result<(), Failure> {
    let checksum = checksum.or(official::pinned_checksum(target));
    let archive = out.join("librusty_v8_official.a");
    official::fetch(mirror.unwrap_or(official::RELEASES), target, checksum, &archive)?;
    if checksum.is_none() {
        warn(&format!(
            "V8's archive is not verified: we know no checksum for {target}. SCAPI_V8_SHA256 pins one."
        ));
    }
    println!("cargo::rustc-link-search=native={}", out.display());
    // Without `static=` the archive goes after the `v8` crate on the link line, where GNU ld needs it.
    println!("cargo::rustc-link-lib=rusty_v8_official");
    Ok(())
}

fn warn(text: &str) {
    for line in text.lines() {
        println!("cargo::warning={line}");
    }
}
