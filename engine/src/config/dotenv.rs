//! Variables, from the process or from a `.env` file.

use std::collections::BTreeMap;
use std::path::Path;

use scapi_protocol::Failure;
use secrecy::SecretString;

use super::file::{Owner, TextFile};
use super::launch::Launch;
use super::messages::{check_utf8, invalid, printable, shown};
use super::settings;
use super::value::{Provenance, SourcedValue};

/// A set of variables with one owner.
pub(super) struct Variables(BTreeMap<String, SourcedValue>);

impl Variables {
    pub fn of_process(launch: &Launch, project: &Path) -> Self {
        let provenance = Provenance { owner: Owner::User, base: project.to_owned() };
        let value = |name: &String, text| SourcedValue::new(text, name.clone(), &provenance);
        Self(launch.environment.iter().map(|(name, text)| (name.clone(), value(name, text))).collect())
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
        let provenance = Provenance { owner: Owner::of(&file.path, project), base: project.to_owned() };
        let mut values = BTreeMap::new();
        for dotenvor::Entry { key, value, line, .. } in entries {
            let place = format!("{} in {}", printable(&key), file.place(line as usize));
            if key.starts_with("SFCC_") || settings::ALL.iter().any(|field| field.storefront == Some(&key)) {
                check_utf8(&value, &place)?;
            }
            if value.lines().skip(1).any(|line| line.contains("SFCC_")) {
                let problem = "opens a quote that takes in a later SFCC_ variable";
                return Err(invalid(&place, problem, "Close the quote."));
            }
            if settings::secret_variables().any(|name| name == key)
                && let Some(doubt) = lines.get(line as usize - 1).and_then(|line| doubt_about_secret(line))
            {
                warnings.push(format!("{place} {doubt}. Put the value in single quotes."));
            }
            values.insert(key, SourcedValue::new(&value, place, &provenance));
        }
        Ok(Self(values))
    }

    /// A variable, even if it is empty.
    pub fn written(&self, name: &str) -> Option<&SourcedValue> {
        self.0.get(name)
    }

    /// A variable that isn't empty.
    pub fn get(&self, name: &str) -> Option<&SourcedValue> {
        self.written(name).filter(|value| !value.text().is_empty())
    }

    /// The value of each variable that holds a secret, used or not.
    pub fn secrets(&self) -> impl Iterator<Item = SecretString> {
        let tokens = self.get(settings::SCAPI_MCP_TOKENS).map(SourcedValue::items).unwrap_or_default();
        let secrets = settings::secret_variables().filter_map(|name| Some(self.get(name)?.written.clone()));
        secrets.chain(tokens.into_iter().map(SecretString::from))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &SourcedValue)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }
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
