//! Finds an operation by its id.

use std::sync::Arc;

use crate::image::{Api, split_version};
use crate::{Catalog, NotFound, NotFoundKind, Operation, suggest};

impl Catalog {
    /// Finds `product/products/getProduct`, `product/products/v1/getProduct`, a bare id that only one
    /// API has, or `METHOD /path`. Without a version, the latest that has the operation is meant.
    pub fn operation(&self, id: &str) -> Result<Arc<Operation>, NotFound> {
        if let Some((method, path)) = id.split_once(' ').filter(|(_, path)| path.starts_with('/')) {
            return self.route(&method.to_ascii_uppercase(), path).map(|route| route.operation);
        }
        // The scope is matched from the front, because an operation id may hold slashes itself.
        let numbers = |api: Api, name: &str| -> Vec<usize> {
            let rows = api.rows().enumerate();
            rows.filter(|(_, row)| !name.is_empty() && row.operation_id() == name)
                .map(|(number, _)| number)
                .collect()
        };
        let mut found: Vec<(Api, usize)> = Vec::new();
        for api in self.read().apis() {
            let scoped = [api.id(), split_version(api.id()).0]
                .into_iter()
                .find_map(|scope| id.strip_prefix(scope)?.strip_prefix('/'));
            if let Some(name) = scoped.or((!id.contains('/')).then_some(id)) {
                found.extend(numbers(api, name).into_iter().map(|number| (api, number)));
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
