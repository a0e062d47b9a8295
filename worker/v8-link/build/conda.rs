//! Links the V8 inside conda-forge's `libnode`. Node itself is never initialised.

use std::env;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Result, deferred};

/// The release that ships the V8 branch which the `v8` crate binds.
const NODE_VERSION: &str = "26.10";
const LIBRARY: &str = "libnode.so.147";

/// Installs the library if need be, compiles the `v8` crate's binding against it and links both.
pub fn link(out: &Path) -> Result<()> {
    if env::var("CARGO_CFG_TARGET_OS")? != "linux" || env::var("HOST")? != env::var("TARGET")? {
        return Err("conda-forge's V8 serves only native builds on Linux".into());
    }
    let prefix = prefix()?;
    install(&prefix)?;
    compile_binding(&prefix, &v8_crate_folder()?)?;
    let libraries = prefix.join("lib");
    deferred::compile(&out.join("libv8_binding.a"), &libraries, LIBRARY, out)?;

    // Cargo puts a search path on the library path of build scripts and tests only if it is under `target/`.
    let alias = out.join("lib");
    if alias.is_symlink() {
        fs::remove_file(&alias)?;
    }
    std::os::unix::fs::symlink(&libraries, &alias)?;
    write_signposts(&libraries, out)?;
    println!("cargo::rustc-link-search=native={}", alias.display());
    println!("cargo::rustc-link-lib=dylib:+verbatim={LIBRARY}");
    println!("cargo::rustc-link-lib=dylib=icuuc");
    println!("cargo::rustc-cfg=conda_forge");
    println!("cargo::metadata=lib_dir={}", libraries.display());
    println!("cargo::rerun-if-changed={}", libraries.join(LIBRARY).display());
    Ok(())
}

/// Builds what `load_by_full_path!` links: stubs whose `soname` is a real library's full path.
fn write_signposts(libraries: &Path, out: &Path) -> Result<()> {
    for (name, library, symbol) in [
        ("node", LIBRARY, "node_module_register"),
        // The system's own would be loaded first, and may be too old for V8.
        ("stdcxx", "libstdc++.so.6", "__cxa_demangle"),
        ("gcc", "libgcc_s.so.1", "__register_frame"),
    ] {
        let source = out.join(format!("signpost_{name}.c"));
        fs::write(&source, format!("void {symbol}(void) {{}}\n"))?;
        let mut compiler = cc::Build::new().try_get_compiler()?.to_command();
        compiler
            .args(["-shared", "-nostdlib", "-Xlinker", "-soname", "-Xlinker"])
            .arg(libraries.join(library));
        if !compiler
            .arg(&source)
            .arg("-o")
            .arg(out.join(format!("libsignpost_{name}.so")))
            .status()?
            .success()
        {
            return Err(format!("can't compile {}", source.display()).into());
        }
    }
    Ok(())
}

/// The installed executable loads V8 from here, so it is outside `target/`.
fn prefix() -> Result<PathBuf> {
    if let Some(folder) = env::var_os("SCAPI_V8_DIR") {
        return Ok(std::path::absolute(folder)?);
    }
    let data = env::var_os("XDG_DATA_HOME")
        .map(PathBuf::from)
        .filter(|folder| folder.is_absolute())
        .or_else(|| Some(env::home_dir()?.join(".local/share")))
        .ok_or("there is no home folder; set SCAPI_V8_DIR")?;
    Ok(data.join(format!("scapi-run-v8/nodejs-{NODE_VERSION}")))
}

fn install(prefix: &Path) -> Result<()> {
    fs::create_dir_all(prefix.parent().unwrap_or(prefix))?;
    let lock = File::create(prefix.with_added_extension("lock"))?;
    lock.lock()?;
    // An interrupted installation may leave the library without those that it loads.
    let unfinished = prefix.with_added_extension("unfinished");
    if !unfinished.exists() {
        if prefix.join("lib").join(LIBRARY).exists() {
            return Ok(());
        }
        // The installers would replace an environment that is there.
        if fs::read_dir(prefix).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(format!("{} is not empty and has no lib/{LIBRARY}", prefix.display()).into());
        }
    }
    for installer in ["micromamba", "mamba", "conda"] {
        File::create(&unfinished)?;
        let result = Command::new(installer)
            .args(["create", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"])
            .arg(prefix)
            .arg(format!("nodejs={NODE_VERSION}"))
            .output();
        match result {
            Err(error) if error.kind() == ErrorKind::NotFound => fs::remove_file(&unfinished)?,
            Err(error) => return Err(format!("can't run {installer}: {error}").into()),
            Ok(output) if output.status.success() => return Ok(fs::remove_file(&unfinished)?),
            Ok(output) => {
                return Err(format!("{installer} failed: {}", String::from_utf8_lossy(&output.stderr)).into());
            }
        }
    }
    Err("none of micromamba, mamba and conda is on PATH".into())
}

fn v8_crate_folder() -> Result<PathBuf> {
    let output = Command::new(env::var("CARGO")?)
        .args(["metadata", "--format-version=1", "--locked", "--filter-platform", &env::var("TARGET")?])
        .output()?;
    if !output.status.success() {
        return Err(format!("cargo metadata failed: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let manifest =
        packages.find(|package| package["name"] == "v8").and_then(|v8| v8["manifest_path"].as_str());
    Ok(Path::new(manifest.ok_or("cargo metadata does not list the v8 crate")?).with_file_name(""))
}

fn compile_binding(prefix: &Path, v8: &Path) -> Result<()> {
    cc::Build::new()
        .cpp(true)
        .std("c++20")
        .opt_level(2)
        .debug(false)
        .warnings(false)
        .flags(["-fno-rtti", "-fno-exceptions", "-w"])
        .define("NDEBUG", None)
        .define("V8_PROMISE_INTERNAL_FIELD_COUNT", "1")
        .define("icu_77", "icu")
        .includes([v8, &v8.join("v8"), &v8.join("v8/include")])
        .includes([prefix.join("include"), v8.join("third_party/abseil-cpp")])
        .files([&v8.join("src/binding.cc"), Path::new("build/flags.cc")])
        // The `v8` crate follows this one on the link line, too late for GNU ld to search the archive.
        .link_lib_modifier("+whole-archive")
        .try_compile("v8_binding")?;
    Ok(())
}
