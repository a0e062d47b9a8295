//! Variables, from the process or from a `.env` file.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use scapi_protocol::Failure;

use super::file::{Owner, TextFile, intact, printable, shown};
use super::layers::{Origin, Value};
use super::{Launch, fields, invalid};

/// A set of variables with one owner.
pub(super) struct Variables<'a> {
    values: Cow<'a, BTreeMap<String, String>>,
    /// The file, and each variable's line in it.
    file: Option<(PathBuf, BTreeMap<String, usize>)>,
    origin: Origin,
}

impl<'a> Variables<'a> {
    pub fn of_process(launch: &'a Launch, project: &Path) -> Self {
        let origin = Origin { owner: Owner::User, base: project.to_owned() };
        Self { values: Cow::Borrowed(&launch.environment), file: None, origin }
    }

    pub fn parse(file: &TextFile, project: &Path, warnings: &mut Vec<String>) -> Result<Self, Failure> {
        // `dotenvor` lets a quote after `=` in a comment swallow the lines below, a safety level included.
        let disarm = |line: &str| {
            if line.trim_start().starts_with('#') { line.replace('=', " ") } else { line.into() }
        };
        let lines: Vec<String> = file.text.lines().map(disarm).collect();
        let entries = dotenvor::parse_str(&lines.join("\n")).map_err(|error| {
            let hint =
                "Write each line as NAME=value or NAME='value', or start it with # to make it a comment.";
            match error {
                dotenvor::Error::Parse(error) => {
                    invalid(&file.place(error.line as usize), &format!("can't be read: {}", error.kind), hint)
                }
                _ => invalid(&shown(&file.path), "can't be read", hint),
            }
        })?;
        let (mut values, mut numbers) = (BTreeMap::new(), BTreeMap::new());
        for dotenvor::Entry { key, value, line, .. } in entries {
            let line = line as usize;
            let place = || format!("{} in {}", printable(&key), file.place(line));
            if key.starts_with("SFCC_") || fields::ALL.iter().any(|field| field.storefront == Some(&key)) {
                intact(&value, place)?;
                warnings
                    .extend(meant(&key).map(|name| format!("{} is ignored. Did you mean {name}?", place())));
            }
            if value.lines().skip(1).any(|line| line.contains("SFCC_")) {
                return Err(invalid(
                    &place(),
                    "opens a quote that takes in a later SFCC_ variable",
                    "Close the quote.",
                ));
            }
            let secret =
                fields::SECRETS.iter().flat_map(|field| field.all_variables()).any(|name| name == key);
            if let Some(doubt) =
                lines.get(line - 1).filter(|_| secret).and_then(|line| doubt_about_secret(line))
            {
                warnings.push(format!("{} {doubt}. Put the value in single quotes.", place()));
            }
            numbers.insert(key.clone(), line);
            values.insert(key, value);
        }
        let origin = Origin { owner: Owner::of(&file.path, project), base: project.to_owned() };
        Ok(Self { values: Cow::Owned(values), file: Some((file.path.clone(), numbers)), origin })
    }

    /// A variable as written, even if it is empty.
    pub fn raw(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    /// A variable that isn't empty.
    pub fn get(&self, name: &str) -> Option<Value> {
        let text = self.raw(name).filter(|text| !text.trim().is_empty())?;
        Some(Value::new(text, self.place(name), &self.origin))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    pub fn place(&self, name: &str) -> String {
        match self.file.as_ref().and_then(|(path, lines)| Some((path, lines.get(name)?))) {
            Some((path, line)) => format!("{name} in {} line {line}", shown(path)),
            None => name.to_owned(),
        }
    }
}

/// The known variable that an unknown one is one slip away from.
fn meant(name: &str) -> Option<&'static str> {
    let known = || fields::ALL.into_iter().flat_map(|field| field.all_variables());
    let near = |known: &&str| known.len().abs_diff(name.len()) <= 1 && strsim::osa_distance(known, name) == 1;
    known().find(near).filter(|_| known().all(|known| known != name))
}

/// Why the secret on this line may not be read as its writer meant.
fn doubt_about_secret(line: &str) -> Option<&'static str> {
    let (_, written) = line.split_once('=')?;
    match written.trim_start().chars().next()? {
        '"' => written.contains('\\').then_some("has a `\\` in double quotes, where it can start an escape"),
        '\'' | '`' => None,
        '“' | '‘' => Some("starts with a curly quote, which is taken as part of the secret"),
        _ => {
            let (before, _) = written.split_once('#')?;
            (!before.ends_with(char::is_whitespace))
                .then_some("is cut short at an unquoted `#`, which starts a comment")
        }
    }
}
