//! Supplies V8 to the linker: the official archive, or else conda-forge's shared library.
//! `docs/building.md` explains the choice.

/// Where this build's V8 came from.
pub const BUILD: &str = if cfg!(conda_forge) { "conda-forge" } else { "official" };

/// Gives V8 its locale data. Call it once, before V8 starts. The error is ICU's status code.
pub fn load_locale_data() -> Result<(), i32> {
    // conda-forge's V8 links an ICU that holds its own data.
    #[cfg(not(conda_forge))]
    v8::icu::set_common_data_77(deno_core_icudata::ICU_DATA)?;
    Ok(())
}
