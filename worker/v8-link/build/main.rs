//! Chooses where V8 comes from and tells cargo how to link it.

mod conda;
mod deferred;
mod official;

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const WAYS_OUT: &str = "There are three ways to get V8:
  1. Build with `curl` on PATH and access to github.com, or set RUSTY_V8_MIRROR to a mirror of its rusty_v8 releases.
  2. On Linux, put micromamba, mamba or conda on PATH, with access to conda-forge.
  3. Set RUSTY_V8_ARCHIVE to a copy of the official archive.
See docs/building.md.";

fn main() -> ExitCode {
    println!("cargo::rustc-check-cfg=cfg(conda_forge)");
    println!("cargo::rerun-if-changed=build");
    for name in ["RUSTY_V8_ARCHIVE", "RUSTY_V8_MIRROR", "SCAPI_V8_SOURCE", "SCAPI_V8_DIR"] {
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
    let archive = env::var("RUSTY_V8_ARCHIVE").unwrap_or_default();
    if !Path::new(&archive).ends_with("v8-link/empty.a") {
        // The `v8` crate has fetched and linked an archive itself.
        return Ok(());
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    match env::var("SCAPI_V8_SOURCE").unwrap_or_default().as_str() {
        "official" => link_official(&out),
        "conda-forge" => conda::link(&out),
        "" => link_official(&out).or_else(|official| {
            conda::link(&out).map_err(|conda| format!("\n  {official}\n  {conda}").into())
        }),
        other => Err(format!("SCAPI_V8_SOURCE is `{other}`; it takes `official` or `conda-forge`").into()),
    }
}

fn link_official(out: &Path) -> Result<()> {
    let mirror = env::var("RUSTY_V8_MIRROR").unwrap_or_else(|_| official::RELEASES.to_owned());
    official::download(&mirror, &env::var("TARGET")?, &out.join("librusty_v8_official.a"))?;
    println!("cargo::rustc-link-search=native={}", out.display());
    // Without `static=` the archive goes after the `v8` crate on the link line, where GNU ld needs it.
    println!("cargo::rustc-link-lib=rusty_v8_official");
    Ok(())
}
