//! A plan's writes, as far as a tool may show them.

use scapi_engine::Failure;
use scapi_engine::changes::{Review, ShownWrite};

/// With no stored value whose read policy does not allow now. The iterator blocks on the disk.
pub fn showable(
    review: &Review,
) -> Result<impl Iterator<Item = Result<ShownWrite, Failure>> + Send + use<>, Failure> {
    let is_undo = review.summary().undoes.is_some();
    let hide_restored_values = move |mut shown: ShownWrite| {
        // An undo's body is made of stored values, so it is hidden whenever they are.
        if is_undo && shown.write.changes.is_none() {
            shown.write.body = None;
        }
        shown
    };
    Ok(review.writes(0, true)?.map(move |write| write.map(hide_restored_values)))
}
