//! Tells the executable where to find V8, when that is a shared library.

use std::env;

fn main() {
    println!("cargo::rerun-if-env-changed=SCAPI_V8_RELOCATABLE");
    let Ok(folder) = env::var("DEP_SCAPI_WORKER_V8_LIB_DIR") else { return };
    // For the benchmarks, which compare with the Node that this library belongs to.
    println!("cargo::rustc-env=V8_LIBRARY_FOLDER={folder}");
    // A release archive carries the libraries in a folder of their own, where they shadow none of the system's.
    println!("cargo::rustc-link-arg=-Wl,-rpath,$ORIGIN/../lib/scapi-run");
    if env::var_os("SCAPI_V8_RELOCATABLE").is_none_or(|value| value != "1") {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
    }
}
