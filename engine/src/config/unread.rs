//! Warnings about settings that somebody wrote and that have no effect here.

use std::path::Path;

use super::dotenv::Variables;
use super::messages::{is_near, shown};
use super::precedence::Values;
use super::settings::{self, Field};
use super::tenant::Tenant;
use super::value::SourcedValue;

/// `in_force` are the values that won. No warning quotes a value.
pub(super) fn variables(process: &Variables, dotenv: Option<&Variables>, in_force: &Values) -> Vec<String> {
    let mut warnings = Vec::new();
    for (name, value) in [process].into_iter().chain(dotenv).flat_map(Variables::iter) {
        if let Some(advice) = advice(name, value, process, in_force).filter(|_| !value.text().is_empty()) {
            warnings.push(format!("{} is ignored. {advice}", value.place));
        }
    }
    warnings
}

fn advice(name: &str, value: &SourcedValue, process: &Variables, in_force: &Values) -> Option<String> {
    if let Some((_, field)) = settings::OF_SFCC_CI.iter().find(|(variable, _)| *variable == name) {
        // Whoever uses both tools sets both variables, and then nothing is lost.
        let agrees =
            in_force.text(field).is_some_and(|text| Tenant::parse(text) == Tenant::parse(value.text()));
        return (!agrees)
            .then(|| format!("It is sfcc-ci's name for {}: set that instead.", field.variables[0]));
    }
    if let Some((_, option)) = settings::OF_B2C_CLI.iter().find(|(variable, _)| *variable == name) {
        return Some(format!(
            "Nothing is added to every request: give a request its own `{option}` instead."
        ));
    }
    if settings::ONLY_IN_PROCESS.contains(&name) && process.get(name).is_none() {
        return Some("It counts only in the process environment: set it there.".to_owned());
    }
    let known = || settings::ALL.into_iter().flat_map(Field::all_variables);
    if !name.starts_with("SFCC_") || known().any(|known| known == name) {
        return None;
    }
    known().find(|known| is_near(known, name, 1)).map(|known| format!("Did you mean {known}?"))
}

/// Other tools run a project's `dw.js` to get its settings. That would be code outside the sandbox.
pub(super) fn script(project: &Path) -> Option<String> {
    let path = Some(project.join("dw.js")).filter(|path| path.is_file())?;
    Some(format!(
        "{} is ignored, since it is a script. Write its settings in dw.json, or as SFCC_* variables.",
        shown(&path)
    ))
}
