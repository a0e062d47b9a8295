//! The contracts as a program's `spec` shows them, served as JSON text.

use serde_json::{Value, json};

use crate::catalog::Catalog;
use crate::image::auth::AuthTypes;
use crate::image::document::pointer;
use crate::image::table::Table;
use crate::image::template::{self, Expander, Keys, quote};
use crate::image::{Api, Section};
use crate::suggest;

/// The members that are worth expanding only when a program reads them.
const HEAVY_MEMBERS: [&str; 4] = ["parameters", "requestBody", "responses", "callbacks"];

/// Which operations a [`View`] keeps, and in how much detail.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    /// Whole leading segments of an API's id, in any case: `cdn`, `cdn/zones` or `cdn/zones/v1`.
    pub api: Option<String>,
    /// `admin`, `shopper` or `unknown`.
    pub auth_type: Option<String>,
    /// Leaves out examples, and every description but the operation's own.
    pub outline: bool,
}

/// Why a filter leaves nothing, and what would match.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct FilterError(String);

/// Why a fragment can't be expanded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ResolveError(String);

/// The position of an operation's API in the image, and the operation's number in that API.
pub(crate) type Place = (usize, usize);

/// The operations of a catalog that pass a filter, numbered from 0.
#[derive(Clone, Debug)]
pub struct View {
    pub(crate) catalog: Catalog,
    /// Sorted.
    pub(crate) places: Vec<Place>,
    outline: bool,
}

impl Catalog {
    /// Selects operations. Nothing is parsed.
    pub fn view(&self, filter: Filter) -> Result<View, FilterError> {
        let mut apis: Vec<Api> = self.read().apis().collect();
        if let Some(asked) = &filter.api {
            let prefix = format!("{}/", asked.trim_matches('/').to_lowercase());
            apis.retain(|api| format!("{}/", api.id().to_lowercase()).starts_with(&prefix));
            if apis.is_empty() {
                return Err(FilterError(unknown_api(self, asked)));
            }
        }
        let numbers = |api: &Api| 0..api.table(Section::Rows).len();
        let mut places: Vec<_> =
            apis.iter().flat_map(|api| numbers(api).map(|number| (api.position, number))).collect();
        if let Some(asked) = &filter.auth_type {
            let (image, wanted) = (self.read(), AuthTypes::named(asked).unwrap_or_default());
            let types = |&(api, number): &(usize, usize)| image.api(api).row(number).auth_types();
            let present =
                places.iter().map(types).fold(AuthTypes::default(), AuthTypes::union).names().join(", ");
            places.retain(|place| types(place).has(wanted));
            if places.is_empty() {
                let asked = suggest::excerpt(asked);
                return Err(FilterError(format!(
                    "No selected operation has authType \"{asked}\". They have: {present}."
                )));
            }
        }
        Ok(View { catalog: self.clone(), places, outline: filter.outline })
    }
}

fn unknown_api(catalog: &Catalog, asked: &str) -> String {
    let advice = match suggest::related_apis(catalog, asked).as_slice() {
        [] => "spec.apis lists those that are loaded, and `scapi-run spec sync` fetches the rest.".into(),
        ids => format!("Similar ids: {}.", ids.join(", ")),
    };
    format!("No loaded API matches \"{}\". {advice}", suggest::excerpt(asked))
}

impl View {
    /// `spec.apis`: a manifest entry with `authTypes` for each API that has operations here.
    pub fn apis_json(&self) -> String {
        let image = self.catalog.read();
        let entries = self.places.chunk_by(|a, b| a.0 == b.0).filter_map(|places| {
            let api = image.api(places[0].0);
            let types =
                places.iter().map(|&(_, number)| api.row(number).auth_types()).reduce(AuthTypes::union)?;
            let open_entry = str::from_utf8(api.bytes(Section::Entry)).ok()?.strip_suffix('}')?;
            Some(format!(r#"{open_entry},"authTypes":{}}}"#, json!(types.names())))
        });
        format!("[{}]", entries.collect::<Vec<_>>().join(","))
    }

    /// Each operation as `[path, method, operation, names...]`, the same in an outline. The method is in lower case.
    /// The operation lacks the named members, which [`View::operation_member_json`] gives.
    pub fn heads_json(&self) -> impl Iterator<Item = String> {
        self.places().map(|(api, number)| {
            let (row, mut heavy) = (api.row(number), String::new());
            let head = object(api.table(Section::Members).table(number).tables().filter_map(|member| {
                let name = member.text(0);
                let light =
                    if HEAVY_MEMBERS.contains(&name) { None } else { template::constant(member.table(1)) };
                if light.is_none() {
                    heavy.extend([",", &quote(name)]);
                }
                Some((name, light?))
            }));
            format!("[{},{},{head}{heavy}]", quote(row.path()), quote(&row.method().to_lowercase()))
        })
    }

    /// The index of a key of `spec.paths` and a method in any case.
    pub fn find(&self, path: &str, method: &str) -> Option<usize> {
        self.places().position(|(api, number)| {
            let row = api.row(number);
            row.path() == path && row.method().eq_ignore_ascii_case(method)
        })
    }

    /// One member of an operation, with its references expanded.
    pub fn operation_member_json(&self, index: usize, name: &str) -> Option<String> {
        let (expander, mut members) = self.members(index)?;
        members.find(|member| member.0 == name).map(|(_, text)| expander.expand(text))
    }

    /// A whole operation, with its references expanded.
    pub fn operation_json(&self, index: usize) -> Option<String> {
        let (expander, members) = self.members(index)?;
        Some(expander.expand(&object(members)))
    }

    /// `spec.resolve`: expands the references in any JSON against an API's contract.
    pub fn resolve_json(&self, fragment_json: &str, api_id: &str) -> Result<String, ResolveError> {
        let api = self
            .catalog
            .read()
            .find(api_id)
            .ok_or_else(|| ResolveError(unknown_api(&self.catalog, api_id)))?;
        let mut fragment: Value = serde_json::from_str(fragment_json)
            .map_err(|error| ResolveError(format!("The value to resolve can't be read: {error}.")))?;
        inline_deep_references(&mut fragment, api)?;
        let pointers = api.table(Section::Pointers);
        let keys = if self.outline { Keys::Keywords } else { Keys::Data };
        Ok(Expander::new(api, self.outline).expand(&template::text(&fragment, keys, &|at| pointers.find(at))))
    }

    pub(crate) fn places(&self) -> impl Iterator<Item = (Api<'_>, usize)> {
        let image = self.catalog.read();
        self.places.iter().map(move |&(api, number)| (image.api(api), number))
    }

    /// An operation's members as names and templates.
    fn members(&self, index: usize) -> Option<(Expander<'_>, impl Iterator<Item = (&str, &str)>)> {
        let &(api, number) = self.places.get(index)?;
        let api = self.catalog.read().api(api);
        let members = api.table(Section::Members).table(number).tables();
        let members =
            members.map(|member: Table| (member.text(0), template::load(member.table(1), self.outline)));
        Some((Expander::new(api, self.outline), members))
    }
}

fn object<'a>(members: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let mut object = String::from("{");
    for (index, (name, json)) in members.enumerate() {
        object.extend([if index == 0 { "" } else { "," }, &quote(name), ":", json]);
    }
    object + "}"
}

/// The image numbers whole components only, so a reference into one is replaced by that part of it.
fn inline_deep_references(value: &mut Value, api: Api) -> Result<(), ResolveError> {
    let pointers = api.table(Section::Pointers);
    if let Some(at) = pointer(value) {
        if pointers.find(at).is_none() {
            let part = at.rmatch_indices('/').find_map(|(end, _)| {
                let stored = api.table(Section::Targets).table(pointers.find(&at[..end])?);
                Expander::new(api, false).parse(stored).pointer_mut(&at[end..]).map(Value::take)
            });
            let missing = || ResolveError(format!("{} has nothing at #{}.", api.id(), suggest::excerpt(at)));
            *value = part.ok_or_else(missing)?;
        }
        return Ok(());
    }
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| inline_deep_references(item, api)),
        Value::Object(members) => {
            members.values_mut().try_for_each(|member| inline_deep_references(member, api))
        }
        _ => Ok(()),
    }
}
