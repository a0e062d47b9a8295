//! Writes that can be told apart by their product's number.

use std::ops::RangeInclusive;

use crate::support::World;

pub const READ: &str = "async () => (await scapi.call('product/products/getProduct', {params: {productId: 'SKU-00900'}})).status";

/// A program that gives these products the brand Acme.
pub fn rebrand(numbers: RangeInclusive<usize>) -> String {
    let (first, last) = numbers.into_inner();
    format!(
        "async () => {{ for (let n = {first}; n <= {last}; n++) await scapi.call('product/products/updateProduct', \
         {{params: {{productId: 'SKU-' + String(n).padStart(5, '0')}}, body: {{brand: 'Acme'}}}}) }}"
    )
}

/// 12 for a path with `SKU-00012`.
pub fn product_number(path: &str) -> usize {
    path.split_once("SKU-").unwrap().1[..5].parse().unwrap()
}

/// One number for each PATCH that has reached the tenant.
pub fn patched_products(world: &World) -> Vec<usize> {
    let patches = world.tenant.api_requests().into_iter().filter(|request| request.method == "PATCH");
    patches.map(|request| product_number(&request.path)).collect()
}
