//! Answers `spec` from the contracts' image.

#![expect(unsafe_code, reason = "maps the image")]

use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::Arc;

use memmap2::MmapOptions;
use nix::unistd::{Whence, lseek};
use scapi_protocol::{Code, Failure, Run};
use scapi_spec::{Catalog, Filter, Operation, ParameterLocation, View};
use serde_json::{Value, json};

use crate::link;

#[derive(Default)]
pub struct Contracts {
    image: Option<OwnedFd>,
    /// What the parent expects the run to use, if not the built-in bundle.
    expected: Option<Catalog>,
    catalog: Option<Catalog>,
    view: Option<View>,
    searches: usize,
}

impl Contracts {
    /// Maps the image at once, since a worker has room for only one descriptor.
    pub fn expect(&mut self, image: Option<OwnedFd>) {
        self.expected = Some(map(image.as_ref()).unwrap_or_else(|_| link::exit(1)));
    }

    /// A run that sees all of the expected contracts.
    pub fn expected_run(&self) -> Run {
        Run { has_catalog: self.expected.is_some(), ..Run::default() }
    }

    /// Forgets the last rehearsal, and says whether `run` sees all of the expected contracts.
    pub fn begin(&mut self, run: &Run, image: Option<OwnedFd>) -> bool {
        let is_expected = image.is_none() && run.has_catalog == self.expected.is_some();
        let catalog = self.expected.clone().filter(|_| is_expected);
        *self = Self { image, expected: self.expected.take(), catalog, view: None, searches: 0 };
        is_expected && run.api.is_none() && run.auth_type.is_none()
    }

    /// The JSON for a `Question` of `js/types.d.ts`.
    pub fn answer(
        &mut self,
        run: &Run,
        question: &str,
        first: &str,
        second: &str,
    ) -> Result<String, Failure> {
        let index = || first.parse().unwrap_or(usize::MAX);
        let json = match question {
            "apis" => Some(self.view(run)?.apis_json()),
            "index" => Some(self.view(run)?.index_json()),
            "head" => self.view(run)?.operation_head_json(index()),
            "member" => self.view(run)?.operation_member_json(index(), second),
            "resolve" => {
                Some(self.view(run)?.resolve_json(first, second).map_err(failure(Code::SchemaInvalid))?)
            }
            "search" => {
                self.count_search(run)?;
                serde_json::to_string(&self.view(run)?.search(second, index())).ok()
            }
            "paging" => {
                find(self.catalog(run)?, first, second).map(|operation| paging(&operation).to_string())
            }
            _ => None,
        };
        Ok(json.unwrap_or_else(|| "null".to_owned()))
    }

    fn count_search(&mut self, run: &Run) -> Result<(), Failure> {
        self.searches += 1;
        if self.searches <= run.max_searches {
            return Ok(());
        }
        Err(Failure::new(
            Code::SearchLimit,
            format!("A run may call spec.search {} times.", run.max_searches),
        )
        .with_hint("Put several words in one query, or filter spec.paths."))
    }

    fn catalog(&mut self, run: &Run) -> Result<&Catalog, Failure> {
        let catalog = match self.catalog.take() {
            Some(catalog) => catalog,
            None if run.has_catalog => map(self.image.as_ref()).map_err(|error| {
                Failure::new(Code::SchemaInvalid, format!("The contracts can't be read: {error}."))
            })?,
            None => Catalog::builtin(),
        };
        Ok(self.catalog.insert(catalog))
    }

    fn view(&mut self, run: &Run) -> Result<&View, Failure> {
        let view = match self.view.take() {
            Some(view) => view,
            None => {
                let filter =
                    Filter { api: run.api.clone(), auth_type: run.auth_type.clone(), outline: run.outline };
                self.catalog(run)?.view(filter).map_err(failure(Code::SearchArgumentInvalid))?
            }
        };
        Ok(self.view.insert(view))
    }
}

fn failure<Error: ToString>(code: Code) -> impl Fn(Error) -> Failure {
    move |error| Failure::new(code, error.to_string())
}

fn map(image: Option<&OwnedFd>) -> Result<Catalog, Box<dyn std::error::Error>> {
    let image = image.ok_or("their descriptor did not arrive")?;
    // Unlike `fstat`, whose modern forms take a path, this is safe to allow under seccomp.
    let length = lseek(image, 0, Whence::SeekEnd)?.try_into()?;
    // SAFETY: the parent seals the image, so it neither changes nor shrinks under the mapping.
    let bytes = unsafe { MmapOptions::new().len(length).map_copy_read_only(image.as_raw_fd()) }?;
    Ok(Catalog::from_image(Arc::new(bytes))?)
}

/// The operation with an id or, if `method` is given, at a path.
fn find(catalog: &Catalog, id_or_path: &str, method: &str) -> Option<Arc<Operation>> {
    match method {
        "" => catalog.operation(id_or_path).ok(),
        _ => catalog.route(&method.to_uppercase(), id_or_path).ok().map(|route| route.operation),
    }
}

/// `Paging` of `js/paginate.js`.
fn paging(operation: &Operation) -> Value {
    let mut in_query =
        operation.parameters.iter().filter(|parameter| parameter.location == ParameterLocation::Query);
    let has_offset = in_query.any(|parameter| parameter.name == "offset");
    let is_search = !has_offset && operation.method == "POST" && operation.body.is_some();
    json!({
        "place": if is_search { "body" } else { "query" },
        "isPaged": has_offset || is_search,
        "maxPageSize": operation.max_page_size,
    })
}
