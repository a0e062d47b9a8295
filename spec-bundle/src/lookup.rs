//! Finds an operation by its id, or by its method and path.

use std::sync::Arc;

use crate::catalog::Catalog;
use crate::image::document::split_version;
use crate::image::operation::Operation;
use crate::image::{Api, Origin, Row};
use crate::suggest::{self, NotFound, NotFoundKind};

/// A matched request.
#[derive(Clone, Debug)]
pub struct Route {
    /// The operation that the service will run.
    pub operation: Arc<Operation>,
    /// Each placeholder's name and its text in the path, still percent-encoded.
    pub path_parameters: Vec<(String, String)>,
}

/// The operations of an API that `name` stands for. A built-in id keeps its route in the tenant's contract.
fn numbers_named(api: Api, name: &str) -> Vec<usize> {
    let matching = |is_named: &dyn Fn(Row) -> bool| -> Vec<usize> {
        (0..)
            .zip(api.rows())
            .filter(|(_, row)| !name.is_empty() && is_named(*row))
            .map(|(number, _)| number)
            .collect()
    };
    let aliased =
        if api.origin() == Origin::Builtin { Vec::new() } else { matching(&|row| row.alias() == name) };
    if aliased.is_empty() { matching(&|row| row.operation_id() == name) } else { aliased }
}

impl Catalog {
    /// Finds the operation for an upper-case method and a full, percent-encoded path. Among the
    /// templates that have the method, the most specific wins.
    pub fn route(&self, method: &str, path: &str) -> Result<Route, NotFound> {
        let (id, rest) = split_api(path);
        let api = self.read().find(id).ok_or_else(|| suggest::unknown_api(self, method, path, id))?;
        let (routes, segments) = (self.routes(api), rest.split('/').skip(1).collect::<Vec<_>>());
        let route = routes.best(method, &segments).and_then(|(number, path_parameters)| {
            Some(Route { operation: self.operation_at(api, number)?, path_parameters })
        });
        route.ok_or_else(|| suggest::unknown_path(self, method, path, routes.methods_of(&segments)))
    }

    /// Finds `product/products/getProduct`, `product/products/v1/getProduct`, a bare id such as
    /// `getCatalogs`, or `METHOD /path`. Without a version, the latest that has the operation is meant.
    pub fn operation(&self, id: &str) -> Result<Arc<Operation>, NotFound> {
        if let Some((method, path)) = id.split_once(' ').filter(|(_, path)| path.starts_with('/')) {
            return self.route(&method.to_ascii_uppercase(), path).map(|route| route.operation);
        }
        if let Some(known) = self.operations_by_id().read().ok().and_then(|known| known.get(id).cloned()) {
            return Ok(known);
        }
        let operation = self.search_by_id(id)?;
        if let Ok(mut known) = self.operations_by_id().write() {
            known.insert(id.to_owned(), operation.clone());
        }
        Ok(operation)
    }

    fn search_by_id(&self, id: &str) -> Result<Arc<Operation>, NotFound> {
        // The scope is matched from the front, because an operation id may hold slashes itself.
        let mut found: Vec<(Api, usize)> = Vec::new();
        for api in self.read().apis() {
            let scoped = [api.id(), split_version(api.id()).0]
                .into_iter()
                .find_map(|scope| id.strip_prefix(scope)?.strip_prefix('/'));
            if let Some(name) = scoped.or((!id.contains('/')).then_some(id)) {
                found.extend(numbers_named(api, name).into_iter().map(|number| (api, number)));
            }
        }
        let is_found = |api: Api| found.iter().any(|(other, _)| other.position == api.position);
        let mut latest: Vec<_> = found
            .iter()
            .filter(|(api, _)| !self.later_versions(*api).any(is_found))
            .filter_map(|&(api, number)| self.operation_at(api, number))
            .collect();
        if latest.len() > 1 {
            return Err(ambiguous(id, &latest));
        }
        latest.pop().ok_or_else(|| suggest::unknown_operation(self, id))
    }
}

/// A path's first three segments, and the rest.
fn split_api(path: &str) -> (&str, &str) {
    let Some(path) = path.strip_prefix('/') else { return ("", path) };
    path.split_at(path.match_indices('/').nth(2).map_or(path.len(), |(index, _)| index))
}

fn ambiguous(id: &str, operations: &[Arc<Operation>]) -> NotFound {
    let within_one_api = operations.windows(2).any(|pair| pair[0].api == pair[1].api);
    let name = |operation: &Arc<Operation>| match within_one_api {
        true => format!("{} {}", operation.method, operation.path),
        false => operation.call_id(),
    };
    NotFound {
        kind: NotFoundKind::Ambiguous,
        message: format!("{} operations have the id {}.", operations.len(), suggest::excerpt(id)),
        hint: Some(format!(
            "Name one of them: {}.",
            operations.iter().map(name).collect::<Vec<_>>().join(", ")
        )),
    }
}
