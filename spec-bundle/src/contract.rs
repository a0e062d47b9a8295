//! One API's OpenAPI document, parsed and checked.

use std::sync::Arc;

use serde_json::Value;

use crate::check::{Fault, MAX_CONTRACT_BYTES, check};
use crate::image::annotation::Annotations;
use crate::image::document::version_text;
use crate::image::{self, Compiled, Origin};

/// A checked OpenAPI 3 document, with the id of the API that it describes.
#[derive(Clone, Debug)]
pub struct Contract {
    id: String,
    document: Arc<Value>,
    origin: Origin,
    status: Option<String>,
}

/// Why a contract can't be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name}: {problem}")]
pub struct ContractError {
    /// The file, URL or API id.
    pub name: String,
    /// What is wrong, and where.
    pub problem: String,
}

impl ContractError {
    pub(crate) fn new(name: impl ToString, problem: impl ToString) -> Self {
        Self { name: name.to_string(), problem: problem.to_string() }
    }
}

impl Contract {
    /// Checks the document of the API `id` (`family/name/version`). `status` is the listing's, such as
    /// `current`; without one, the origin's name stands in.
    pub fn new(
        id: &str,
        document: Value,
        origin: Origin,
        status: Option<&str>,
    ) -> Result<Self, ContractError> {
        if !is_api_id(id) {
            return Err(ContractError::new(id.escape_debug(), "an API's id is family/name/version"));
        }
        check(&document).map_err(|problem| ContractError::new(id, problem))?;
        Ok(Self { id: id.into(), document: Arc::new(document), origin, status: status.map(String::from) })
    }

    /// Reads JSON or YAML, taking the id from `servers[0].url`. Errors carry `name`.
    pub fn parse(text: &str, name: &str, origin: Origin) -> Result<Self, ContractError> {
        Self::parse_file(text, name, origin, None)
    }

    /// A cartridge's schema has no `servers`. `custom_api` is the name of its folder in `rest-apis`.
    pub(crate) fn parse_file(
        text: &str,
        name: &str,
        origin: Origin,
        custom_api: Option<&str>,
    ) -> Result<Self, ContractError> {
        let fail = |fault: Fault| ContractError::new(name, fault);
        let document = parse_document(text.trim_start_matches('\u{feff}'), name).map_err(fail)?;
        check(&document).map_err(fail)?;
        let id = id_of(&document).or_else(|| custom_api_id(&document, custom_api?));
        let id =
            id.ok_or_else(|| fail(if custom_api.is_some() { Fault::NoCustomApiId } else { Fault::NoId }))?;
        Ok(Self { id, document: Arc::new(document), origin, status: None })
    }

    /// `family/name/version`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The document as it was given.
    pub fn document(&self) -> &Value {
        &self.document
    }

    pub(crate) fn compile(&self, annotations: &Annotations) -> Compiled {
        image::compile(&self.id, &self.document, self.origin, self.status.as_deref(), annotations)
    }
}

fn parse_document(text: &str, name: &str) -> Result<Value, Fault> {
    if text.len() > MAX_CONTRACT_BYTES {
        return Err(Fault::TooLarge);
    }
    if name.ends_with(".json") || text.trim_start().starts_with('{') {
        return serde_json::from_str(text).map_err(Fault::Json);
    }
    // Strict booleans keep `NO` (Norway) and `on` as the strings that YAML 1.2 makes them.
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! { max_events: MAX_CONTRACT_BYTES, max_nodes: MAX_CONTRACT_BYTES / 2 },
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| Fault::Yaml(error.to_string()))
}

fn id_of(document: &Value) -> Option<String> {
    let url = document["servers"][0]["url"].as_str()?.trim();
    let path = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?.1,
        None => url.strip_prefix('/')?,
    };
    let path = path.trim_end_matches('/');
    let id = path.strip_suffix(image::document::ORGANIZATION).unwrap_or(path);
    is_api_id(id).then(|| id.to_owned())
}

/// The service takes the major version: `1.0.1` in the folder `wrap` gives `custom/wrap/v1`.
fn custom_api_id(document: &Value, folder: &str) -> Option<String> {
    let version = version_text(&document["info"]["version"]);
    let major: u32 = version.trim().trim_start_matches(['v', 'V']).split('.').next()?.parse().ok()?;
    Some(format!("custom/{folder}/v{major}")).filter(|id| is_api_id(id))
}

fn is_api_id(id: &str) -> bool {
    let is_segment = |segment: &str| {
        segment.starts_with(|c: char| c.is_ascii_alphanumeric())
            && segment.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'))
    };
    id.split('/').count() == 3 && id.split('/').all(is_segment)
}
