//! Reads the program and its input, within their limits.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use scapi_engine::{Code, Failure, Limits};
use serde_json::value::RawValue;

use super::exit::usage;

/// The text of a file, or of standard input for `-`.
pub fn read_text(path: &Path, max_bytes: usize) -> Result<String, Failure> {
    let name = if is_stdin(path) { "standard input".into() } else { path.to_string_lossy() };
    // UTF-16 takes twice the room of the text in it. The engine checks the exact limit.
    let most = 2 * max_bytes as u64 + 2;
    let mut bytes = Vec::new();
    let read = if is_stdin(path) {
        io::stdin().take(most + 1).read_to_end(&mut bytes)
    } else {
        File::open(path).and_then(|file| file.take(most + 1).read_to_end(&mut bytes))
    };
    read.map_err(|error| {
        usage(
            format!("Can't read {name}: {error}."),
            "Name a file, or give code with -e. `scapi-run --help` lists the commands.",
        )
    })?;
    if bytes.len() as u64 > most {
        return Err(Failure::new(
            Code::ProgramTooLarge,
            format!("{name} is over the limit of {max_bytes} bytes."),
        ));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(usage(format!("{name} is not UTF-8 text."), "Save it as UTF-8.")),
    }
}

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The value of `--input`: JSON, or `@` and the file that holds it.
pub fn read_input(argument: &str) -> Result<Box<RawValue>, Failure> {
    let file = argument.strip_prefix('@');
    let text = file.map(|path| read_text(Path::new(path), Limits::MAX_INPUT_BYTES)).transpose()?;
    serde_json::from_str(text.as_deref().unwrap_or(argument)).map_err(|error| {
        usage(
            format!("{} is not JSON: {error}.", file.unwrap_or("--input")),
            r#"Names and strings take double quotes, as in --input '{"id": "a"}'. --input @FILE reads a file."#,
        )
    })
}
