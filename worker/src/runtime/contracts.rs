//! Answers `spec` from the contracts' image.

#![expect(unsafe_code, reason = "maps the image")]

use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::Arc;

use memmap2::MmapOptions;
use nix::unistd::{Whence, lseek};
use scapi_protocol::{Code, Failure, Run};
use scapi_spec::behaviour::{Access, access};
use scapi_spec::{Catalog, Filter, Hit, Operation, View};
use serde_json::{Value, json};

use crate::process::socket;

#[derive(Default)]
pub struct Contracts {
    image: Option<OwnedFd>,
    /// What the parent expects the run to use, if not the built-in bundle.
    expected: Option<Catalog>,
    /// Whether `spec.paths` was built ahead for the expected contracts.
    pub are_paths_listed: bool,
    catalog: Option<Catalog>,
    view: Option<View>,
    searches: usize,
}

impl Contracts {
    /// Maps the image at once, since a worker has room for only one descriptor.
    pub fn expect(&mut self, image: Option<OwnedFd>) {
        self.expected = Some(map(image.as_ref()).unwrap_or_else(|_| socket::exit(1)));
        self.are_paths_listed = false;
    }

    /// A run that sees all of the expected contracts.
    pub fn expected_run(&self) -> Run {
        Run { has_catalog: self.expected.is_some(), ..Run::default() }
    }

    /// Forgets the last warm-up, and says whether `run` can take the paths that were listed ahead.
    pub fn begin(&mut self, run: &Run, image: Option<OwnedFd>) -> bool {
        let is_expected = image.is_none() && run.has_catalog == self.expected.is_some();
        let catalog = self.expected.clone().filter(|_| is_expected);
        (self.image, self.catalog, self.view, self.searches) = (image, catalog, None, 0);
        is_expected && self.are_paths_listed && run.api.is_none() && run.auth_type.is_none()
    }

    pub fn count_search(&mut self, run: &Run) -> Result<(), Failure> {
        self.searches += 1;
        if self.searches <= run.max_searches {
            return Ok(());
        }
        let message = format!("A run may call spec.search {} times.", run.max_searches);
        let hint = "Put several words in one query, or filter spec.paths.";
        Err(Failure::new(Code::SearchLimit, message).with_hint(hint))
    }

    pub fn catalog(&mut self, run: &Run) -> Result<&Catalog, Failure> {
        let catalog = match self.catalog.take() {
            Some(catalog) => catalog,
            None if run.has_catalog => map(self.image.as_ref()).map_err(|error| {
                Failure::new(Code::SchemaInvalid, format!("The contracts can't be read: {error}."))
            })?,
            None => Catalog::builtin(),
        };
        Ok(self.catalog.insert(catalog))
    }

    pub fn view(&mut self, run: &Run) -> Result<&View, Failure> {
        let view = match self.view.take() {
            Some(view) => view,
            None => {
                let filter =
                    Filter { api: run.api.clone(), auth_type: run.auth_type.clone(), outline: run.outline };
                self.catalog(run)?
                    .view(filter)
                    .map_err(|error| Failure::new(Code::SearchArgumentInvalid, error.to_string()))?
            }
        };
        Ok(self.view.insert(view))
    }
}

fn map(image: Option<&OwnedFd>) -> Result<Catalog, Box<dyn std::error::Error>> {
    let image = image.ok_or("their descriptor did not arrive")?;
    // Unlike `fstat`, whose modern forms take a path, this is safe to allow under seccomp.
    let length = lseek(image, 0, Whence::SeekEnd)?.try_into()?;
    // SAFETY: the parent seals the image, so it neither changes nor shrinks under the mapping.
    let bytes = unsafe { MmapOptions::new().len(length).map_copy_read_only(image.as_raw_fd()) }?;
    Ok(Catalog::from_image(Arc::new(bytes))?)
}

/// Under `--demo`, marks the hits whose operation the simulated tenant lacks.
pub fn mark_unsimulated(mut hits: Vec<Hit>, run: &Run) -> Vec<Hit> {
    let Some(simulated) = &run.simulated_operations else { return hits };
    for hit in &mut hits {
        if !simulated.contains(&format!("{} {}", hit.method.to_uppercase(), hit.path)) {
            hit.unsupported.get_or_insert_with(|| "not simulated under --demo".to_owned());
        }
    }
    hits
}

/// The operation with this id or, without one, at this path.
pub fn find(
    catalog: &Catalog,
    id: Option<String>,
    method: Option<String>,
    path: &str,
) -> Option<Arc<Operation>> {
    match id {
        Some(id) => catalog.operation(&id).ok(),
        None => catalog.route(&method?.to_uppercase(), path).ok().map(|route| route.operation),
    }
}

pub fn is_write(operation: &Operation) -> bool {
    access(&operation.method, &operation.path.replace(['{', '}'], ""), "") != Access::Reads
}

/// `Paging` of `js/boundary.d.ts`. Paging a write would repeat it, so that is refused.
pub fn paging(catalog: &Catalog, operation: &Operation) -> Result<Value, Failure> {
    if is_write(operation) {
        let message = format!("scapi.paginate only reads, and this {} may change data.", operation.method);
        let hint = "Send it once, with scapi.call. To page a search of your own, call it in a loop.";
        return Err(Failure::new(Code::ArgumentInvalid, message).with_hint(hint));
    }
    // What is no known list is asked for once, in case its answer holds one.
    let once = json!({
        "place": "query", "limit": null, "offset": null, "maxPageSize": null, "list": null, "cursor": null,
        "offsetCap": null, "windows": [], "key": [],
    });
    let mut paging = catalog.paging(operation).map_or(once, |paging| json!(paging));
    let takes_offset = operation.parameters.iter().any(|parameter| parameter.name == "offset");
    paging["alsoInQuery"] = (paging["place"] == "body" && takes_offset).into();
    Ok(paging)
}
