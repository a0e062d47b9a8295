//! What the server keeps for one caller, over any number of connections. No other caller can reach it.

pub mod continuation;
pub mod executions;

use self::continuation::Continuations;
use self::executions::Executions;

#[derive(Default)]
pub struct CallerState {
    /// Empty where there is only one caller: on standard streams, and with `--no-auth`.
    pub name: String,
    pub executions: Executions,
    pub continuations: Continuations,
}
