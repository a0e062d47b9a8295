//! Supplies V8 to the linker: the official archive, or else conda-forge's shared library.
//! `docs/building.md` explains the choice.

/// Where this build's V8 came from.
pub const BUILD: &str = if cfg!(conda_forge) { "conda-forge" } else { "official" };

/// Loads V8's library, which brings its own locale data. Call it once, before any other use of V8.
#[cfg(conda_forge)]
#[expect(unsafe_code, reason = "calls build/deferred.c")]
pub fn load() -> Result<(), String> {
    unsafe extern "C" {
        safe fn scapi_v8_load() -> *const std::ffi::c_char;
    }
    let error = scapi_v8_load();
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: it is a C string, which stands until this thread next calls the system's loader.
    let cause = unsafe { std::ffi::CStr::from_ptr(error) }.to_string_lossy();
    Err(format!("V8's library can't be loaded: {cause}."))
}

/// Gives V8 its locale data. Call it once, before any other use of V8.
#[cfg(not(conda_forge))]
pub fn load() -> Result<(), String> {
    v8::icu::set_common_data_77(deno_core_icudata::ICU_DATA)
        .map_err(|status| format!("ICU refused its data, with status {status}."))
}

/// Lets the build script that uses it find V8 when that is a shared library.
///
/// A build script can't have an rpath, and `cargo check` and `cargo clippy` give it no library path. So
/// it refers to one symbol of each of three stubs, which makes the linker record the libraries' full paths.
#[cfg(conda_forge)]
#[macro_export]
macro_rules! load_by_full_path {
    () => {{
        #[link(name = "signpost_node")]
        #[link(name = "signpost_stdcxx")]
        #[link(name = "signpost_gcc")]
        unsafe extern "C" {
            fn node_module_register();
            fn __cxa_demangle();
            fn __register_frame();
        }
        std::hint::black_box([node_module_register, __cxa_demangle, __register_frame]);
    }};
}

/// Does nothing, since this build's V8 is linked statically.
#[cfg(not(conda_forge))]
#[macro_export]
macro_rules! load_by_full_path {
    () => {};
}
