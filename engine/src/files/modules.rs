//! Which files a program may import: JavaScript and TypeScript within the project, by a relative path.

use std::io::{ErrorKind, Read};
use std::path::{Component, Path, PathBuf};

use scapi_protocol::{Code, Failure, LoadedModule};

use super::access::FileAccess;
use super::failures::failed;
use super::place::{Place, real_path};

const EXTENSION_HINT: &str =
    "Write the whole name of a .js or .ts file, as in \"./prices.js\". Pass JSON with --input.";

pub(super) struct Importer<'a> {
    pub access: &'a FileAccess,
    pub project: &'a Path,
    /// The importing file: absolute, or within the project.
    pub file: &'a Path,
    pub max_bytes: usize,
}

impl Importer<'_> {
    /// The module, and its bytes as they are on disk.
    pub fn load(&self, specifier: &str) -> Result<(LoadedModule, Vec<u8>), Failure> {
        let refused = |why: &str, hint: &str| {
            Failure::new(Code::RuntimeRestricted, format!("A program can't import {specifier:?}: {why}."))
                .with_hint(hint)
        };
        let project = real_path(self.project);
        let mut relative = resolve(&project, self.file, specifier).ok_or_else(|| {
            let hint = format!("The project is {}. --project-directory names another.", project.display());
            refused("it is outside the project directory", &hint)
        })?;
        let typed_extension = match relative.extension().and_then(|it| it.to_str()) {
            Some("js" | "ts") => "ts",
            Some("mjs" | "mts") => "mts",
            _ => return Err(refused("it is not a .js or .ts file", EXTENSION_HINT)),
        };
        if relative.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("dw")) {
            return Err(refused("that file holds credentials", "Pass what the program needs as `input`."));
        }
        if relative.iter().any(|name| name.eq_ignore_ascii_case("node_modules")) {
            return Err(refused("it is an npm package", "Write the helper in a file of the project."));
        }
        let open = |relative: &Path| {
            let place = Place::beneath(&project, relative).ok_or_else(|| {
                refused("it is hidden", "Move it to a path where no name starts with a dot.")
            })?;
            self.access.check_unprotected(specifier, &place).map(|()| place.open())
        };
        let mut opened = open(&relative)?;
        // TypeScript has "./prices.js" stand for prices.ts.
        if opened.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound)
            && let Ok(typed) = open(&relative.with_extension(typed_extension))?
        {
            (opened, relative) = (Ok(typed), relative.with_extension(typed_extension));
        }
        let (name, mut bytes) = (relative.to_string_lossy().into_owned(), Vec::new());
        let read = opened
            .and_then(|file| file.take((self.max_bytes as u64).saturating_add(1)).read_to_end(&mut bytes));
        if read.map_err(|error| failed("import", &name, &error))? > self.max_bytes {
            return Err(Failure::new(
                Code::ProgramTooLarge,
                format!("{name} is over the limit of {} bytes.", self.max_bytes),
            ));
        }
        let (code, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed {
            return Err(Failure::new(Code::SyntaxError, format!("{name} is not UTF-8 text."))
                .with_hint("Save it as UTF-8."));
        }
        Ok((LoadedModule { name, code: code.into_owned() }, bytes))
    }
}

/// The path within the project, found without a look at the disk.
fn resolve(project: &Path, importer: &Path, specifier: &str) -> Option<PathBuf> {
    let mut path = project.join(importer).parent()?.to_owned();
    for component in Path::new(specifier).components() {
        match component {
            Component::Normal(name) => path.push(name),
            Component::ParentDir if path.pop() => {}
            Component::CurDir => {}
            _ => return None,
        }
    }
    Some(path.strip_prefix(project).ok()?.to_owned())
}
