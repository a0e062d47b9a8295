//! Requests to the simulated tenant.

use super::field;
use crate::Result;
use crate::contender::Race;
use crate::figures::Figures;
use crate::peer::Peer;
use crate::stage::Stage;

pub const EIGHT_AT_A_TIME: &str = "1,000 small requests, eight at a time";
const ONE_BY_ONE: &str = "1,000 small requests, one by one";
const LARGE: &str = "20 responses of 250 KiB";

pub fn measure(stage: &Stage, figures: &mut Figures) -> Result<()> {
    let mut entries = field(stage, &Peer::WITHOUT_SANDBOX, figures)?;
    let small_requests =
        |at_once| include_str!("../../programs/small-requests.js").replace("atOnce", at_once);
    for (case, code, expected) in [
        (EIGHT_AT_A_TIME, small_requests("8"), 1000),
        (ONE_BY_ONE, small_requests("1"), 1000),
        (LARGE, include_str!("../../programs/large-responses.js").to_owned(), 20 * 171),
    ] {
        Race { samples_per_turn: 5, ..Race::paced(case, &code, expected) }.run(&mut entries, figures)?;
    }
    Ok(())
}
