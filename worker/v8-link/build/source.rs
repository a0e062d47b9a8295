//! Reads from the environment where V8 is to come from.

use std::path::Path;

/// All that [`Source::choose`] reads.
pub const VARIABLES: [&str; 4] =
    ["RUSTY_V8_ARCHIVE", "RUSTY_V8_MIRROR", "SCAPI_V8_SOURCE", "SCAPI_V8_SHA256"];

/// Where V8 is to come from.
#[derive(Debug, PartialEq)]
pub enum Source {
    /// The `v8` crate fetches and links an archive itself.
    LeftToTheCrate,
    /// The official archive and nothing else, since the user has asked for it in some way.
    Official { mirror: Option<String>, checksum: Option<String> },
    /// conda-forge's shared library and nothing else.
    CondaForge,
    /// The official archive, or conda-forge's library if that archive can't be reached.
    FirstAvailable,
}

impl Source {
    /// Refuses settings of which one would have to be ignored.
    pub fn choose(variable: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let [archive, mirror, name, checksum] =
            VARIABLES.map(|name| variable(name).filter(|value| !value.is_empty()));
        let is_ours = archive.is_some_and(|archive| Path::new(&archive).ends_with("v8-link/empty.a"));
        match name.as_deref() {
            Some("conda-forge") if checksum.is_some() => {
                Err("SCAPI_V8_SHA256 is for the official archive, but SCAPI_V8_SOURCE is `conda-forge`".into())
            }
            Some(other) if !["official", "conda-forge"].contains(&other) => {
                Err(format!("SCAPI_V8_SOURCE is `{other}`; it takes `official` or `conda-forge`"))
            }
            name if !is_ours && (checksum.is_some() || name == Some("conda-forge")) => {
                Err("the `v8` crate fetches its own archive here, so SCAPI_V8_SHA256 and \
                     SCAPI_V8_SOURCE=conda-forge can't be honoured. Unset RUSTY_V8_ARCHIVE, and build inside a clone"
                    .into())
            }
            _ if !is_ours => Ok(Self::LeftToTheCrate),
            Some("conda-forge") => Ok(Self::CondaForge),
            None if mirror.is_none() && checksum.is_none() => Ok(Self::FirstAvailable),
            _ => Ok(Self::Official { mirror, checksum }),
        }
    }
}
